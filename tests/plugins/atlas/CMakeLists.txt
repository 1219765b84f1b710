plait_add_test(atlas LIBRARIES plait_merge)
add_dependencies(test_atlas plait_cli plait_plugins)
