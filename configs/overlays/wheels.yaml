description: Fuses the velocity from the rig's sensor of type wheel_odometry.
nodes:
  wheels: {plugin: wheel_odometry}
  fusion: {inputs: {ungated+: [wheels]}}
