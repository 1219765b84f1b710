# The sources that are asked, in this order, whether they recognise a recording. A pipeline's own source node wins.
sources: [ros_recording, kitti_raw, simulator]
