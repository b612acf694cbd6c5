"""Gazebo as a `Simulator`, stepped in lock-step and heard through ROS."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from time import monotonic

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Float64

from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.processes import isolated_environment
from radiation_core.reading import ROUGH, Reading
from radiation_core.ros import qos
from radiation_core.ros.node import from_stamp
from radiation_core.ros.readings import reading_from_message
from radiation_core.transforms import from_xyz_rpy
from radiation_layer import LayerSettings
from radiation_missions.robot.briefing import CarriedDetector
from radiation_missions.robot.records import Command, Observation
from radiation_missions.robot.ros.camera import TOPICS, FrameListener
from radiation_missions.robot.ros.messages import (
    command_to_message,
    pose_from_message,
    scan_from_message,
)
from radiation_missions.simulation.carried import on_robot
from radiation_missions.simulation.ros.discovery import await_matches
from radiation_missions.simulation.ros.lockstep import Lockstep, join_ros
from radiation_missions.simulation.ros.processes import PHYSICS_STEP, RunProcesses, start_processes
from radiation_missions.simulation.ros.remote_layer import RemoteLayer
from radiation_missions.simulation.scenario import Scenario

_SAME_TIME = 1e-6  # s
_FIRST = 10.0  # s of wall time, for a sensor's first message
_WARM_UP = 10.0  # s, at most


class GazeboSimulator:
    """Each step sends a command, runs the physics, and waits for the odometry and the readings.

    The robot's odometry must have no drift, for it is also taken as the true track, and must be
    published at the end of every step.
    """

    def __init__(self, lockstep: Lockstep, stack: RunProcesses, scenario: Scenario) -> None:
        self.track = [scenario.start]
        self.truth: list[Reading] = []
        self.began = self.lift = 0.0
        self._lockstep = lockstep
        self._client = stack.client
        self._step = scenario.step
        self._scenario, first = scenario, scenario.detectors[0]
        self._readings: list[tuple[str, Reading]] = []
        self._truth_topic = f"{first.name}/truth"
        self._periods = {each.name: each.period for each in scenario.detectors}
        self._periods[self._truth_topic] = first.period
        self._heard = dict.fromkeys(self._periods, 0.0)
        self._odometry, self._awaited = Odometry(), set[str]()
        self._passed_on: Twist | None = None
        self._lidar, self._scan = scenario.lidar if scenario.is_rendered else None, LaserScan()

        node = lockstep.node
        self._velocity = node.create_publisher(Twist, "cmd_vel", 10)
        self._lift = node.create_publisher(Float64, "cmd_lift", 10)
        node.create_subscription(Twist, "cmd_vel_out", self._on_passed_on, 10)
        node.create_subscription(Odometry, "odom", self._on_odometry, 100)
        node.create_subscription(LaserScan, "scan", self._on_scan, 10)
        self._camera, self._frames, topics = scenario.camera, None, ["odom", "scan"]
        if scenario.camera:
            self._frames = FrameListener(node)
            topics += TOPICS
        for each in scenario.detectors:
            take = functools.partial(self._on_reading, each)
            node.create_subscription(PointCloud2, each.name, take, qos.READINGS)
        node.create_subscription(PointCloud2, self._truth_topic, self._on_truth, qos.READINGS)
        lockstep.wait(
            f"radiation_sensors to find the detector on {first.name}",
            lambda: all(map(node.count_publishers, self._periods)),
        )
        await_matches(lockstep, stack.nodes, [*self._periods, *topics])
        lockstep.wait("radiation_bridge to find the robot", self._bridge_answers)
        self._steps = 0
        if self._lidar:
            self._warm_up()

    def _warm_up(self) -> None:
        """Stand still until the lidar works. Gazebo stalls as it starts to render, for so long
        that the sensor node flags its readings. The run begins after those.
        """
        for _ in range(round(_WARM_UP / self._step)):
            observation = self.step(Command())
            if observation.scan and len(self.truth) > 1 and not self.truth[-1].flags & ~ROUGH:
                break
        del self.track[1:], self.truth[:]
        self.began = self._steps * self._step

    def step(self, command: Command) -> Observation:
        self._steps += 1
        time, wait = self._steps * self._step, self._lockstep.wait
        told = len(self._readings)
        if reach := self._scenario.lift:
            self._lift.publish(Float64(data=float(min(max(self.lift, 0), reach))))
        self._send(command)
        self._client.step(round(self._step / PHYSICS_STEP))
        self._await(
            f"odometry at {time:g} s from radiation_bridge",
            lambda: from_stamp(self._odometry.header.stamp),
        )
        due = {
            t: math.floor((time + _SAME_TIME) / each) * each for t, each in self._periods.items()
        }
        wait(
            f"the reading at {max(due.values()):g} s from radiation_sensors",
            lambda: all(self._heard[topic] > at - _SAME_TIME for topic, at in due.items()),
        )
        is_heard = from_stamp(self._odometry.header.stamp) > 0
        self.track.append(
            pose_from_message(self._odometry.pose.pose) if is_heard else self.track[0]
        )
        scan, look = None if self._lidar else self._scenario.scan(time, self.track[-1]), None
        if self._lidar and self._lidar.is_due(time):
            what = f"the scan at {time:g} s. Gazebo's lidar needs an EGL driver, such as Mesa's"
            if self._await(what, lambda: from_stamp(self._scan.header.stamp)):
                scan = scan_from_message(self._scan)
        if (frames := self._frames) and self._camera and self._camera.is_due(time):
            look = (
                frames.take(from_xyz_rpy(*self._camera.place))
                if self._await(f"the picture at {time:g} s", lambda: frames.time)
                else None
            )
        new = sorted(self._readings[told:], key=lambda named: (named[1].time, named[0]))
        names, readings = tuple(zip(*new, strict=True)) or ((), ())
        return Observation(time, self.track[-1], readings, scan, look, names)

    def _await(self, what: str, stamp: Callable[[], float]) -> bool:
        """Wait for a sensor's message of this step, and return whether it came.

        Gazebo opens a sensor's topic as it first publishes, and tells no one who listens. So the
        first message may be lost, while the robot is still at its start. That is let pass once.
        """
        time, sensor = self._steps * self._step, what.partition(" at ")[0]
        may_be_lost = sensor not in self._awaited
        self._awaited.add(sensor)
        deadline = monotonic() + _FIRST if may_be_lost else math.inf
        self._lockstep.wait(what, lambda: stamp() > time - _SAME_TIME or monotonic() > deadline)
        return stamp() > time - _SAME_TIME

    def _send(self, command: Command) -> None:
        message = command_to_message(command)
        if message != self._passed_on:  # Gazebo's drive holds the last command.
            self._velocity.publish(message)
            self._lockstep.wait(
                "radiation_bridge to pass on a command", lambda: self._passed_on == message
            )

    def _bridge_answers(self) -> bool:
        if self._passed_on is None:
            self._velocity.publish(Twist())
        return self._passed_on is not None

    def _on_passed_on(self, message: Twist) -> None:
        self._passed_on = message

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message

    def _on_scan(self, message: LaserScan) -> None:
        self._scan = message

    def _on_reading(self, detector: CarriedDetector, message: PointCloud2) -> None:
        reading = on_robot(reading_from_message(message), detector, self._scenario.lift > 0)
        self._readings.append((detector.name, reading))
        self._heard[detector.name] = reading.time

    def _on_truth(self, message: PointCloud2) -> None:
        self.truth.append(reading_from_message(message))
        self._heard[self._truth_topic] = self.truth[-1].time


@contextlib.contextmanager
def on_gazebo(
    scenario: Scenario, settings: LayerSettings | None, seed: int
) -> Iterator[tuple[GazeboSimulator, RemoteLayer | None]]:
    """Start Gazebo and the nodes, apart from all others, for one run. A layer needs `settings`."""
    if scenario.transport:  # Here it has a progress bar, and no node's patience runs out.
        Sampler(scenario.scene(), transport=LIVE).rehearse()
    env = isolated_environment()
    with (
        start_processes(scenario, settings, seed, env) as stack,
        join_ros(env, stack.check) as lockstep,
    ):
        layer = None
        if settings:
            layer = RemoteLayer(lockstep, scenario.grid, scenario.given_map, settings.frame)
        yield GazeboSimulator(lockstep, stack, scenario), layer
