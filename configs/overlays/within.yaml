description: Places the run in the map that within.map names. within.initial_pose may say roughly where it starts.
frames: {backend_lag: 1}
nodes:
  # The map takes the place of loops and their corrector, whether or not the pipeline has them.
  loops: {plugin: scan_context, enabled: false}
  corrector: {plugin: pose_graph, enabled: false}
  within: {plugin: within}
