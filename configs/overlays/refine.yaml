description: Adjusts the whole run afterwards, with its surfaces and calibration.
nodes:
  refine: {plugin: refine, enabled: true}
