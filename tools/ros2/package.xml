<?xml version="1.0"?>
<package format="3">
  <name>plait_ros</name>
  <version>0.1.0</version>
  <description>Plait's LiDAR-inertial-visual odometry as a ROS 2 component, for any middleware.</description>
  <maintainer email="plait@example.invalid">The Plait project</maintainer>
  <license>The same as Plait's</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_components</depend>

  <!-- The node loads their type support by name. -->
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
