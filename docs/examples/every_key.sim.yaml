# Every key of a scene file, at its default. Only `scene` is needed. Units are SI, but angles are in degrees.
# A span is [from, to] in seconds, and a key that takes one also takes a list of them.
scene: room
seed: 1                   # Of the furniture, the texture, the sway and all noise.
length: 17                # Of the route, up to 5 km; the scene is built to fit. This and the next two go by the scene.
speed: 1
sway: 1                   # 0 on wheels, 1 in the hand, 3 in wild flight.
# duration: 10            # By default until the rig stops; up to two hours.
start_in_motion: false    # Otherwise it rests for a second. true in `flight`.
surge: 0.2                # The share by which the speed varies.
gusts: 0                  # How far the rig is blown sideways, perhaps through a wall.
climbs: 0                 # How far it rises and sinks again.
return_reversed: false    # The town's first street is revisited the other way.
darkness: []              # Spans without light.
flaws: false              # true draws the keys marked * from the seed, unless this file gives them. The rig admits to none.

# The body's x points forwards and its z up, and the IMU is at its origin.
imu:                      # Or `none`.
  rate: 200               # Every sensor has these four keys.
  rotation: [0, 0, 0]     # Roll, pitch and yaw from a nearly level, forward-facing mounting.
  outages: []             # Spans without messages.
  stamp_jitter: 0         # * σ: 0.1 ms, and 1 ms for a camera.
  in_g: false
  noise_scale: 1          # The true noise, as a multiple of the rig's.
  gyro_bias: [0.002, -0.003, 0.001]
  accel_bias: [0.03, -0.02, 0.04]
  gyro_scale_error: [0, 0, 0, 0, 0, 0, 0, 0, 0]     # * σ 0.004. A reading is (I + error) × truth + bias.
  accel_scale_error: [0, 0, 0, 0, 0, 0, 0, 0, 0]    # *
  gyro_vibration: 0       # * 0.005 RMS, at rest too.
  accel_vibration: 0      # * 0.15.
  # max_angular_rate: 35  # Where each axis clips, rad/s.
  # max_specific_force: 39    # * 4 g.

lidars:                   # Up to eight, or [].
  - name: lidar           # All but the IMU have these six keys too. The topic is /NAME.
    position: [0.03, -0.02, 0.08]
    time_offset: 0        # * Stamps are this late: −8 to −2 ms, and ±25 ms for a camera.
    clock_drift: 0        # * And later by this in each second: ±30e-6 for a camera.
    rotation_error: [0, 0, 0]    # * 0.7°, and 1° for a camera. The true mounting is the rig's, turned
    position_error: [0, 0, 0]    # * and shifted (2 cm) along the IMU's axes.
    rate: 10
    pattern: spinning     # Or dome (all around) or rosette (a narrow cone), which never repeat.
    points: 9600
    beams: 32
    lowest: -30           # Elevations.
    highest: 30
    field: 70             # The rosette's width.
    max_range: 80         # By scene.
    range_noise: 0.01

cameras:                  # Up to eight, or [].
  - rate: 10
    phase: 0.04           # When the first image is taken.
    width: 320
    height: 240
    field: 75             # Across the width.
    fisheye: false
    gamma: 2.2            # A pixel is 255 (exposure × V × light)^(1/γ),
    vignetting: [0, 0]    # with V = 1 + a₂r² + a₄r⁴ and r = 1 at half the diagonal.
    exposure_swing: 0     # The exposure's logarithm wanders by up to this.
    pixel_noise: 1        # Grey levels.
    focal_error: 0        # * ±0.004 of the focal length.
    centre_error: [0, 0]  # * ±2.5 pixels.
    readout: 0            # * 16 ms of rolling shutter, except for a fisheye.

wheels:                   # None by default; {} adds them. They give nav_msgs/Odometry.
  rate: 50
  scale: 1
  slips: []               # Spans in which the speed reads 1.5 times too high.
  speed_noise: 0.02
  turn_noise: 0.01        # rad/s.

gnss:                     # Likewise. It gives sensor_msgs/NavSatFix.
  rate: 5
  latitude: 47.4          # Of the world's origin.
  longitude: 8.5
  altitude: 450
  heading: 40             # From east to the world's x.
  noise: 0.3              # Twice that upwards.
  multipath: []           # Spans in which fixes jump by 10 m.
