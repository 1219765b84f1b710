description: >-
  The spatiotemporal paper's four modules, each alone and all together. On its own recordings (its table 4) the mean
  error is 0.153 m with none, 0.145 m with time offsets, 0.139 m with irradiance, 0.128 m with constraints, 0.121 m
  with loops and 0.117 m with all.
scenes: [skew, pipe, blackout, town]
pipelines:
  - {name: none, pipeline: fast-livo2-style}
  - name: time offsets only
    pipeline: spatiotemporal
    set:
      - brightness.plugin=exposure
      - constraints.enabled=false
      - loops.enabled=false
  - name: irradiance only
    pipeline: spatiotemporal
    set:
      - lidar_offset.enabled=false
      - camera_offset.enabled=false
      - constraints.enabled=false
      - loops.enabled=false
  - name: constraints only
    pipeline: spatiotemporal
    set:
      - lidar_offset.enabled=false
      - camera_offset.enabled=false
      - brightness.plugin=exposure
      - loops.enabled=false
  - name: loops only
    pipeline: spatiotemporal
    set:
      - lidar_offset.enabled=false
      - camera_offset.enabled=false
      - brightness.plugin=exposure
      - constraints.enabled=false
  - {name: all, pipeline: spatiotemporal}
repeats: 3
timing: false
