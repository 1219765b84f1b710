plait_add_test(estimator LIBRARIES plait_voxels)
target_sources(test_estimator PRIVATE ${PROJECT_SOURCE_DIR}/plugins/measurements/lidar_intensity/texture.cpp)
