# The handheld rig of the multi-camera Newer College data set (2021): an Ouster OS0-128 behind an Alphasense, with the
# Alphasense's IMU and its front camera cam0.
# Calibration: the data set's os_imu_lidar_transforms.yaml and its Kalibr chain for collection 1 (quad and stairs), as
# quoted in newer-college-quad.yaml of github.com/CharlesOural/Meridian. Collections 2 and 3 have their own camera
# chains, which `plait rig` converts. Published positions of the LiDAR differ by up to 3 cm.
# Not yet run on these recordings. The IMU's noise is Plait's default.
sensors:
  imu:
    type: imu
    topic: /alphasense_driver_ros/imu
  lidar:
    type: lidar
    topic: /os_cloud_node/points
    T_imu_sensor:  # The IMU's z axis points down.
      - [1, 0, 0, -0.037]
      - [0, -1, 0, -0.008]
      - [0, 0, -1, -0.026]
      - [0, 0, 0, 1]
  camera:
    type: camera
    topic: /alphasense_driver_ros/cam0/compressed
    T_imu_sensor:  # The inverse of T_cam_imu.
      - [0.00343916, -0.00100545, 0.99999358, 0.04922168]
      - [0.99997599, 0.00601977, -0.00343304, 0.04723672]
      - [-0.00601628, 0.99998138, 0.00102613, -0.00939957]
      - [0, 0, 0, 1]
    time_offset: -0.0018  # Kalibr's timeshift_cam_imu, negated.
    resolution: [720, 540]
    intrinsics: [352.779, 354.609, 359.035, 260.546]
    distortion_model: equidistant
    distortion_coeffs: [-0.04217, -0.00413, 0.00179, -0.00063]
