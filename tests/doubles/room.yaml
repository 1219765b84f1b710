frames: {end_at: lidar}
nodes:
  source: {plugin: room}
  motion: {plugin: imu_motion}
  map: {plugin: voxel_planes}
  lidar: {plugin: point_to_plane, inputs: {map: map}}
  fusion: {plugin: information_sum, inputs: {measurements: [lidar]}}
