description: Finds loops, and spreads them over the whole trajectory.
nodes:
  loops: {plugin: scan_context}
  corrector: {plugin: pose_graph, enabled: true, inputs: {constraints+: [loops]}}
