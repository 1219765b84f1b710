plait_add_test(loop)
