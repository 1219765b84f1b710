# A corridor whose middle is longer than the LiDAR's reach, so that its geometry cannot tell how far the rig has gone.
scene: corridor
cameras: [{exposure_swing: 0.2}]
