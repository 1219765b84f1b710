# A corridor whose middle is longer than the LiDAR's reach, so that only the camera can tell how far the rig has gone.
scene: corridor
cameras: [{exposure_swing: 0.2}]
