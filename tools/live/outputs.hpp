#pragma once

#include "plait/live.hpp"
#include "plugins/sinks/ros_topics/broadcast.hpp"

namespace plait::live {

/// A writer for each of Plait's topics. They are reliable, which serves readers of either kind.
class Outputs final : public ros_topics::Outlet {
 public:
  Outputs(Network& network, const std::string& ros_namespace) {
    constexpr Network::Depth kClouds = 2;
    constexpr Network::Depth kOthers = 100;
    for (const ros_topics::OutputTopic& topic : ros_topics::kOutputs) {
      const bool is_large = topic.type.ends_with("PointCloud2") || topic.type.ends_with("Path");
      writers_.push_back(
          network.advertise({topic.name_in(ros_namespace), std::string(topic.type)}, is_large ? kClouds : kOthers));
    }
  }

  bool wants(ros_topics::Output output) override { return writers_[output]->has_readers(); }
  void send(ros_topics::Output output, Stamp /*stamp*/, std::string_view message) override {
    writers_[output]->write(message);
  }

 private:
  std::vector<std::unique_ptr<Writer>> writers_;
};

}  // namespace plait::live
