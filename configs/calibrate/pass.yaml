description: What `plait calibrate` plays a recording with. It is `default` with no loops, and a rig that does not drift.
extends: default
nodes:
  # No block is held, so that each pass ends in an ordinary posterior. The verdicts say what the motion showed.
  lidar_offset: {min_excitation: 0, random_walk: 0}
  lidar_mounting: {min_excitation: 0, drift: 0}
  imu_scale: {min_excitation: 0}
  camera_offset: {min_excitation: 0, random_walk: 0, rate_sigma: 0}
  camera_mounting: {min_excitation: 0, drift: 0}
  lens: {min_excitation: 0}
  shutter: {min_excitation: 0}
  loops: {enabled: false}
  corrector: {enabled: false}
