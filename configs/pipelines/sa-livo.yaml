description: SA-LIVO as published, with subspace-aware fusion in one joint update.
frames: {end_at: camera}
nodes:
  motion: {plugin: imu_motion}
  map: {plugin: voxel_planes, voxel_size: 0.5}
  lidar: {plugin: point_to_plane, for_each: lidar, leaf_size: 0.2, inputs: {map: map}}
  brightness: {plugin: affine_brightness, for_each: camera}
  camera: {plugin: photometric, for_each: camera, window: 5, inputs: {map: map, brightness: brightness}}
  fusion: {plugin: saif, sigma_min: 1.0, inputs: {measurements: [lidar, camera]}}
