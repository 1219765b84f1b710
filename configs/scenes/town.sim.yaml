# A car drives round a block, and down its first street again. It has wheel odometry and a GNSS receiver.
scene: town
wheels: {scale: 0.98, slips: [[12, 13]]}
gnss: {outages: [[18, 26]], multipath: [[30, 32]]}
