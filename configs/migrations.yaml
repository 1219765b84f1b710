# Parameters that stored pipelines may have, and their plugins no longer do. Each is dropped when the pipeline is read.
# With `unless_zero`, a node that made use of it becomes that node instead, and keeps its own parameters.
retired:
  - {plugin: patch_tracker, key: reference_rotation_sigma}
  - {plugin: patch_tracker, key: reference_position_sigma}
  - {plugin: information_sum, key: sigma_min, unless_zero: {plugin: saif}}
  - plugin: sequential_esikf
    key: sigma_min
    unless_zero: {plugin: saif, joint: false, reassociate: true, use_quality: false, inflation: 0}
  - plugin: noise_floor
    key: sigma_min
    unless_zero:
      {plugin: saif, noise_margin: 15, inflation: 0, settled_steps: 1, settled_rotation: 4e-4, settled_position: 4e-3,
       arbitrate: true}
