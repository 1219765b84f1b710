plait_add_plugin(atlas LIBRARIES plait_placing)
