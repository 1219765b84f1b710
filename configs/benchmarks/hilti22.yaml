# plait bench hilti22 --data FOLDER --out DIR. Not yet run on these recordings.
description: The HILTI SLAM Challenge 2022.
rig: hilti22
protocol: hilti22
path: "{name}_*.bag"
# The control points, whose name ends in neither _imu nor _3dof, or else the dense truth.
truth: ["{name}_*[!uf].txt", "{name}_*_imu.txt", "{name}_*_3dof.txt"]
sequences: [exp01, exp02, exp03, exp04, exp05, exp06, exp07, exp09, exp10, exp11, exp14, exp15, exp16, exp18, exp21]
pipelines:
  - default
  - sa-livo
  - sequential
  - fast-livo2-style
  - spatiotemporal
  # As in the paper's table 3: irradiance and virtual constraints, with no time offsets or loops.
  - name: spatiotemporal front end
    pipeline: spatiotemporal
    set: [lidar_offset.enabled=false, camera_offset.enabled=false, loops.enabled=false]
published:
  - name: SA-LIVO
    source: table II of the SA-LIVO paper
    errors: {exp01: 0.010, exp02: 0.020, exp03: 0.029, exp04: 0.024, exp05: 0.007, exp06: 0.011, exp07: 0.044,
      exp09: 0.130, exp10: 0.075, exp11: 0.015, exp14: 0.024, exp15: 0.122, exp16: 0.069, exp18: 0.022, exp21: 0.022}
  - name: FAST-LIVO2
    source: table II of the SA-LIVO paper
    errors: {exp01: 0.011, exp02: 0.020, exp03: 0.415, exp04: 0.039, exp05: 0.012, exp06: 0.010, exp07: 0.044,
      exp09: 0.167, exp10: 0.218, exp11: 0.015, exp14: 0.035, exp15: 0.192, exp16: 0.102, exp18: 0.194, exp21: 0.036}
  - name: FAST-LIO2
    source: table II of the SA-LIVO paper
    errors: {exp01: 0.014, exp02: 0.037, exp03: 0.392, exp04: 0.045, exp05: 0.044, exp06: 0.048, exp07: 0.079,
      exp09: failed, exp10: failed, exp11: 0.397, exp14: 0.140, exp15: 2.227, exp16: 1.927, exp18: 0.366,
      exp21: 0.121}
  - name: Spatiotemporal front end
    source: table 3 of the spatiotemporal paper
    errors: {exp03: 0.194, exp07: 0.055, exp11: 0.017, exp16: 0.412}
