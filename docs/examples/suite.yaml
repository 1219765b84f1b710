# A suite for `plait bench`. Only `pipelines`, and one of `recordings`, `scenes` and `sequences`, are needed.
# Paths start at this file's folder; those in `set` and `sweep` start at the working directory. At most 100,000 runs.
description: Our policy against a peer.

recordings:
  - hall.bag    # Its rig and truth lie beside it. `rig`, `truth`, `start` and `duration` may also stand at the top level.
  - {name: yard, path: 2026/yard, rig: cart.yaml, truth: yard-rtk.csv, start: 10, duration: 120, in_means: false}
scenes: [corridor]    # Shipped scenes.
# `--data FOLDER` replaces those two by all that it holds, or by the suite's `sequences`: names to look for there, with
# patterns such as "{name}_*.bag" in `path` and `truth`. See configs/benchmarks/hilti22.yaml.

pipelines:
  - default
  # Several swept keys give every combination. `set` and `sweep` at the top level hold for all of Plait's pipelines.
  - {name: ours, pipeline: sa-livo, with: loops, set: [map.voxel_size=1], sweep: {fusion.sigma_min: [1, 10]}}
  # A command runs in its run's folder, with no shell. Its words may hold {recording}, {name}, {rig}, {out}, {suite},
  # {threads}, {repeat}, {start}, {duration} (0 for all) and {dropout}. It may write estimator_ms_mean and
  # estimator_ms_p99 to {out}/summary.json. It is run again when a file that it names in full, or in `watch`, changes.
  - {name: peer, command: [./run-peer, "{recording}", "{out}"], trajectory: "{out}/poses.txt", watch: [peer.cfg]}
  # Files that are there already. They count as one repeat unless the name has {repeat}.
  - {name: last year, trajectory: "old/{name}.tum"}

published:    # Columns of quoted errors, in metres.
  - {name: Their paper, source: table 1, errors: {hall: 0.05, yard: failed}}

# The defaults:
repeats: 1
protocol: default    # And `lever_arm: [x, y, z]`, as in `plait eval`.
timing: true         # One run at a time. false fills the cores, and `threads` for each run is then 1 instead of all.
rig_check: true      # false runs even where the data contradict the rig.
limits: {seconds: 3600, memory_mb: 8192}    # For each run, with all that it starts.
