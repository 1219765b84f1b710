# An ament package, which colcon builds against a finished Plait. Plait's own build passes over it.
cmake_minimum_required(VERSION 3.22)
if(TARGET plait)
  return()
endif()
project(plait_ros LANGUAGES C CXX)

find_package(ament_cmake REQUIRED)
find_package(rclcpp REQUIRED)
find_package(rclcpp_components REQUIRED)
find_package(plait REQUIRED)

add_library(plait_ros SHARED graph_network.cpp live_node.cpp)
target_compile_features(plait_ros PRIVATE cxx_std_17)
target_compile_options(plait_ros PRIVATE -Wall -Wextra -Wpedantic)
target_link_libraries(plait_ros PRIVATE plait::live rclcpp::rclcpp rclcpp_components::component)
set_target_properties(plait_ros PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
rclcpp_components_register_node(plait_ros PLUGIN plait::ros2::LiveNode EXECUTABLE live)

install(TARGETS plait_ros LIBRARY DESTINATION lib)
install(DIRECTORY config launch DESTINATION share/plait_ros)
ament_package()
