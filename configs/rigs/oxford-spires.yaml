# The backpack rig of the Oxford Spires data set: a Hesai LiDAR on an Alphasense, with its front camera cam0.
# Calibration: config/sensor.yaml in github.com/ori-drs/oxford_spires_dataset, at commit d2669fc.
# Not yet run on these recordings. The IMU's noise is Plait's default.
sensors:
  imu:
    type: imu
    topic: /alphasense_driver_ros/imu
  lidar:
    type: lidar
    topic: /hesai/pandar
    # The calibrated chain through cam0: the inverse of T_cam_imu, times T_cam_lidar. The same file's nominal mountings
    # on the base frame differ from it by 1.3 degrees and 2 cm.
    T_imu_sensor:
      - [-0.02194545, -0.9997532, 0.00345486, -0.00437997]
      - [0.99975122, -0.02195893, -0.00391133, -0.0019257]
      - [0.00398623, 0.00336816, 0.99998638, 0.07758701]
      - [0, 0, 0, 1]
  camera:
    type: camera
    topic: /alphasense_driver_ros/cam0/debayered/image/compressed
    T_imu_sensor:  # The inverse of T_cam_imu.
      - [-0.99990137, -0.00709009, 0.01212352, -0.00394102]
      - [-0.01220458, 0.01150433, -0.99985934, -0.05482447]
      - [0.00694962, -0.99990869, -0.01158972, -0.00260605]
      - [0, 0, 0, 1]
    resolution: [1440, 1080]
    intrinsics: [698.16920949, 698.51475849, 712.76467673, 560.57512848]
    distortion_model: equidistant
    distortion_coeffs: [-0.04114225009, -0.00242176598, 0.00340035515, -0.00185188223]
    shrink: 2
