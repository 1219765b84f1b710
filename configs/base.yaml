# Every pipeline extends this one.
nodes:
  starter: {plugin: rehearsal}
  refine: {plugin: refine, enabled: false}  # Listed here, so that it concludes first and any sink can name it.
