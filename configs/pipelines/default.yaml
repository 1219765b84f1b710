description: Plait's best with whatever the rig has. It refines the calibration, and closes loops.
extends: lio
nodes:
  camera: {plugin: patch_tracker, for_each: camera, max_keyframes: 4, min_correlation: 0.8, inputs: {map: map}}
  camera_offset: {plugin: time_offset, for_each: camera, limit: 1, rate_sigma: 5e-5, jitter: 0.003}
  camera_mounting: {plugin: extrinsic, for_each: camera, rotation_sigma: 0.7, position_sigma: 0.015}
  lens: {plugin: lens, for_each: camera}
  shutter: {plugin: shutter, for_each: camera}
  fusion: {inputs: {measurements: [lidar, intensity, camera]}}
  starter: {inputs: {measurements: [lidar, camera]}}
  loops: {plugin: scan_context}
  corrector: {plugin: pose_graph, inputs: {constraints: [loops]}}
