plait_add_test(autodiff)
