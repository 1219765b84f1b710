description: Ties the trajectory to the rig's sensor of type gnss, and writes gnss.tum and gnss.csv.
nodes:
  gnss: {plugin: gnss}
  corrector: {plugin: pose_graph, enabled: true, inputs: {constraints+: [gnss]}}
