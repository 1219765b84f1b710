"""Plait and the peer, side by side on a loopback that nothing else shares."""
import os
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from robot import STORE, TYPES, static_tf

OUTPUTS = {
    '/plait/odometry': 'nav_msgs/msg/Odometry',
    '/tf': 'tf2_msgs/msg/TFMessage',
    '/plait/scan': 'sensor_msgs/msg/PointCloud2',
    '/plait/path': 'nav_msgs/msg/Path',
    '/plait/map': 'sensor_msgs/msg/PointCloud2',
    '/diagnostics': 'diagnostic_msgs/msg/DiagnosticArray',
}
if [name for _, name in socket.if_nameindex()] != ['lo']:
    raise SystemExit('This speaks DDS, so it needs a network namespace of its own: run it through tests/ci/live')
PLAIT, PEER = os.environ['PLAIT'], os.environ['PEER']
# Another program that takes the place of `plait live`, such as the ROS 2 node.
LIVE = shlex.split(os.environ['LIVE']) if 'LIVE' in os.environ else [PLAIT, 'live']
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith(('ROS_', 'RMW_', 'CYCLONE', 'FAST'))}


def dds_type(name):
    return name.replace('/msg/', '::msg::dds_::') + '_'


class Graph:
    def __init__(self, *arguments, listen=OUTPUTS, **variables):
        self.folder = tempfile.TemporaryDirectory()
        self.log, events = Path(self.folder.name, 'log'), Path(self.folder.name, 'events')
        with self.log.open('w') as log, events.open('w') as written:
            self.plait = subprocess.Popen([*LIVE, *map(str, arguments)], stdout=log, stderr=log, env=ENVIRONMENT | variables)
            self.peer = subprocess.Popen([PEER, variables.get('ROS_DOMAIN_ID', '0')], stdin=subprocess.PIPE,
                                         stdout=written, env=ENVIRONMENT)
        self.file, self.events = events.open('rb'), defaultdict(list)
        for topic in listen:
            self.command(f'reader rt{topic} {dds_type(OUTPUTS[topic])}\nawait rt{topic}')

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        for process in self.plait, self.peer:
            process.kill()
            process.communicate()
        if kind:
            print(self.said())
        self.file.close()
        self.folder.cleanup()

    def command(self, line, data=b''):
        self.peer.stdin.write(line.encode() + b'\n' + data)
        self.peer.stdin.flush()

    def offer(self, *topics, qos='reliable', matched=True):
        for topic in topics:
            self.command(f'writer rt{topic} {dds_type(TYPES[topic])} {qos}')
        for topic in topics if matched else ():
            self.command(f'await rt{topic}')

    def offer_tf(self, message=static_tf()):
        self.offer('/tf_static', qos='reliable latched', matched=False)
        self.play([message])

    def play(self, messages, speed=1, start=True):
        """Each at its time. With `start`, the first one's is now."""
        if start:
            self.command('start')
            self.origin = messages[0].time
        for message in messages:
            self.command(f'send rt{message.topic} {(message.time - self.origin) / speed} {len(message.data)}', message.data)

    def raw(self, kind, topic):
        """The times and bytes of those events so far."""
        while True:
            place, line = self.file.tell(), self.file.readline()
            event = line.decode().split()
            data = self.file.read(int(event[3])) if line.endswith(b'\n') else None
            if data is None or len(data) < int(event[3]):
                self.file.seek(place)
                return self.events[kind, 'rt' + topic]
            self.events[event[0], event[1]].append((int(event[2]), data))

    def got(self, topic):
        return [STORE.deserialize_cdr(data, OUTPUTS[topic]) for _, data in self.raw('got', topic)]

    def statuses(self, name):
        return [status for message in self.got('/diagnostics') for status in message.status if status.name == 'plait: ' + name]

    def said(self):
        return self.log.read_text()

    def wait_for(self, condition):
        """A function, or words that Plait must say."""
        holds = (lambda: condition in self.said()) if isinstance(condition, str) else condition
        deadline = time.monotonic() + 40
        while not holds():
            assert time.monotonic() < deadline and self.peer.poll() is None, f'it never came to: {condition}'
            assert self.plait.poll() is None or holds(), 'Plait has ended'
            time.sleep(.1)

    def interrupt(self):
        self.plait.send_signal(signal.SIGINT)
        return self.plait.wait(60)
