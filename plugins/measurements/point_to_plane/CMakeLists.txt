plait_add_plugin(point_to_plane)
target_compile_options(point_to_plane PRIVATE $<$<CONFIG:Release>:-O3>)
