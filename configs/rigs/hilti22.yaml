# The handheld rig of the HILTI SLAM Challenge 2022: a Hesai PandarXT-32 on an Alphasense, with its front camera cam0.
# Calibration: config/HILTI22.yaml and config/camera_fisheye_HILTI22.yaml in github.com/hku-mars/FAST-LIVO2.
# Not yet run on these recordings. The IMU's noise is Plait's default.
sensors:
  imu:
    type: imu
    topic: /alphasense/imu
  lidar:
    type: lidar
    topic: /hesai/pandar
    T_imu_sensor:
      - [0, -1, 0, -0.001]
      - [-1, 0, 0, -0.00855]
      - [0, 0, -1, 0.055]
      - [0, 0, 0, 1]
  camera:
    type: camera
    topic: /alphasense/cam0/image_raw
    T_imu_sensor:  # The LiDAR's mounting times the inverse of the published LiDAR-to-camera transform.
      - [0.00670804, 0.00242528, 0.99997456, 0.05126355]
      - [0.99992642, 0.01009122, -0.00673219, 0.04539012]
      - [-0.01010729, 0.99994614, -0.00235741, -0.01321485]
      - [0, 0, 0, 1]
    resolution: [720, 540]
    intrinsics: [351.31400364, 351.49117447, 367.85227934, 253.8402145]
    distortion_model: equidistant
    distortion_coeffs: [-0.03696737353, -0.0089178805, 0.00891296959, -0.00376859775]
