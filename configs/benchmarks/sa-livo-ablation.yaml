description: >-
  SA-LIVO's four ablations. Its paper reports that leaving out one part raises the mean error on three data sets by 26
  to 47%.
scenes: [room, stairwell, corridor, pipe, open_ground]
pipelines:
  - sa-livo
  - {name: no camera, pipeline: sa-livo, set: camera.enabled=false}
  - {name: no affine model, pipeline: sa-livo, set: brightness.enabled=false}
  - {name: no gate, pipeline: sa-livo, set: fusion.plugin=information_sum}
  - {name: no window, pipeline: sa-livo, set: camera.window=1}
repeats: 3
timing: false
