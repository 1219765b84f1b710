# The drone of the NTU VIRAL data set: its external IMU, its horizontal Ouster OS1-16 and its left camera.
# Calibration: config/NTU_VIRAL.yaml and config/camera_NTU_VIRAL.yaml in github.com/hku-mars/FAST-LIVO2.
# Not yet run on these recordings. The IMU's noise is Plait's default.
sensors:
  imu:
    type: imu
    topic: /imu/imu
  lidar:
    type: lidar
    topic: /os1_cloud_node1/points
    T_imu_sensor:
      - [1, 0, 0, -0.05]
      - [0, 1, 0, 0]
      - [0, 0, 1, 0.055]
      - [0, 0, 0, 1]
    hints: {stamp: end}  # A scan is stamped at its end, while its point times count from its start.
  camera:
    type: camera
    topic: /left/image_raw
    T_imu_sensor:  # The LiDAR's mounting times the inverse of the published LiDAR-to-camera transform.
      - [0.02183033, -0.01312058, 0.99967559, 0.00552944]
      - [0.99975966, 0.00230103, -0.02180197, -0.12431336]
      - [-0.00201422, 0.99991127, 0.01316766, 0.01614688]
      - [0, 0, 0, 1]
    resolution: [752, 480]
    intrinsics: [425.02585634, 426.79762609, 386.01518666, 241.91303367]
    distortion_model: radtan
    distortion_coeffs: [-0.28810532755, 0.07457828423, 0.00077844896, -0.0002277854]
