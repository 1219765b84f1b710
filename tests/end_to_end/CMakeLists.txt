plait_add_test(end_to_end)
get_property(plugins GLOBAL PROPERTY PLAIT_PLUGINS)
add_dependencies(test_end_to_end plait_cli ${plugins})
