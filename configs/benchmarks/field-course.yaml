# plait bench field-course --data FOLDER --out DIR, where FOLDER holds NAME.bag, NAME.rig.yaml and NAME.gt.tum.
description: The shipped pipelines on the field course, a set of simulated recordings from rigs with real flaws.
path: "{name}.bag"
sequences: [site, agile, wall, corridor, campus, mall, forest, motorway, dust, trot, rooms, lift]
pipelines: [default, {name: refined, pipeline: default, with: refine}, lio, sa-livo, sequential, spatiotemporal]
threads: 2
