plait_add_test(compare LIBRARIES plait_compare)
add_dependencies(test_compare plait_cli simulator ros_recording kitti_raw imu_motion voxel_planes point_to_plane
                 affine_brightness photometric saif sequential_esikf)
