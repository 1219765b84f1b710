# The room, with stamps that are 20 ms late from the LiDAR and 30 ms early from the camera.
scene: room
sway: 2
lidars: [{time_offset: 0.02}]
cameras: [{time_offset: -0.03}]
