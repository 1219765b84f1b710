find_package(tsl-robin-map REQUIRED)
plait_add_shared_code(plait_voxels LIBRARIES tsl::robin_map)
target_compile_options(plait_voxels PRIVATE $<$<CONFIG:Release>:-O3>)
