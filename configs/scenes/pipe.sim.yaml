# Along a round pipe, which hides both travel and roll from the LiDAR, through a lens with strong vignetting.
scene: pipe
cameras: [{vignetting: [-0.5, -0.15], exposure_swing: 0.3}]
