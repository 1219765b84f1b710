plait_add_test(calibration)
