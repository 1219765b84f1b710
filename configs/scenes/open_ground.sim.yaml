# Across flat ground with a few rocks. The LiDAR's narrow field looks down at little more than one plane.
scene: open_ground
lidars: [{pattern: rosette, rotation: [0, 10, 0]}]
cameras: [{rotation: [0, 15, 0]}]
