description: The spatiotemporal paper, with time offsets, irradiance, virtual constraints and loops.
extends: fast-livo2-style
nodes:
  # Section 2. Off: --set lidar_offset.enabled=false --set camera_offset.enabled=false
  lidar_offset: {plugin: time_offset, for_each: lidar, random_walk: 1e-4}
  camera_offset: {plugin: time_offset, for_each: camera}

  # Section 3. Off: --set brightness.plugin=exposure
  brightness: {plugin: irradiance}

  # Section 4. Off: --set constraints.enabled=false
  health: {plugin: lidar_health, threshold: 0.18, inputs: {scan: lidar}}
  constraints: {plugin: virtual_constraints, inputs: {health: health}}
  fusion: {inputs: {ungated: [constraints]}}

  # Section 5. Off: --set loops.enabled=false
  loops: {plugin: scan_context}
  corrector: {plugin: progressive_correction, inputs: {constraints: [loops]}}
