description: Laid over pass.yaml to follow a LiDAR with no IMU. Large, rough voxels hold in foliage too.
nodes:
  map: {voxel_size: 1.5, follow_scale: 0, max_roughness: 0.25}
  lidar: {leaf_size: 0.3, target_leaves: 0, max_points: 5000}
  intensity: {enabled: false}
  fusion: {plugin: information_sum}
