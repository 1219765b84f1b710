find_package(fastcdr REQUIRED)

plait_add_shared_code(plait_ros_messages LIBRARIES plait_decoding PRIVATE fastcdr)
