# A weaving flight at 8 m/s from the first frame, with an IMU that points x up and reports g.
scene: flight
imu: {rotation: [0, -90, 0], in_g: true}
