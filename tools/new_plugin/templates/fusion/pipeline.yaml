# `plait compare RECORDING --rig RIG --pipeline sa-livo --pipeline pipeline.yaml --out DIR` tells which is better.
extends: sa-livo
description: SA-LIVO with my_plugin as its fusion policy.
nodes:
  fusion: {plugin: my_plugin, max_iterations: 5}
