extends: default
description: The default pipeline, with the backend my_plugin.
nodes:
  waypoints: {plugin: my_plugin, spacing: 1.0}
