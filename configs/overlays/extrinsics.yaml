description: Refines the mounting of every LiDAR and camera, and writes the refined rig.
nodes:
  lidar_mounting: {plugin: extrinsic, for_each: lidar}
  camera_mounting: {plugin: extrinsic, for_each: camera}
