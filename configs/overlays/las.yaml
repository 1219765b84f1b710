description: Writes the map as map.las, in UTM coordinates if the rig has a sensor of type gnss.
extends: map
nodes:
  gnss: {plugin: gnss, for_each: gnss}
  cloud: {format: las, inputs: {earth: gnss}}
