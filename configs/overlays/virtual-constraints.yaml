description: Takes a steady vehicle to stay steady while its LiDAR is degraded.
nodes:
  health: {plugin: lidar_health, inputs: {scan: lidar}}
  constraints: {plugin: virtual_constraints, inputs: {health: health}}
  fusion: {inputs: {ungated+: [constraints]}}
