plait_add_test(fusion LIBRARIES plait_fusion)
