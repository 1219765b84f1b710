plait_add_test(refine LIBRARIES plait_adjustment)
get_property(plugins GLOBAL PROPERTY PLAIT_PLUGINS)
add_dependencies(test_refine ${plugins})
