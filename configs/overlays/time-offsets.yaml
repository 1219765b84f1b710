description: Estimates the time offset of every LiDAR and camera.
nodes:
  lidar_offset: {plugin: time_offset, for_each: lidar}
  camera_offset: {plugin: time_offset, for_each: camera}
