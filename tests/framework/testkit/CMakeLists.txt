plait_add_test(testkit)
