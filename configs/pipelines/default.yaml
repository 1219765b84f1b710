description: Plait's best with whatever the rig has.
extends: lio
nodes:
  camera: {plugin: patch_tracker, for_each: camera, inputs: {map: map}}
  camera_offset: {plugin: time_offset, for_each: camera}
  fusion: {inputs: {measurements: [lidar, camera]}}
