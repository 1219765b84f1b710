plait_add_plugin(visual_map)
plait_optimise(visual_map)
