# Up a tight stairwell, with a LiDAR that never repeats its pattern and a fisheye camera.
scene: stairwell
lidars: [{pattern: dome, lowest: -7, highest: 52, rotation: [0, 15, 0]}]
cameras: [{fisheye: true, field: 120}]
