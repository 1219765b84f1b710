description: Estimates the time offset of every LiDAR and camera.
nodes:
  lidar: {continuous: true}  # A scan that moves rigidly does not show its offset.
  lidar_offset: {plugin: time_offset, for_each: lidar}
  camera_offset: {plugin: time_offset, for_each: camera}
