plait_add_test(bench LIBRARIES plait_bench)
add_dependencies(test_bench plait_cli plait_plugins)
