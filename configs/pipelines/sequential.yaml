description: sa-livo with one iterated update per sensor, in the manner of FAST-LIVO2.
extends: sa-livo
nodes:
  fusion: {plugin: sequential_esikf}
