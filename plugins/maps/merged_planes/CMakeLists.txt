plait_add_plugin(merged_planes LIBRARIES plait_voxels)
target_compile_options(merged_planes PRIVATE $<$<CONFIG:Release>:-O3>)
