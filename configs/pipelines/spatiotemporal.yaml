description: The spatiotemporal paper, with time offsets, irradiance, virtual constraints and loops on sequential updates.
frames: {end_at: camera}
nodes:
  motion: {plugin: imu_motion}
  map: {plugin: voxel_planes, voxel_size: 0.5}
  lidar: {plugin: point_to_plane, for_each: lidar, leaf_size: 0.2, continuous: true, inputs: {map: map}}
  camera:
    plugin: photometric
    for_each: camera
    inputs: {map: map, brightness: brightness}
    residual: per_pixel
    warp: true
    levels: 2
    min_parallax: 0
  fusion: {plugin: sequential_esikf, inputs: {measurements: [lidar, camera], ungated: [constraints]}}

  # Section 2. Off: --set lidar_offset.enabled=false --set camera_offset.enabled=false
  lidar_offset: {plugin: time_offset, for_each: lidar}
  camera_offset: {plugin: time_offset, for_each: camera}

  # Section 3. Off: --set brightness.plugin=affine_brightness
  brightness: {plugin: irradiance, for_each: camera}

  # Section 4. Off: --set constraints.enabled=false
  health: {plugin: lidar_health, threshold: 0.18, inputs: {scan: lidar}}
  constraints: {plugin: virtual_constraints, inputs: {health: health}}

  # Section 5. Off: --set loops.enabled=false
  loops: {plugin: scan_context}
  corrector: {plugin: progressive_correction, inputs: {constraints: [loops]}}
