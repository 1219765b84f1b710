# Add the sensor to your rig file, with its T_imu_sensor if it sits away from the IMU:
#   speedometer: {type: speedometer, topic: /odom}
extends: default
description: The default pipeline, with my_plugin for each speedometer in the rig.
nodes:
  speed: {plugin: my_plugin, for_each: speedometer, sigma: 0.05}
  fusion: {inputs: {ungated+: [speed]}}
