"""`radiation_sensors`: follows a running world, and publishes each detector's readings."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from gazebo_radiation.description.tags.yaml_config import read_config
from gazebo_radiation.gazebo.mirror import Mirror
from gazebo_radiation.gazebo.modules import missing
from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.ros.dosimeters import DosimeterPublishers
from gazebo_radiation.ros.pose_feed import PoseFeed
from gazebo_radiation.ros.publishers import DetectorPublishers
from gazebo_radiation.ros.status import RosLog, Status
from gazebo_radiation.ros.strengths import StrengthParameter
from gazebo_radiation.scene.scene import Scene, load_scene
from gazebo_radiation.scene.updates import SceneUpdates, Tick
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import InputError, Place, RunError
from radiation_core.reading import Flag
from radiation_core.ros.node import spin, to_stamp
from radiation_core.ros.parameters import declare_settings
from radiation_core.settings import NOT_NEGATIVE, Settings, setting

_REPORT_PERIOD = 0.5  # s of wall time


@dataclass(frozen=True)
class SensorNodeSettings(Settings):
    world: str = setting("", "The Gazebo world's name. Empty: the one that runs.")
    config: str = setting("", "A YAML file of sources, materials and detectors.")
    seed: int = setting(0, "Seed of the counting noise.", NOT_NEGATIVE)
    noise: bool = setting(True, "False gives expected values from every detector.")
    transport: bool = setting(True, "False uses build-up factors in place of transported scatter.")
    wait_for_scatter: bool = setting(
        False, "Hold readings back while scatter is computed, so that a stepped run repeats."
    )
    frame_prefix: str = setting("", "Put before each reading's frame.")
    world_frame: str = setting("world", "The frame of the truth and the markers.")
    publish_clock: bool = setting(False, "Publish /clock, if nothing else does.")
    world_file: str = setting("", "A world to use with poses from ROS, not Gazebo.")
    robots: Sequence[str] = setting(("",), "With world_file: robots to add, as [NAME=]FILE.")
    odometry: Sequence[str] = setting(("odom",), "With world_file: the odometry topics.")
    strengths: Sequence[str] = setting(
        ("",),
        "Factors on sources' strengths, as NAME=FACTOR. It can be changed while the node runs.",
        is_changeable=True,
    )


class SensorNode(Node):
    """Publish the readings of every detector in a world.

    One worker thread owns the scene and publishes. The executor only watches over it.
    """

    def __init__(self) -> None:
        super().__init__("radiation_sensors")
        given = declare_settings(self, SensorNodeSettings)
        frame, prefix = given.world_frame, given.frame_prefix
        self._feed: SceneUpdates
        if given.world_file:
            scene = _scene_from_files(given.world_file, given.config, given.robots)
            self._feed = PoseFeed(self, scene, frame, prefix, given.odometry)
        elif any(given.robots):
            raise InputError(Place("parameter robots"), "it needs world_file. Gazebo has its own.")
        elif reason := missing():
            raise RunError(f"{reason} For another simulator, set the parameter world_file.")
        else:
            scene = Scene(read_config(given.config or None))
            self._feed = Mirror(scene, given.world)
        self._sampler = Sampler(
            scene, given.seed, given.noise, frame, LIVE if given.transport else None
        )
        scene.scatter.waits = given.wait_for_scatter
        declared = given.declared()["strengths"]
        self._strengths = StrengthParameter(self, declared, given.strengths)
        self._dosimeters = DosimeterPublishers(self)
        self._detectors = DetectorPublishers(self, prefix, self._dosimeters)
        self._status = Status(self, self._feed, frame)
        self._clock_out = (
            self.create_publisher(Clock, "/clock", 10) if given.publish_clock else None
        )
        self._log = RosLog(self)
        logging.getLogger("gazebo_radiation").addHandler(self._log)
        self._version, self._time, self._flags = -1, 0.0, Flag.NONE
        self._failure: BaseException | None = None
        self._failed = self.create_guard_condition(self._raise_failure)
        self._stop = threading.Event()
        self._worker = threading.Thread(target=self._work, name="sensors", daemon=True)
        self._worker.start()

    def destroy_node(self) -> None:
        self._stop.set()
        self._worker.join(2.0)
        self._feed.scene.scatter.close()
        self._feed.close()
        logging.getLogger("gazebo_radiation").removeHandler(self._log)
        super().destroy_node()

    def _raise_failure(self) -> None:
        if self._failure is not None:
            raise self._failure

    def _work(self) -> None:
        try:
            self._sampler.warm_up()
            reported = 0.0
            while not self._stop.is_set():
                if (tick := self._feed.next_tick(0.1)) is not None:
                    self._take(tick)
                if time.monotonic() - reported > _REPORT_PERIOD:
                    self._strengths.apply(self._feed.scene)
                    statuses, errors = self._dosimeters.statuses(), self._strengths.errors
                    self._status.report(self._time, self._flags, statuses, errors)
                    self._detectors.sweep()
                    reported, self._flags = time.monotonic(), Flag.NONE
        except Exception as error:
            if not self._stop.is_set():
                self._failure = error
                self._failed.trigger()

    def _take(self, tick: Tick) -> None:
        scene = self._feed.scene
        if tick.restarted:
            self._sampler.restart()
        if tick.time < self._time:
            self._detectors.restart()
        self._strengths.apply(scene)
        self._sampler.spectra_for = self._detectors.wanted_spectra()
        samples = self._sampler.advance(tick.time, tick.flags)
        if scene.version != self._version:
            self._version = scene.version
            self._status.scene_changed()
            self._sampler.rehearse()  # before the topics appear, which is the cue to start a run
            self._detectors.update(scene.detectors)
        self._time = tick.time
        if self._clock_out is not None:
            self._clock_out.publish(Clock(clock=to_stamp(tick.time)))
        for sample in samples:
            self._flags |= sample.reading.flags
            self._detectors.publish(sample)


def _scene_from_files(world: str, config: str, robots: Sequence[str]) -> Scene:
    scene = load_scene(world, config or None)
    for robot in filter(None, robots):
        name, _, path = robot.rpartition("=")
        scene.spawn(path, name or None)
    return scene


def main() -> None:
    spin(SensorNode)


if __name__ == "__main__":
    main()
