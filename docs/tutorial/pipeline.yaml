description: An IMU and ultra-wideband ranges.
nodes:
  motion: {plugin: imu_motion}
  ranges: {plugin: uwb, anchors: [-4, -4, -1, 6, -4, 3, 6, 5, -1, -4, 5, 3, 1, 0, 4]}
  fusion: {plugin: saif, inputs: {ungated: [ranges]}}
