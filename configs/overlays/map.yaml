description: Writes map.ply, a point cloud with intensity and, if the rig has cameras, colour.
nodes:
  cloud: {plugin: point_cloud, inputs: {refinement: refine}}
