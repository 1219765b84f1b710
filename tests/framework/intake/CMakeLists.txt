plait_add_test(intake)
