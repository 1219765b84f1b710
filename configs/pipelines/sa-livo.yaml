description: SA-LIVO, with subspace-aware fusion in one joint update.
frames: {end_at: camera}
nodes:
  motion: {plugin: imu_motion}
  # Except on HILTI, the paper has voxels of 1 m and leaves of 0.5 m. One file serves every scene.
  map: {plugin: voxel_planes, voxel_size: 0.5}
  # The paper tunes the gate by data set, about 25. That lets in the far face of a wall 20 cm thick.
  lidar: {plugin: point_to_plane, for_each: lidar, leaf_size: 0.2, gate: 9, inputs: {map: map}}
  brightness: {plugin: affine_brightness, for_each: camera}
  # Nothing here estimates the camera's mounting or clock, so the anchors' noise must grow to cover their errors.
  camera:
    plugin: photometric
    for_each: camera
    inputs: {map: map, brightness: brightness}
    window: 5
    max_bearing_noise: 0.01
  fusion: {plugin: saif, sigma_min: 1.0, inputs: {measurements: [lidar, camera]}}
