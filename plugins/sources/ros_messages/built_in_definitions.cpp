// Before Iron, rosbag2 stored no definitions in a db3 file. These are the layouts of the types that robots mostly
// record, and of those that Plait publishes.

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

#include "plait/ros_messages.hpp"

namespace plait::sources {
namespace {

constexpr std::string_view kLivoxMessage =
    "std_msgs/Header header;uint64 timebase;uint32 point_num;uint8 lidar_id;uint8[3] "
    "rsvd;livox_ros_driver2/CustomPoint[] "
    "points";

/// Each type with its fields, which a semicolon separates.
constexpr auto kBuiltIn = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"builtin_interfaces/Time", "int32 sec;uint32 nanosec"},
    {"std_msgs/Header", "builtin_interfaces/Time stamp;string frame_id"},
    {"std_msgs/String", "string data"},
    {"std_msgs/Float32", "float32 data"},
    {"std_msgs/Float64", "float64 data"},
    {"geometry_msgs/Vector3", "float64 x;float64 y;float64 z"},
    {"geometry_msgs/Vector3Stamped", "std_msgs/Header header;Vector3 vector"},
    {"geometry_msgs/Point", "float64 x;float64 y;float64 z"},
    {"geometry_msgs/PointStamped", "std_msgs/Header header;Point point"},
    {"geometry_msgs/Quaternion", "float64 x;float64 y;float64 z;float64 w"},
    {"geometry_msgs/Pose", "Point position;Quaternion orientation"},
    {"geometry_msgs/PoseStamped", "std_msgs/Header header;Pose pose"},
    {"geometry_msgs/PoseWithCovariance", "Pose pose;float64[36] covariance"},
    {"geometry_msgs/PoseWithCovarianceStamped", "std_msgs/Header header;PoseWithCovariance pose"},
    {"geometry_msgs/Twist", "Vector3 linear;Vector3 angular"},
    {"geometry_msgs/TwistStamped", "std_msgs/Header header;Twist twist"},
    {"geometry_msgs/TwistWithCovariance", "Twist twist;float64[36] covariance"},
    {"geometry_msgs/TwistWithCovarianceStamped", "std_msgs/Header header;TwistWithCovariance twist"},
    {"geometry_msgs/Transform", "Vector3 translation;Quaternion rotation"},
    {"geometry_msgs/TransformStamped", "std_msgs/Header header;string child_frame_id;Transform transform"},
    {"tf2_msgs/TFMessage", "geometry_msgs/TransformStamped[] transforms"},
    {"nav_msgs/Odometry",
     "std_msgs/Header header;string child_frame_id;geometry_msgs/PoseWithCovariance "
     "pose;geometry_msgs/TwistWithCovariance "
     "twist"},
    {"nav_msgs/Path", "std_msgs/Header header;geometry_msgs/PoseStamped[] poses"},
    {"diagnostic_msgs/KeyValue", "string key;string value"},
    {"diagnostic_msgs/DiagnosticStatus", "byte level;string name;string message;string hardware_id;KeyValue[] values"},
    {"diagnostic_msgs/DiagnosticArray", "std_msgs/Header header;DiagnosticStatus[] status"},
    {"sensor_msgs/NavSatStatus", "int8 status;uint16 service"},
    {"sensor_msgs/NavSatFix",
     "std_msgs/Header header;NavSatStatus status;float64 latitude;float64 longitude;float64 altitude;"
     "float64[9] position_covariance;uint8 position_covariance_type"},
    {"sensor_msgs/RegionOfInterest", "uint32 x_offset;uint32 y_offset;uint32 height;uint32 width;bool do_rectify"},
    {"sensor_msgs/CameraInfo",
     "std_msgs/Header header;uint32 height;uint32 width;string distortion_model;float64[] d;float64[9] k;float64[9] r;"
     "float64[12] p;uint32 binning_x;uint32 binning_y;RegionOfInterest roi"},
    {"sensor_msgs/Imu",
     "std_msgs/Header header;geometry_msgs/Quaternion orientation;float64[9] orientation_covariance;"
     "geometry_msgs/Vector3 angular_velocity;float64[9] angular_velocity_covariance;"
     "geometry_msgs/Vector3 linear_acceleration;float64[9] linear_acceleration_covariance"},
    {"sensor_msgs/MagneticField",
     "std_msgs/Header header;geometry_msgs/Vector3 magnetic_field;float64[9] magnetic_field_covariance"},
    {"sensor_msgs/FluidPressure", "std_msgs/Header header;float64 fluid_pressure;float64 variance"},
    {"sensor_msgs/JointState",
     "std_msgs/Header header;string[] name;float64[] position;float64[] velocity;float64[] effort"},
    {"sensor_msgs/Image",
     "std_msgs/Header header;uint32 height;uint32 width;string encoding;uint8 is_bigendian;uint32 step;uint8[] data"},
    {"sensor_msgs/CompressedImage", "std_msgs/Header header;string format;uint8[] data"},
    {"sensor_msgs/PointField", "string name;uint32 offset;uint8 datatype;uint32 count"},
    {"sensor_msgs/PointCloud2",
     "std_msgs/Header header;uint32 height;uint32 width;PointField[] fields;bool is_bigendian;uint32 point_step;uint32 "
     "row_step;"
     "uint8[] data;bool is_dense"},
    {"livox_ros_driver2/CustomPoint",
     "uint32 offset_time;float32 x;float32 y;float32 z;uint8 reflectivity;uint8 tag;uint8 line"},
    {"livox_ros_driver/CustomMsg", kLivoxMessage},
    {"livox_ros_driver2/CustomMsg", kLivoxMessage},
    {"livox_interfaces/CustomMsg", kLivoxMessage},
});

/// Empty for a type that is not built in.
std::string_view fields_of(std::string_view type) {
  const auto* found = std::ranges::find_if(kBuiltIn, [&](const auto& entry) { return entry.first == type; });
  return found == kBuiltIn.end() ? std::string_view() : found->second;
}

}  // namespace
}  // namespace plait::sources

std::string plait::ros_messages::built_in_definition(std::string_view type) {
  std::vector<std::string> types{plain_type_name(type)};
  std::string text;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (i > 0) text += std::string(80, '=') + "\nMSG: " + types[i] + '\n';
    std::istringstream fields{std::string(sources::fields_of(types[i]))};
    for (std::string field; std::getline(fields, field, ';');) {
      text += field + '\n';
      std::string used = field.substr(0, field.find_first_of("[ "));
      if (used.find('/') == std::string::npos) used.insert(0, types[i], 0, types[i].find('/') + 1);
      if (!sources::fields_of(used).empty() && std::ranges::count(types, used) == 0) types.push_back(used);
    }
  }
  return text;
}
