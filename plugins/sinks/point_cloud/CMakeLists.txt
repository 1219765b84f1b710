plait_add_plugin(point_cloud LIBRARIES plait_mapping PkgConfig::hwy)
plait_optimise(point_cloud)
set_source_files_properties(unpack.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
