description: What `plait live` changes in every pipeline. A robot cannot wait long for a silent IMU.
frames: {max_imu_wait: 1}
