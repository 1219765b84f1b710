#include "graph_network.hpp"

#include <atomic>
#include <utility>

namespace plait::ros2 {
namespace {

rclcpp::QoS qos_for(const live::Endpoint& endpoint, std::size_t depth) {
  rclcpp::QoS qos(depth);
  if (!endpoint.reliable) qos.best_effort();
  if (endpoint.latched) qos.transient_local();
  return qos;
}

struct GraphReader final : live::Reader {
  std::string mismatch() override {
    return *refused == RMW_QOS_POLICY_INVALID ? "" : rclcpp::qos_policy_name_from_kind(*refused);
  }

  using Policy = std::atomic<rmw_qos_policy_kind_t>;
  std::shared_ptr<Policy> refused = std::make_shared<Policy>(RMW_QOS_POLICY_INVALID);
  std::shared_ptr<rclcpp::GenericSubscription> subscription;
};

class GraphWriter final : public live::Writer {
 public:
  GraphWriter(std::shared_ptr<rclcpp::GenericPublisher> publisher, rclcpp::Context::SharedPtr context)
      : publisher_(std::move(publisher)), context_(std::move(context)) {}

  bool has_readers() override { return publisher_->get_subscription_count() > 0; }

  void write(std::string_view message) override {
    rclcpp::SerializedMessage serialised(message.size());
    rcl_serialized_message_t& array = serialised.get_rcl_serialized_message();
    array.buffer_length = message.copy(reinterpret_cast<char*>(array.buffer), message.size());
    try {
      publisher_->publish(serialised);
    } catch (const rclcpp::exceptions::RCLError&) {
      // After Ctrl-C, the last frames are still estimated and saved.
      if (context_->is_valid()) throw;
    }
  }

 private:
  std::shared_ptr<rclcpp::GenericPublisher> publisher_;
  rclcpp::Context::SharedPtr context_;
};

}  // namespace

GraphNetwork::GraphNetwork(rclcpp::Node& node)
    : node_(&node),
      imu_group_(node.create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive)),
      graph_changed_(node.get_graph_event()) {
  graph_changed_->set();
}

std::vector<live::Endpoint> GraphNetwork::writers() {
  if (!graph_changed_->check_and_clear()) return writers_;
  writers_.clear();
  try {
    for (const auto& [topic, types] : node_->get_topic_names_and_types()) {
      for (const rclcpp::TopicEndpointInfo& writer : node_->get_publishers_info_by_topic(topic)) {
        if (writer.node_name() == node_->get_name() && writer.node_namespace() == node_->get_namespace()) continue;
        const rmw_qos_profile_t& qos = writer.qos_profile().get_rmw_qos_profile();
        writers_.push_back({topic, writer.topic_type(), qos.reliability == RMW_QOS_POLICY_RELIABILITY_RELIABLE,
                            qos.durability == RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL});
      }
    }
  } catch (const std::runtime_error&) {
    if (node_->get_node_base_interface()->get_context()->is_valid()) throw;
  }
  return writers_;
}

std::unique_ptr<live::Reader> GraphNetwork::subscribe(const live::Endpoint& endpoint, Depth depth, Receiver receiver) {
  auto reader = std::make_unique<GraphReader>();
  rclcpp::SubscriptionOptions options;
  if (endpoint.type == "sensor_msgs/msg/Imu") options.callback_group = imu_group_;
  const auto pass_on = [receiver = std::move(receiver)](std::shared_ptr<rclcpp::SerializedMessage> message) {
    const rcl_serialized_message_t& array = message->get_rcl_serialized_message();
    receiver({std::move(message), {reinterpret_cast<const char*>(array.buffer), array.buffer_length}});
  };
  const auto create = [&] {
    return node_->create_generic_subscription(endpoint.topic, endpoint.type, qos_for(endpoint, depth), pass_on,
                                              options);
  };
  try {
    options.event_callbacks.incompatible_qos_callback = [refused = reader->refused](auto& event) {
      *refused = event.last_policy_kind;
    };
    reader->subscription = create();
  } catch (const rclcpp::UnsupportedEventTypeException&) {
    options.event_callbacks = {};
    reader->subscription = create();
  }
  return reader;
}

std::unique_ptr<live::Writer> GraphNetwork::advertise(const live::Endpoint& endpoint, Depth depth) {
  return std::make_unique<GraphWriter>(
      node_->create_generic_publisher(endpoint.topic, endpoint.type, qos_for(endpoint, depth)),
      node_->get_node_base_interface()->get_context());
}

}  // namespace plait::ros2
