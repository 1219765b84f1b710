extends: lio
description: LiDAR-inertial odometry on recordings that my_plugin reads.
nodes:
  source: {plugin: my_plugin}
