plait_add_plugin(point_to_plane)
target_compile_options(point_to_plane PRIVATE $<$<CONFIG:Release>:-O3>)
target_include_directories(point_to_plane PRIVATE ${PROJECT_SOURCE_DIR})
