#include <atomic>
#include <rclcpp/logging.hpp>
#include <rclcpp_components/register_node_macro.hpp>
#include <sstream>
#include <thread>

#include "graph_network.hpp"

namespace plait::ros2 {

/// Runs the live core on a thread of its own. When the node goes, the core saves its results.
class LiveNode final : public rclcpp::Node {
 public:
  explicit LiveNode(const rclcpp::NodeOptions& options)
      : Node("plait", options), options_(read_options()), network_(*this), thread_([this] { serve(); }) {}
  ~LiveNode() override {
    leaving_ = true;
    thread_.join();
  }

 private:
  template <class Value>
  void read(const std::string& name, Value& value, const std::string& description) {
    rcl_interfaces::msg::ParameterDescriptor descriptor;
    descriptor.description = description;
    descriptor.read_only = true;  // So nothing that comes over the network names a file or a plugin.
    value = static_cast<Value>(declare_parameter<Value>(name, value, descriptor));
  }

  live::Options read_options() {
    live::Options options;
    options.ros_namespace = get_namespace();
    read("rig", options.rig, "The sensors, unless topics, TF and CameraInfo describe them");
    read("pipeline", options.pipeline, "How to estimate");
    read("with", options.overlays, "Overlays on the pipeline");
    read("set", options.settings, "Changes to the pipeline, each as NODE.KEY=VALUE");
    read("within", options.within, "Find the robot in this stored map");
    read("out", options.out, "In the end, leave a run with its atlas and map in this new or empty folder");
    read("force", options.force, "Replace the results of an earlier run there");
    read("no_rig_check", options.skip_rig_check, "Do not check the rig against the data");
    read("threads", options.threads, "How many threads estimate, or 0 for one on each core");
    read("map_frame", options.map_frame, "The TF frame that loops correct");
    read("odom_frame", options.odom_frame, "The TF frame that they do not");
    read("base_frame", options.base_frame, "The TF frame whose pose is published");
    read("shut_down", shut_down_, "End the process, with any other components, when Plait has finished or failed");
    return options;
  }

  void tell(live::Host::Level level, const std::string& line) const {
    if (level == live::Host::kWarning) {
      RCLCPP_WARN(get_logger(), "%s", line.c_str());
    } else {
      RCLCPP_INFO(get_logger(), "%s", line.c_str());
    }
  }

  void serve() {
    const rclcpp::Context::SharedPtr context = get_node_base_interface()->get_context();
    const live::Host host{[&] { return leaving_ || !context->is_valid(); },
                          [this](live::Host::Level level, const std::string& line) { tell(level, line); }};
    try {
      const live::Result result = live::serve(options_, network_, host);
      std::istringstream lines(result.summary);
      for (std::string line; std::getline(lines, line);) tell(live::Host::kNote, line);
      if (!result.trusted) tell(live::Host::kWarning, "The result cannot be trusted throughout.");
    } catch (const std::exception& error) {
      RCLCPP_FATAL(get_logger(), "%s", error.what());
    }
    if (shut_down_ && !leaving_) context->shutdown("Plait has ended");
  }

  bool shut_down_ = false;
  live::Options options_;
  GraphNetwork network_;
  std::atomic<bool> leaving_ = false;
  std::thread thread_;
};

}  // namespace plait::ros2

RCLCPP_COMPONENTS_REGISTER_NODE(plait::ros2::LiveNode)
