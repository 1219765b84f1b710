description: SAIF's joint, gated update against one iterated update per sensor. Only the fusion node differs.
scenes: [room, stairwell, corridor, pipe, open_ground]
pipelines: [sa-livo, sequential]
threads: 1
repeats: 5
