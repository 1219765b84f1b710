# plait bench course --data FOLDER --out DIR, where FOLDER holds NAME.bag, NAME.rig.yaml and NAME.gt.tum.
description: The shipped pipelines on the course, a set of simulated recordings made independently of Plait.
path: "{name}.bag"
sequences: [site, agile, drone, skew, wall, corridor, blackout, mine, campus, {name: marathon, in_means: false}]
pipelines: [default, lio, sa-livo, sequential, fast-livo2-style, spatiotemporal]
threads: 2
