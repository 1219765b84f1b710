description: Plait's best with whatever the rig has.
extends: lio
nodes:
  camera: {plugin: patch_tracker, for_each: camera, inputs: {map: map}}
  fusion: {inputs: {measurements: [lidar, camera]}}
