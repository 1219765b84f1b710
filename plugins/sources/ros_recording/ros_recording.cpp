#include "plait/plugin.hpp"
#include "plugins/sources/ros_streams/ros_source.hpp"

PLAIT_PLUGIN(plait::ros_streams::RosSource, "ros_recording",
             "Reads ROS 1 bags and ROS 2 db3 and MCAP recordings, with no ROS installed")
