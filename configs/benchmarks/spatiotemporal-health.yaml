description: >-
  The health below which the LiDAR counts as degraded. The paper scores 0.12 to 0.24 by how well they detect
  degeneracy (F1 of 0.85, 0.91, 0.94, 0.91 and 0.87); this suite scores the trajectory. 0 never triggers. The
  constraints act only in steady motion, as on `blackout`; on `corridor`, a walk, no threshold should change anything.
scenes: [blackout, corridor]
pipelines: spatiotemporal
sweep:
  health.threshold: [0, 0.0001, 0.12, 0.15, 0.18, 0.21, 0.24, 0.9]
repeats: 3
timing: false
