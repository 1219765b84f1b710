#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "plait/live.hpp"

/// How ROS 2 uses DDS.
namespace plait::dds {

/// `rt/imu` for `/imu`.
std::string dds_topic(const std::string& ros_topic);
/// `sensor_msgs::msg::dds_::Imu_` for `sensor_msgs/msg/Imu`.
std::string dds_type(const std::string& ros_type);
/// Nothing unless these name a ROS topic.
std::optional<live::Endpoint> ros_endpoint(std::string_view topic, std::string_view type);

/// What an endpoint of one of Plait's own topics must have as its user data, or ROS 2 from Iron on warns of it.
std::string user_data_for(const std::string& ros_type);

/// What the environment asks for.
struct Domain {
  std::uint32_t id = 0;
  std::string configuration;  ///< For dds_create_domain().
};
/// Throws InputError if a variable has a value that ROS does not know, or asks for what only a ROS node can do.
Domain domain_from_environment();

}  // namespace plait::dds
