plait_add_plugin(exposure)
