#pragma once

#include <plait/live.hpp>
#include <rclcpp/node.hpp>

namespace plait::ros2 {

/// The live core's network, on a node's generic subscriptions and publishers.
class GraphNetwork final : public live::Network {
 public:
  /// `node` outlives it.
  explicit GraphNetwork(rclcpp::Node& node);

  std::vector<live::Endpoint> writers() override;
  std::unique_ptr<live::Reader> subscribe(const live::Endpoint& endpoint, Depth depth, Receiver receiver) override;
  std::unique_ptr<live::Writer> advertise(const live::Endpoint& endpoint, Depth depth) override;

 private:
  rclcpp::Node* node_;
  /// With more threads than one, the executor need not keep the IMU waiting while it takes a cloud.
  rclcpp::CallbackGroup::SharedPtr imu_group_;
  rclcpp::Event::SharedPtr graph_changed_;
  std::vector<live::Endpoint> writers_;
};

}  // namespace plait::ros2
