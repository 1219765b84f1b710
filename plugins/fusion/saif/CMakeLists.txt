plait_add_plugin(saif LIBRARIES plait_fusion)
