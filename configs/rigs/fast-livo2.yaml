# The handheld rig of the FAST-LIVO2 data set: a Livox Avia with its own IMU, and one camera.
# Calibration: config/avia.yaml and config/camera_pinhole.yaml in github.com/hku-mars/FAST-LIVO2. It holds for some of
# the sequences only; `plait rig` converts the files of another. Not yet run on these recordings. The IMU's noise is
# Plait's default.
sensors:
  imu:
    type: imu
    topic: /livox/imu
  lidar:
    type: lidar
    topic: /livox/lidar
    T_imu_sensor:
      - [1, 0, 0, 0.04165]
      - [0, 1, 0, 0.02326]
      - [0, 0, 1, -0.0284]
      - [0, 0, 0, 1]
  camera:
    type: camera
    topic: /left_camera/image
    T_imu_sensor:  # The LiDAR's mounting times the inverse of the published LiDAR-to-camera transform.
      - [0.00610201, -0.00615417, 0.99996245, 0.06736991]
      - [-0.99986254, 0.01537906, 0.00619604, 0.04124182]
      - [-0.01541661, -0.9998628, -0.00605948, 0.07642164]
      - [0, 0, 0, 1]
    time_offset: -0.1  # An image bears the stamp of the scan before it, so it is 0.1 s younger than it says.
    resolution: [1280, 1024]
    intrinsics: [1293.56944, 1293.3155, 626.91359, 522.799224]
    distortion_model: radtan
    distortion_coeffs: [-0.07616, 0.123001, -0.00113, 0.000251]
    shrink: 2
