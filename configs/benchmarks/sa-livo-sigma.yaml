description: >-
  The threshold of SAIF's gate. The paper sweeps two orders of magnitude, and finds the least error at 1. This sweep
  goes on until the gate weakens every direction.
scenes: [room, corridor, pipe, open_ground]
pipelines: sa-livo
sweep:
  fusion.sigma_min: [0.1, 1, 10, 100, 1000, 10000, 100000]
repeats: 3
timing: false
