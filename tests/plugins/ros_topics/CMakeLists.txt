plait_add_test(ros_topics LIBRARIES plait_ros_topics plait::ros_messages)
