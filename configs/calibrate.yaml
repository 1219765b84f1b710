description: What `plait calibrate` plays a recording with. It is `default` with no loops, and a rig that stays as it is.
extends: default
nodes:
  lidar_offset: {random_walk: 0}
  lidar_mounting: {drift: 0}
  camera_offset: {random_walk: 0, rate_sigma: 0}
  camera_mounting: {drift: 0}
  loops: {enabled: false}
  corrector: {enabled: false}
