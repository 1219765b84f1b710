"""Measures `plait live` with the pipeline `default`, which closes loops.

  benchmark.py latency [LAPS]           in real time, with a 128-line LiDAR and a camera
  benchmark.py overload [LAPS]          likewise, with settings that are too slow for it
  benchmark.py memory [LAPS] [SPEED]    an hour, played fast, with a small LiDAR
"""
import sys
from pathlib import Path

import numpy as np

import robot
from graph import Graph


def stamp_of(message):
    return np.frombuffer(message, '<u4', 2, 4) @ [1, 1e-9]


def play(graph, lap, laps, speed):
    """Yields after each lap."""
    graph.offer_tf()
    graph.offer(*{message.topic for message in lap})
    for number in range(laps):
        graph.play([robot.later(message, number * robot.LAP) for message in lap], speed, start=number == 0)
        yield number + 1
    graph.wait_for('`imu` is silent')
    graph.interrupt()
    print(graph.said())


def latency(laps=3):
    lap = robot.drive(robot.LAP, 128, 1024, camera=True)
    with Graph() as graph:
        list(play(graph, lap, laps, 1))
        sent = {stamp[4:12]: time for time, stamp in graph.raw('sent', '/imu')}
        trips = [(time - sent[pose[4:12]]) / 1e6 for time, pose in graph.raw('got', '/plait/odometry') if pose[4:12] in sent]
        print('From the peer to Plait and back, in ms: median {:.2f}, 99th percentile {:.2f}, most {:.2f}, of {} poses'.format(
            *np.quantile(trips, [.5, .99, 1]), len(trips)))


def overload(laps=2):
    lap = robot.drive(robot.LAP, 128, 1024)
    slow = ('lidar.max_points=131072 lidar.target_leaves=0 lidar.leaf_size=0.02 '
            'fusion.reassociate=true fusion.settled_steps=25 fusion.max_iterations=25')
    with Graph('--threads=1', *(f'--set={setting}' for setting in slow.split())) as graph:
        list(play(graph, lap, laps, 1))
        sent = graph.raw('sent', '/imu')
        stamps = [stamp_of(data) for _, data in sent]
        ages = [(time - sent[np.searchsorted(stamps, stamp_of(data)) - 1][0]) / 1e9 for time, data in graph.raw('got', '/plait/scan')]
        print('The age of each tenth frame when it was done, in s:', np.round(ages[::10], 2))


def memory(laps=360, speed=20):
    with Graph(listen=['/plait/map', '/plait/path']) as graph:
        for number in play(graph, robot.drive(robot.LAP, 16, 256), laps, speed):
            if number % 30 == 0:
                resident = Path(f'/proc/{graph.plait.pid}/status').read_text().split('VmRSS:')[1].split()[0]
                print(f'{number * robot.LAP / 60:.0f} minutes: {int(resident) / 1024:.1f} MB', flush=True)


if __name__ == '__main__':
    {'latency': latency, 'overload': overload, 'memory': memory}[sys.argv[1]](*map(int, sys.argv[2:]))
