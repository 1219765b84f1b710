find_package(Ceres 2.0 REQUIRED QUIET)

plait_add_plugin(pose_graph LIBRARIES Ceres::ceres)
set_source_files_properties(solver.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
