# The options of `plait live`. They are read once, at the start. Give files by their whole paths.
/**:
  ros__parameters:
    rig: ""             # Empty takes the rig that topics, TF and CameraInfo describe.
    pipeline: default
    # with: [wheels]
    # set: [frames.max_wait=0.3]
    within: ""          # A stored map to find the robot in.
    out: ""             # A new or empty folder for the run, with its atlas and map.
    force: false
    no_rig_check: false
    threads: 0          # One for each core.
    map_frame: map
    odom_frame: odom
    base_frame: base_link
