"""A robot that drives laps of a furnished room, as ROS 2 messages that the library rosbags serialises."""
from collections import namedtuple

import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)
EPOCH = 1_700_000_000 * 10**9
LAP = 10  # Seconds. The robot is at rest between laps.
ROOM = np.array([[-7, -5, -0.5], [9, 6, 3]])
FURNITURE = np.array([[[4, -5, -1], [5, -2, 2]], [[-5, 3.5, -1], [-2, 6, 1]], [[5, 3, -1], [6, 4, 3]]])
TYPES = {
    '/imu': 'sensor_msgs/msg/Imu',
    '/points': 'sensor_msgs/msg/PointCloud2',
    '/camera/image': 'sensor_msgs/msg/Image',
    '/camera/camera_info': 'sensor_msgs/msg/CameraInfo',
    '/tf_static': 'tf2_msgs/msg/TFMessage',
    '/initialpose': 'geometry_msgs/msg/PoseWithCovarianceStamped',
    '/plait/finish': 'std_msgs/msg/Empty',
}
Sent = namedtuple('Sent', 'time topic data')  # The time is in seconds after EPOCH.


def matrix(position, q):
    """From a quaternion's x, y, z and w. Either may be an array of them."""
    x, y, z, w = np.moveaxis(np.asarray(q, float), -1, 0)
    T = np.zeros(x.shape + (4, 4))
    R = [[.5 - y * y - z * z, x * y - z * w, x * z + y * w], [x * y + z * w, .5 - x * x - z * z, y * z - x * w],
         [x * z - y * w, y * z + x * w, .5 - x * x - y * y]]
    T[..., :3, :3], T[..., :3, 3], T[..., 3, 3] = 2 * np.moveaxis(np.array(R), (0, 1), (-2, -1)), position, 1
    return T


JOINTS = {  # By child: its parent, position and rotation.
    'base_link': ('base_footprint', (0, 0, .15), (0, 0, 0, 1)),
    'imu': ('base_link', (.2, -.1, .3), (0, 0, .6, .8)),
    'lidar': ('base_link', (.1, 0, .6), (0, 0, 1, 0)),
    'camera': ('base_link', (.3, 0, .5), (-.5, .5, -.5, .5)),
}
T_BASE = {child: matrix(*joint[1:]) for child, joint in JOINTS.items() if joint[0] == 'base_link'}


def base_pose(time):
    angle = 2 * np.pi * np.asarray(time, float) / LAP
    phase = angle - np.sin(angle)
    position = np.stack([1.5 * np.sin(phase), 1 - np.cos(phase), .1 * np.sin(2 * phase)], -1)
    q = np.stack([.03 * np.sin(2 * phase), .02 * np.sin(3 * phase), .4 * np.sin(phase), np.ones_like(phase)], -1)
    return matrix(position, q / np.linalg.norm(q, axis=-1, keepdims=True))


def motion(time, T_base_frame=np.eye(4), step=1e-3):
    """A frame's angular rate, velocity and specific force, along its own axes."""
    before, now, after = base_pose([time - step, time, time + step]) @ T_base_frame
    rates = now[:3, :3].T @ (after - before)[:3] / (2 * step)
    force = now[:3, :3].T @ ((after - 2 * now + before)[:3, 3] / step**2 + [0, 0, 9.80665])
    return rates[[2, 0, 1], [1, 2, 0]], rates[:, 3], force


def trace(T, rays):
    """The range and the brightness along each ray of a sensor at T."""
    origin, way = T[..., :3, 3], (T[..., :3, :3] @ rays[..., None])[..., 0] + 1e-12
    x, y, z = np.moveaxis((np.where(way > 0, ROOM[1], ROOM[0]) - origin) / way, -1, 0)
    ranges = np.minimum(np.minimum(x, y), z)
    for low, high in FURNITURE:
        a, b = np.moveaxis((low - origin) / way, -1, 0), np.moveaxis((high - origin) / way, -1, 0)
        enter, leave = np.maximum.reduce(list(np.minimum(a, b))), np.minimum.reduce(list(np.maximum(a, b)))
        ranges = np.where((enter > 0) & (enter < leave), np.minimum(enter, ranges), ranges)
    x, y, z = np.moveaxis(origin + ranges[..., None] * way, -1, 0).astype(np.float32)
    return ranges, 128 + 60 * np.sin(5 * x + 3 * z) * np.sin(4 * y + 6 * z) + 40 * np.sin(11 * (x - y)) * np.sin(9 * z)


def off_surface(points):
    """How far each point is from the nearest wall or piece of furniture."""
    outside = [np.maximum(low - points, points - high).max(-1) for low, high in [ROOM, *FURNITURE]]
    return np.abs(outside).min(0)


def new(name, *fields):
    return STORE.types[name.replace('/', '/msg/')](*fields)


def header(time, frame):
    return new('std_msgs/Header', new('builtin_interfaces/Time', *divmod(EPOCH + round(time * 1e9), 10**9)), frame)


def sent(time, topic, *fields):
    return Sent(time, topic, bytes(STORE.serialize_cdr(STORE.types[TYPES[topic]](*fields), TYPES[topic])))


def imu(time, noise, frame='imu'):
    rate, _, force = motion(time, T_BASE['imu'])
    unknown = np.zeros(9)
    return sent(time + .001, '/imu', header(time, frame), new('geometry_msgs/Quaternion', 0, 0, 0, 1), unknown,
                new('geometry_msgs/Vector3', *noise.normal(rate, .002)), unknown,
                new('geometry_msgs/Vector3', *noise.normal(force, .02)), unknown)


def cloud(time, noise, lines, columns):
    """Organised as an Ouster's, with 24 bytes a point."""
    share = np.arange(columns) / columns
    up, around = np.meshgrid(np.linspace(-.4, .4, lines), -2 * np.pi * share, indexing='ij')
    rays = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    ranges, brightness = trace(base_pose(time + .1 * share) @ T_BASE['lidar'], rays)
    points = np.zeros((lines, columns), [('xyz', '3f4'), ('intensity', 'f4'), ('t', 'u4'), ('ring', 'u4')])
    points['xyz'], points['intensity'] = noise.normal(ranges, .005)[..., None] * rays, brightness
    points['t'], points['ring'] = 1e8 * share, np.arange(lines)[:, None]
    fields = [new('sensor_msgs/PointField', name, 4 * i, 7 if i < 4 else 6, 1)
              for i, name in enumerate(['x', 'y', 'z', 'intensity', 't', 'ring'])]
    return sent(time + .103, '/points', header(time, 'lidar'), lines, columns, fields, False, 24, 24 * columns,
                points.view(np.uint8).ravel(), True)


def image(time, width=320, height=240, focal=250.):
    u, v = np.meshgrid(np.arange(width) - width / 2, np.arange(height) - height / 2)
    _, brightness = trace(base_pose(time) @ T_BASE['camera'], np.stack([u / focal, v / focal, 0 * u + 1], -1))
    K = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    return [sent(time + .01, '/camera/image', header(time, 'camera'), height, width, 'mono8', 0, width,
                 brightness.astype(np.uint8).ravel()),
            sent(time + .01, '/camera/camera_info', header(time, 'camera'), height, width, 'plumb_bob', np.zeros(5),
                 K.ravel(), np.eye(3).ravel(), np.c_[K, np.zeros(3)].ravel(), 0, 0,
                 new('sensor_msgs/RegionOfInterest', 0, 0, 0, 0, False))]


def static_tf(joints=JOINTS):
    return sent(0, '/tf_static', [
        new('geometry_msgs/TransformStamped', header(0, parent), child,
            new('geometry_msgs/Transform', new('geometry_msgs/Vector3', *p), new('geometry_msgs/Quaternion', *q)))
        for child, (parent, p, q) in joints.items()])


def initial_pose(x, y, frame='map'):
    pose = new('geometry_msgs/Pose', new('geometry_msgs/Point', x, y, 0), new('geometry_msgs/Quaternion', 0, 0, 0, 1))
    return sent(0, '/initialpose', header(0, frame), new('geometry_msgs/PoseWithCovariance', pose, np.zeros(36)))


def drive(seconds, lines, columns, camera=False):
    """The sensors' messages, in the order of their arrival."""
    noise = np.random.default_rng(1)
    messages = [imu(i / 200, noise) for i in range(round(200 * seconds))]
    for i in range(round(10 * seconds)):
        messages += [cloud(i / 10, noise, lines, columns)] + (image(i / 10 + .05) if camera else [])
    return sorted(messages, key=lambda message: message.time)


def later(message, seconds):
    """The same, stamped and sent a whole number of seconds later."""
    stamp = int.from_bytes(message.data[4:8], 'little') + seconds
    return Sent(message.time + seconds, message.topic, message.data[:4] + stamp.to_bytes(4, 'little') + message.data[8:])


def record(folder, messages):
    with Writer(folder, version=8) as bag:
        topics = {topic: bag.add_connection(topic, TYPES[topic], typestore=STORE) for topic in {m.topic for m in messages}}
        for message in messages:
            bag.write(topics[message.topic], EPOCH + round(message.time * 1e9), message.data)
