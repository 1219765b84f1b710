plait_add_test(map_sinks)
add_dependencies(test_map_sinks point_cloud colmap)
