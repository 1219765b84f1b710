# plait bench ntu-viral --data FOLDER --out DIR. Not yet run on these recordings.
description: >-
  The NTU VIRAL data set. On eee_03, rtp_03, spms_01 and spms_03, the spatiotemporal paper (section 6.6.2) reports
  0.188 m less error than FAST-LIVO2 on average. It gives the single figures only in a chart.
rig: ntu-viral
protocol: ntu-viral
path: "{name}.bag"
truth: ["{name}/ground_truth.csv", "{name}_gt.txt", "{name}_leica.csv"]
sequences: [eee_01, eee_02, eee_03, nya_01, nya_02, nya_03, sbs_01, sbs_02, sbs_03, rtp_03, spms_01, spms_03]
pipelines:
  - default
  - {pipeline: sa-livo, set: &outdoors [lidar.leaf_size=0.5, map.voxel_size=1.0]}
  - {pipeline: sequential, set: *outdoors}
  - fast-livo2-style
  - spatiotemporal
published:
  - name: FAST-LIVO2
    source: its authors' own result, by nearest pose (interpolated, the same trajectory scores 0.031 m)
    errors: {eee_01: 0.0271}
