plait_add_plugin(voxel_planes LIBRARIES plait_voxels)
target_compile_options(voxel_planes PRIVATE $<$<CONFIG:Release>:-O3>)
