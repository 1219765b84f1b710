"""What tests/ci/live checks."""
import json
import subprocess
import tempfile
import unittest
from functools import cache
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import robot
from graph import ENVIRONMENT, LIVE, OUTPUTS, PLAIT, Graph
from robot import Sent, base_pose

SCRATCH = tempfile.TemporaryDirectory()
HERE = Path(SCRATCH.name)
OK, WARN, ERROR = range(3)


def seconds(message):
    return message.header.stamp.sec - robot.EPOCH // 10**9 + 1e-9 * message.header.stamp.nanosec


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def matrix(position, rotation):
    return robot.matrix(xyz(position), [*xyz(rotation), rotation.w])


def pose_of(odometry):
    return matrix(odometry.pose.pose.position, odometry.pose.pose.orientation)


def joints_of(tf):
    return {(joint.header.frame_id, joint.child_frame_id): matrix(joint.transform.translation, joint.transform.rotation)
            for joint in tf.transforms}


def values_of(status):
    return {value.key: value.value for value in status.values}


@cache
def small_drive():
    return robot.drive(robot.LAP, 16, 256, camera=True)


def part(first, last, topics=('/imu', '/points')):
    return [message for message in small_drive() if first <= message.time < last and message.topic in topics]


def run_offline(name, messages, *arguments):
    robot.record(HERE / name, [robot.static_tf(), *messages])
    subprocess.run([PLAIT, 'run', HERE / name, '--out', HERE / f'{name}.run', *arguments], check=True,
                   stdout=subprocess.PIPE)
    return HERE / f'{name}.run'


@cache
def small_run():
    return run_offline('small', small_drive(), '--with', 'mcap', '--with', 'atlas')


class Checks(unittest.TestCase):
    def assert_near(self, actual, expected, tolerance):
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)

    def check_topics(self, got, T_base_body):
        """`got` gives a topic's messages, which must tell how that body moved and what it saw."""
        poses = got('/plait/odometry')
        T_world_odom = base_pose(seconds(poses[-1])) @ T_base_body @ np.linalg.inv(pose_of(poses[-1]))
        self.assert_near(T_world_odom[2, :3], [0, 0, 1], .03)
        for pose in poses:
            self.assertEqual((pose.header.frame_id, pose.child_frame_id), ('odom', 'base_link'))
            place, speed = (3 * np.sqrt(half.covariance[[0, 7, 14]].max()) for half in (pose.pose, pose.twist))
            self.assert_near(T_world_odom @ pose_of(pose), base_pose(seconds(pose)) @ T_base_body, .03 + place)
            rate, velocity, _ = robot.motion(seconds(pose), T_base_body)
            self.assert_near(xyz(pose.twist.twist.angular), rate, .03)
            self.assert_near(xyz(pose.twist.twist.linear), velocity, .03 + speed)
        for covariance in poses[-1].pose.covariance.reshape(6, 6), poses[-1].twist.covariance.reshape(6, 6):
            self.assert_near(covariance, covariance.T, 1e-12)
            self.assertTrue(all(0 < variance < .01 for variance in np.linalg.eigvalsh(covariance)), covariance)

        for cloud in got('/plait/scan')[-1], got('/plait/map')[-1]:
            self.assertEqual([cloud.header.frame_id] + [field.name for field in cloud.fields],
                             'odom x y z intensity'.split())
            points = cloud.data.view(np.float32).reshape(cloud.width, 4)[:, :3]
            self.assertGreater(len(points), 2000)
            self.assertLess(np.quantile(robot.off_surface(points @ T_world_odom[:3, :3].T + T_world_odom[:3, 3]), .95),
                            .06)
        path = got('/plait/path')[-1].poses
        self.assertGreater(len(path), 10)
        for step in path:
            self.assert_near(T_world_odom @ matrix(step.pose.position, step.pose.orientation),
                             base_pose(seconds(step)) @ T_base_body, .05)

    def test_real_time_gives_the_offline_bytes(self):
        messages = robot.drive(5, 128, 1024, camera=True)
        offline, live = run_offline('large', messages), HERE / 'live'
        with Graph('--out', live) as graph:
            graph.offer_tf()
            graph.offer('/points', '/camera/image', '/camera/camera_info', '/plait/finish')
            graph.offer('/imu', qos='')
            graph.play(messages)
            graph.play([robot.sent(5.3, '/plait/finish', 0)], start=False)
            self.assertEqual(graph.plait.wait(60), 0)

            for name in 'odometry.tum', 'rig.yaml':
                self.assertEqual((live / name).read_text(), (offline / name).read_text())
            summary = json.loads((live / 'summary.json').read_text())
            self.assertEqual(summary['scans'], json.loads((offline / 'summary.json').read_text())['scans'])
            self.assertGreaterEqual(summary['scans'], 49)
            self.assertLessEqual({'atlas', 'map.ply', 'trajectory.tum', 'frames.csv'},
                                 {file.name
                                  for file in live.iterdir()})

            self.check_topics(graph.got, np.eye(4))
            poses = graph.got('/plait/odometry')
            self.assert_near([seconds(pose) for pose in poses], np.arange(1000 - len(poses), 1000) / 200, 1e-6)
            joints = joints_of(graph.got('/tf')[-1])
            self.assertEqual(set(joints), {('map', 'odom'), ('odom', 'base_footprint')})
            self.assert_near(joints['odom', 'base_footprint'] @ robot.matrix(*robot.JOINTS['base_link'][1:]),
                             pose_of(poses[-1]), 1e-9)
            frames = [status for status in graph.statuses('tracking') if status.values]
            self.assertEqual([values_of(status)['status'] for status in frames],
                             [row.split(',')[1] for row in (live / 'frames.csv').read_text().splitlines()[1:]])
            if LIVE[0] == PLAIT:
                for topic, name in OUTPUTS.items():
                    self.assertEqual(
                        graph.raw('found', topic)[0][1].decode(), f'typehash={robot.STORE.hash_rihs01(name)};')

    def test_mishaps_are_survived_and_named(self):
        with Graph('--rig', small_run() / 'rig.yaml', ROS_DOMAIN_ID='7', ROS_LOCALHOST_ONLY='1') as graph:
            graph.offer_tf()
            graph.offer('/imu', '/points')
            graph.play(part(0, 4.5))
            cloud, garbled = part(0, 1, ['/points'])[0].data, robot.imu(4.4975, np.random.default_rng(1), '\x1b[2Jimu')
            graph.play([
                garbled,
                Sent(4.5, '/imu', b'\0\1\0\0\1\2\3\4'),
                Sent(4.5, '/imu', b'\0\1\0\0' + b'\xff' * 64),
                Sent(4.5, '/points', cloud[:1000]),
                Sent(4.5, '/points', cloud[:28] + b'\xff' * 64)
            ], start=False)
            for sensor in 'imu', 'lidar', 'camera':  # It started without the camera, and now no stamp moves.
                graph.wait_for(f'`{sensor}` is silent for')
            graph.offer('/camera/image')
            graph.command('close rt/points')
            graph.wait_for(lambda: 'no node publishes /points' in graph.statuses('sensor lidar')[-1].message)
            self.assertEqual(graph.statuses('sensor lidar')[-1].level, ERROR)
            graph.offer('/points', qos='')
            graph.play(part(4.5, 7, ['/imu', '/points', '/camera/image']))
            graph.wait_for(lambda: seconds(graph.got('/plait/odometry')[-1]) > 6.99)
            for words in '`imu` is heard again', '`lidar` is heard again', 'Reading `camera`':
                graph.wait_for(words)
            self.check_topics(graph.got, np.eye(4))
            faults = values_of(graph.statuses('data')[-1])
            self.assertEqual((faults['imu: malformed message'], faults['lidar: malformed message']), ('2', '2'))

            graph.play(part(0, 2.5))  # The bag loops.
            graph.wait_for('imu: its clock jumped')
            graph.wait_for(lambda: abs(seconds(graph.got('/plait/odometry')[-1]) - 2.495) < 1e-6)
            self.assertIn(graph.interrupt(), (0, 3))
            self.assertNotIn('\x1b', graph.said())

    def test_it_finds_itself_in_a_stored_map(self):
        with Graph('--within', small_run() / 'atlas', ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST') as graph:
            graph.offer_tf()
            graph.offer('/imu', '/points', '/initialpose')
            graph.play([robot.initial_pose(0, 0, 'odom')])
            graph.wait_for('it is not in the frame `map`')
            graph.play([robot.initial_pose(.5, 2)])
            graph.wait_for('The initial pose is at x = 0.50 m, y = 2.00 m')
            graph.play(part(5, 10))
            graph.wait_for(lambda: any(seconds(pose) > 9.99 for pose in graph.got('/plait/odometry')[-1:]))
            first = np.loadtxt(small_run() / 'trajectory.tum')[0]
            T_map_world = robot.matrix(first[1:4], first[4:]) @ np.linalg.inv(
                base_pose(first[0] - robot.EPOCH / 1e9) @ robot.T_BASE['imu'])
            placed = [(joints_of(tf)['map', 'odom'], pose)
                      for tf, pose in zip(graph.got('/tf'), graph.got('/plait/odometry'))
                      if ('map', 'odom') in joints_of(tf)]
            self.assertTrue(placed)
            for T_map_odom, pose in placed:
                self.assert_near(T_map_odom @ pose_of(pose), T_map_world @ base_pose(seconds(pose)), .1)
            self.assertEqual([values_of(status) for status in graph.statuses('tracking')
                              if status.values][-1]['placed'], 'true')

    def test_it_never_gives_a_frame_a_second_parent(self):
        with Graph('--pipeline', 'lio', ROS_STATIC_PEERS='127.0.0.1') as graph:
            graph.offer_tf(robot.static_tf(robot.JOINTS | {'base_footprint': ('odom', (0, 0, 0), (0, 0, 0, 1))}))
            graph.offer('/imu', '/points')
            graph.play(part(0, 2.5))
            graph.wait_for(lambda: graph.got('/tf'))
            self.assertEqual(set(joints_of(graph.got('/tf')[0])), {('map', 'plait_odom'),
                                                                   ('plait_odom', 'plait_base_link')})
            self.assertEqual(graph.interrupt(), 0)

    def test_a_lidar_alone_in_a_namespace(self):
        with Graph('--namespace', 'robot', listen=['/robot/plait/odometry']) as graph:
            graph.offer('/imu', '/points', matched=False)  # Another robot's.
            graph.offer('/robot/points')
            graph.play([message._replace(topic='/robot/points') for message in part(0, 3, ['/points'])])
            graph.wait_for(lambda: len(graph.got('/robot/plait/odometry')) > 25)
            first, *_, last = graph.got('/robot/plait/odometry')
            T_world_first, T_world_last = base_pose([seconds(first), seconds(last)]) @ robot.T_BASE['lidar']
            self.assert_near(
                np.linalg.inv(pose_of(first)) @ pose_of(last),
                np.linalg.inv(T_world_first) @ T_world_last, .1)
            self.assertIn('No TF joins `base_link`', graph.said())

    def test_a_wrong_rig_is_named(self):
        with Graph('--pipeline', 'lio') as graph:
            graph.offer_tf(robot.static_tf(robot.JOINTS | {'lidar': ('base_link', (.1, 0, .6), (1, 0, 0, 0))}))
            graph.offer('/imu', '/points')
            graph.play(part(0, 10), speed=2)
            graph.wait_for('`imu` is silent')
            self.assertEqual(graph.interrupt(), 3)
            self.assertIn('The rig does not fit the data', graph.said())

    def test_what_keeps_it_from_starting_is_named(self):
        small = '<Internal><SocketReceiveBufferSize min="16KiB" max="16KiB"/></Internal>'
        with Graph('--rig', small_run() / 'rig.yaml', CYCLONEDDS_URI=small) as graph:
            graph.offer('/imu', qos='exclusive', matched=False)
            graph.offer('/points', qos='')
            graph.wait_for(
                lambda: any('policy `ownership`' in status.message for status in graph.statuses('tracking')))
            graph.play([robot.cloud(0, np.random.default_rng(1), 128, 1024)] * 5)
            graph.wait_for('net.core.rmem_max')
            self.assertEqual(graph.interrupt(), 1)

    def test_bad_settings_are_refused(self):
        for variables, arguments, words in [
            ({
                'ROS_DOMAIN_ID': '233'
            }, [], 'from 0 to 232'),
            ({
                'ROS_AUTOMATIC_DISCOVERY_RANGE': 'NEAR'
            }, [], 'must be SUBNET'),
            ({
                'ROS_STATIC_PEERS': '127.0.0.1, 127.0.0.1'
            }, [], 'semicolons'),
            ({
                'RMW_IMPLEMENTATION': 'rmw_zenoh_cpp'
            }, [], 'plait_ros'),
            ({
                'CYCLONEDDS_URI': '<Nonsense/>'
            }, [], 'CYCLONEDDS_URI'),
            ({}, ['--namespace', 'my robot'], 'no ROS namespace'),
            ({}, ['--odom-frame', 'map'], 'three different names'),
            ({}, ['--with', 'mcap'], '--out'),
            ({}, ['--out', small_run()], 'is not empty'),
        ]:
            ended = subprocess.run([PLAIT, 'live', *arguments], env=ENVIRONMENT | variables, capture_output=True,
                                   text=True, timeout=60)
            self.assertEqual(ended.returncode, 2, ended.stderr)
            self.assertIn(words, ended.stderr)

    def test_a_run_writes_the_same_topics_to_mcap(self):
        topics = {topic: [] for topic in OUTPUTS}
        with Reader(small_run() / 'topics.mcap') as file:
            for channel in file.connections:
                own = get_typestore(Stores.EMPTY)
                own.register(get_types_from_msg(channel.msgdef.data, channel.msgtype))
                self.assertEqual(own.hash_rihs01(channel.msgtype), robot.STORE.hash_rihs01(OUTPUTS[channel.topic]))
            for channel, _, data in file.messages():
                topics[channel.topic].append(robot.STORE.deserialize_cdr(data, channel.msgtype))
            self.assertEqual({channel.topic: channel.msgcount
                              for channel in file.connections},
                             {topic: len(messages)
                              for topic, messages in topics.items()})
        self.check_topics(topics.get, robot.T_BASE['imu'])
        self.assert_near([xyz(pose.pose.pose.position) for pose in topics['/plait/odometry']],
                         np.loadtxt(small_run() / 'odometry.tum')[:, 1:4], 1e-5)


if __name__ == '__main__':
    unittest.main()
