# A trolley in the corridor, where the lights fail for four seconds while the LiDAR is blind to travel.
scene: corridor
sway: 0
surge: 0
darkness: [[8, 12]]
wheels: {scale: 1.02}
