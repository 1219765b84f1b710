description: >-
  The health below which the LiDAR counts as degraded. The paper scores 0.12 to 0.24 by how well they detect
  degeneracy (F1 of 0.85, 0.91, 0.94, 0.91 and 0.87); this suite scores the trajectory. 0 never triggers.
scenes: [corridor, blackout, open_ground]
pipelines: spatiotemporal
sweep:
  health.threshold: [0, 0.12, 0.15, 0.18, 0.21, 0.24, 0.5]
repeats: 3
timing: false
