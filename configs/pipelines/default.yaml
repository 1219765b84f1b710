description: Plait's best with whatever the rig has, with time offsets and loops.
extends: lio
nodes:
  camera: {plugin: patch_tracker, for_each: camera, inputs: {map: map}}
  camera_offset: {plugin: time_offset, for_each: camera}
  fusion: {inputs: {measurements: [lidar, intensity, camera]}}
  loops: {plugin: scan_context}
  corrector: {plugin: pose_graph, inputs: {constraints: [loops]}}
