description: Writes topics.mcap, with the topics that `plait live` publishes.
nodes:
  topics: {plugin: mcap}
