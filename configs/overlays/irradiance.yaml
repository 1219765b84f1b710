description: Estimates each camera's exposure, vignetting and response, in a pipeline that has photometric.
nodes:
  brightness: {plugin: irradiance}
  # Exposure is chained from image to image, so it needs patches that match closely, at rest too.
  camera:
    residual: per_pixel
    warp: true
    levels: 4
    min_parallax: 0
    window: 3
    min_gradient: 0
    max_view_angle: 1.3
    needs_plane: true
    onto_plane: true
    grey_noise: 2
    range_noise: 0.005
    bearing_noise: 0.001
