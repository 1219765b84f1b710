plait_add_test(core)
