"""A real Gazebo server, the real sensor node, and a subscriber, for tests."""

import contextlib
import sys
import time

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import PointCloud2

from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.server import Server
from needs import require_gazebo
from radiation_core.processes import Child
from radiation_core.ros.qos import READINGS
from radiation_core.ros.readings import reading_from_message


class Live(contextlib.ExitStack):
    def __init__(self, rclpy, env, folder):
        super().__init__()
        self.env, self.folder = env, folder
        self.listener = rclpy.create_node("listener")
        self.callback(self.listener.destroy_node)
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(self.listener)
        self.children, self.readings, self.statuses = [], {}, []
        self.node = None
        self.listener.create_subscription(
            DiagnosticArray, "/diagnostics", lambda m: self.statuses.extend(m.status), 10
        )

    def start_gazebo(self, world, **options):
        require_gazebo()
        if isinstance(world, str):
            (self.folder / "world.sdf").write_text(world)
            world = self.folder / "world.sdf"
        self.server = self.enter_context(Server(world, self.env, **options))
        self.children.append(self.server)
        self.client = self.enter_context(Client(self.env))
        self.client.wait_for_world(check=self.server.check)

    def stop_gazebo(self):
        self.children.remove(self.server)
        self.server.stop()

    def start_node(self, **parameters):
        """Start the sensor node, with no noise and no transport unless they are asked for."""
        command = [sys.executable, "-m", "gazebo_radiation.ros.node", "--ros-args"]
        for name, value in ({"noise": "false", "transport": "false"} | parameters).items():
            command += ["-p", f"{name}:={value}"]
        self.node = self.enter_context(Child("radiation_sensors", command, self.env))
        self.children.append(self.node)

    def listen(self, topic):
        """Return the list that a topic's readings go to, once the node has its subscriber."""
        readings = self.readings[topic] = []
        self.listener.create_subscription(
            PointCloud2, topic, lambda m: readings.append(reading_from_message(m)), READINGS
        )
        self.until(lambda: self.listener.count_publishers(topic), f"a publisher of {topic}")
        self.spin(0.3)
        return readings

    def until(self, condition, what="a condition", timeout=90):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"no {what}\n{self.node and self.node.output()}"
            for child in self.children:
                child.check()
            self.executor.spin_once(timeout_sec=0.05)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def logged(self, text):
        self.until(lambda: text in self.node.output(), f"{text!r} in the log")

    def step(self, readings, windows=1, steps=10):
        """Run whole windows, and return the last one's reading."""
        wanted = len(readings) + windows
        self.client.step(windows * steps)
        self.until(lambda: len(readings) >= wanted, "a reading", timeout=30)
        return readings[-1]
