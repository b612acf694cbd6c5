"""A robot's lidar, camera and detector, placed by its TF tree, as a mission's observations."""

import dataclasses
import math

import numpy as np
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from radiation_core.pose_history import MissingPoseError
from radiation_core.reading import Reading
from radiation_core.ros.node import from_stamp
from radiation_core.transforms import Floats, from_xyz_rpy, invert
from radiation_layer.ros.reading_subscriber import ReadingSubscriber
from radiation_layer.survey.placement import Placement
from radiation_layer.survey.topics import DetectorTopic
from radiation_missions.robot.records import Observation, Pose2D, Scan
from radiation_missions.robot.ros.camera import FrameListener, looking_along_x
from radiation_missions.robot.ros.messages import scan_from_message
from radiation_missions.simulation.scenario import Camera

_FRESH = 2.5  # s. With no scan or picture for longer, there is no observation.
_PATIENCE = 2.5  # s, for /tf_static to tell where a sensor is


class Observer:
    """Listens on `scan`, `camera/*` and the detector's topic.

    Args:
        frame: The frame of the observations' poses.
        robot: The frame that is driven.
        camera: The camera's `mount`, or None to take it from TF.
        has_lift: Whether a camera that TF does not place rises as the detector does.

    Attributes:
        placement: The caller gives it the poses.
    """

    def __init__(
        self,
        node: Node,
        frame: str,
        robot: str,
        topic: DetectorTopic,
        camera: Floats | None,
        has_lift: bool = False,
    ) -> None:
        self.placement = Placement(robot, "cps", self._warn)
        self._logger = node.get_logger()
        self._frame, self._robot, self._camera_mount = frame, robot, camera
        self._camera = FrameListener(node)
        self._readings: list[Reading] = []
        self._scan: LaserScan | None = None
        self._scanned = self._looked = -math.inf
        self._began = self._lowest = math.inf
        self._has_lift, self._rise = has_lift, 0.0
        self._assumed: set[str] = set()
        ReadingSubscriber(node, topic, self.placement, self._take_placed)
        node.create_subscription(LaserScan, "scan", self._on_scan, qos_profile_sensor_data)

    def observe(self, time: float) -> Observation:
        """Return the robot's pose at `time`, and what it has sensed since the last call.

        Raises:
            MissingPoseError: A sensor is silent, or something cannot be placed.
        """
        scanned = from_stamp(self._scan.header.stamp) if self._scan else -math.inf
        if self._scan is None or time - min(scanned, self._camera.time) > _FRESH:
            silent = "scan" if time - scanned > _FRESH else "camera/*"
            raise MissingPoseError(f"nothing new on {silent}")
        pose, look = self._pose_at(time), None
        lidar, camera = self._mounts(self._scan.header.frame_id, time)
        scan: Scan | None = None
        if self._scanned < scanned <= time:
            # A scan is a little older than the pose, and the robot has moved since.
            since = invert(pose.matrix()) @ self._pose_at(scanned).matrix()
            scan, self._scanned = scan_from_message(self._scan, since @ lidar), scanned
        if self._camera.time != self._looked:
            look, self._looked = self._camera.take(camera), self._camera.time
        self._take_placed()
        readings, self._readings = tuple(self._readings), []
        return Observation(time, pose, readings, scan, look)

    def _pose_at(self, time: float) -> Pose2D:
        return Pose2D.from_matrix(
            self.placement.poses.pose(self._robot, self._frame, time, hold=True)
        )

    def _on_robot(self, frame: str, time: float) -> Floats:
        return self.placement.poses.pose(frame.lstrip("/"), self._robot, time, hold=True)

    def _mounts(self, lidar_frame: str, time: float) -> tuple[Floats, Floats]:
        self._began = min(self._began, time)
        lidar = self._mount(lidar_frame, time, np.eye(4), "the lidar is at the robot's centre")
        risen = from_xyz_rpy(z=self._rise)
        if self._camera_mount is not None:
            return lidar, risen @ self._camera_mount
        assumed = f"the camera is at {Camera.place}. Set camera_pose if it is not"
        camera = self._mount(self._camera.frame, time, risen @ from_xyz_rpy(*Camera.place), assumed)
        return lidar, looking_along_x(camera)

    def _mount(self, frame: str, time: float, default: Floats, assumption: str) -> Floats:
        try:
            return self._on_robot(frame, time)
        except MissingPoseError as error:
            if time - self._began < _PATIENCE:
                raise
            if assumption not in self._assumed:
                self._assumed.add(assumption)
                self._logger.warning(f"{error}, so it is assumed that {assumption}")
            return default

    def _on_scan(self, message: LaserScan) -> None:
        self._scan = message

    def _take_placed(self) -> None:
        for m in self.placement.ready():
            placed = dataclasses.replace(m.reading, position=(m.x, m.y, m.z), axis=m.axis)
            self._readings = [*self._readings[-200:], placed]
            self._lowest = min(self._lowest, m.z)
            self._rise = (m.z - self._lowest) * self._has_lift

    def _warn(self, kind: str, cause: str) -> None:
        self._logger.warning(f"reading {kind}: {cause}", throttle_duration_sec=5.0)
