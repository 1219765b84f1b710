sensors:
  imu: {type: imu, topic: /imu}
  tag:
    type: uwb
    topic: /uwb
    T_imu_sensor:
    - [1, 0, 0, 0.1]
    - [0, 1, 0, 0.0]
    - [0, 0, 1, 0.3]
    - [0, 0, 0, 1]
