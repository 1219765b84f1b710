plait_add_plugin(lidar_intensity)
target_include_directories(lidar_intensity PRIVATE ${PROJECT_SOURCE_DIR})
