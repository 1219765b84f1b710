description: Writes the folder colmap, with undistorted keyframes and a sparse model for Gaussian splatting.
nodes:
  colmap: {plugin: colmap, inputs: {refinement: refine}}
