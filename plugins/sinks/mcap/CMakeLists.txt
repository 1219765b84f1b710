plait_add_plugin(mcap LIBRARIES plait_ros_topics plait::ros_messages)
