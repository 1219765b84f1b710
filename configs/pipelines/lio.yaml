description: Plait's best with LiDAR and IMU alone.
frames: {end_at: lidar, max_time_offset: 0.12}
nodes:
  motion: {plugin: imu_motion, for_each: imu, max_gap: 0.15}
  without_imu: {plugin: smooth_motion}
  map: {plugin: merged_planes}
  lidar:
    plugin: point_to_plane
    for_each: lidar
    inputs: {map: map}
    continuous: true
    max_points: 8000
    target_leaves: 1400
    fitted_noise: true
    variance_floor: 2.5e-5
    robust_scale: 2
  intensity: {plugin: lidar_intensity, for_each: lidar, max_points: 3500, inputs: {map: map}}
  lidar_offset: {plugin: time_offset, for_each: lidar, random_walk: 5e-4, rate_sigma: 1e-6, limit: 1}
  lidar_mounting: {plugin: extrinsic, for_each: lidar, rotation_sigma: 0.5, position_sigma: 0.015}
  imu_scale: {plugin: imu_scale, for_each: imu}
  starter: {inputs: {measurements: [lidar]}}
  lift: {plugin: lift, inputs: {scan: lidar}}
  fusion: {plugin: noise_floor, inputs: {measurements: [lidar, intensity], ungated: [lift]}}
