description: >-
  The threshold of SAIF's gate. The paper sweeps two orders of magnitude, and finds the least error at 1. This sweep
  goes on to where the threshold meets the information that noise alone gives.
scenes: [room, corridor, pipe, open_ground]
pipelines: sa-livo
sweep:
  fusion.sigma_min: [0.1, 1, 10, 100, 300, 1000, 3000]
repeats: 3
timing: false
