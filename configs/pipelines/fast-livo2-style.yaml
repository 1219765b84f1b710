description: A LiDAR update, then a visual one against a lasting map of patches, after the FAST-LIVO2 paper.
# It is the baseline of spatiotemporal. docs/spatiotemporal.md lists where it departs from the paper.
frames: {end_at: camera}
nodes:
  motion: {plugin: imu_motion}
  # No octree: the papers' pipelines share one front end.
  # In small voxels, the rings on a road fit false planes that hold a car back.
  map: {plugin: voxel_planes, voxel_size: 0.5, min_points: 15, follow_scale: 2.5}
  lidar:
    plugin: point_to_plane
    for_each: lidar
    inputs: {map: map}
    # Leaves and voxels follow the scene, up to the 0.5 m and 1 m that the papers use outdoors.
    leaf_size: 0.125
    target_leaves: 2500
    max_points: 12000  # It bounds the time.
    continuous: true  # A scan that moves rigidly does not show its time offset.
    fitted_noise: true
    variance_floor: 1e-4
    robust_scale: 2
  brightness: {plugin: exposure, for_each: camera}
  camera:
    plugin: visual_map
    for_each: camera
    inputs: {map: map, brightness: brightness}
    # Grazing and poorly matched patches make the exposure drift.
    max_view_angle: 1.3
    min_correlation: 0.8
  # Without the margin, false information along a corridor would outweigh the camera and the constraints.
  fusion: {plugin: sequential_esikf, noise_margin: 5, inputs: {measurements: [lidar, camera]}}
