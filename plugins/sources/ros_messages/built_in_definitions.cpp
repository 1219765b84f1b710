// Before Iron, rosbag2 stored no definitions in a db3 file. These are the layouts of the types that robots mostly
// record.

#include <algorithm>
#include <array>
#include <utility>

#include "plugins/sources/ros_messages/definition.hpp"

namespace plait::sources {
namespace {

constexpr std::string_view kLivoxMessage =
    "Header header;uint64 timebase;uint32 point_num;uint8 lidar_id;uint8[3] rsvd;livox_ros_driver2/CustomPoint[] "
    "points";

/// Each type with its fields, which a semicolon separates.
constexpr auto kBuiltIn = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"std_msgs/Header", "time stamp;string frame_id"},
    {"std_msgs/String", "string data"},
    {"std_msgs/Float32", "float32 data"},
    {"std_msgs/Float64", "float64 data"},
    {"geometry_msgs/Vector3", "float64 x;float64 y;float64 z"},
    {"geometry_msgs/Vector3Stamped", "Header header;Vector3 vector"},
    {"geometry_msgs/Point", "float64 x;float64 y;float64 z"},
    {"geometry_msgs/PointStamped", "Header header;Point point"},
    {"geometry_msgs/Quaternion", "float64 x;float64 y;float64 z;float64 w"},
    {"geometry_msgs/Pose", "Point position;Quaternion orientation"},
    {"geometry_msgs/PoseStamped", "Header header;Pose pose"},
    {"geometry_msgs/PoseWithCovariance", "Pose pose;float64[36] covariance"},
    {"geometry_msgs/PoseWithCovarianceStamped", "Header header;PoseWithCovariance pose"},
    {"geometry_msgs/Twist", "Vector3 linear;Vector3 angular"},
    {"geometry_msgs/TwistStamped", "Header header;Twist twist"},
    {"geometry_msgs/TwistWithCovariance", "Twist twist;float64[36] covariance"},
    {"geometry_msgs/TwistWithCovarianceStamped", "Header header;TwistWithCovariance twist"},
    {"geometry_msgs/Transform", "Vector3 translation;Quaternion rotation"},
    {"geometry_msgs/TransformStamped", "Header header;string child_frame_id;Transform transform"},
    {"tf2_msgs/TFMessage", "geometry_msgs/TransformStamped[] transforms"},
    {"nav_msgs/Odometry",
     "Header header;string child_frame_id;geometry_msgs/PoseWithCovariance pose;geometry_msgs/TwistWithCovariance "
     "twist"},
    {"sensor_msgs/NavSatStatus", "int8 status;uint16 service"},
    {"sensor_msgs/NavSatFix",
     "Header header;NavSatStatus status;float64 latitude;float64 longitude;float64 altitude;"
     "float64[9] position_covariance;uint8 position_covariance_type"},
    {"sensor_msgs/RegionOfInterest", "uint32 x_offset;uint32 y_offset;uint32 height;uint32 width;bool do_rectify"},
    {"sensor_msgs/CameraInfo",
     "Header header;uint32 height;uint32 width;string distortion_model;float64[] d;float64[9] k;float64[9] r;"
     "float64[12] p;uint32 binning_x;uint32 binning_y;RegionOfInterest roi"},
    {"sensor_msgs/Imu",
     "Header header;geometry_msgs/Quaternion orientation;float64[9] orientation_covariance;"
     "geometry_msgs/Vector3 angular_velocity;float64[9] angular_velocity_covariance;"
     "geometry_msgs/Vector3 linear_acceleration;float64[9] linear_acceleration_covariance"},
    {"sensor_msgs/MagneticField",
     "Header header;geometry_msgs/Vector3 magnetic_field;float64[9] magnetic_field_covariance"},
    {"sensor_msgs/FluidPressure", "Header header;float64 fluid_pressure;float64 variance"},
    {"sensor_msgs/JointState", "Header header;string[] name;float64[] position;float64[] velocity;float64[] effort"},
    {"sensor_msgs/Image",
     "Header header;uint32 height;uint32 width;string encoding;uint8 is_bigendian;uint32 step;uint8[] data"},
    {"sensor_msgs/CompressedImage", "Header header;string format;uint8[] data"},
    {"sensor_msgs/PointField", "string name;uint32 offset;uint8 datatype;uint32 count"},
    {"sensor_msgs/PointCloud2",
     "Header header;uint32 height;uint32 width;PointField[] fields;bool is_bigendian;uint32 point_step;uint32 row_step;"
     "uint8[] data;bool is_dense"},
    {"livox_ros_driver2/CustomPoint",
     "uint32 offset_time;float32 x;float32 y;float32 z;uint8 reflectivity;uint8 tag;uint8 line"},
    {"livox_ros_driver/CustomMsg", kLivoxMessage},
    {"livox_ros_driver2/CustomMsg", kLivoxMessage},
    {"livox_interfaces/CustomMsg", kLivoxMessage},
});

}  // namespace

std::string built_in_definition(std::string_view type) {
  const std::string name = plain_type_name(type);
  const auto* found = std::ranges::find_if(kBuiltIn, [&](const auto& entry) { return entry.first == name; });
  if (found == kBuiltIn.end()) return {};
  std::string text(found->second);
  for (const auto& [other, fields] : kBuiltIn) text.append(";MSG: ").append(other).append(";").append(fields);
  std::ranges::replace(text, ';', '\n');
  return text;
}

}  // namespace plait::sources
