description: Writes the file atlas, a map that later runs can be placed in and merged with.
nodes:
  atlas: {plugin: atlas}
