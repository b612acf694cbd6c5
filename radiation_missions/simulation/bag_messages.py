"""ROS 2's standard messages, built and written to an MCAP bag with no ROS installed."""

import contextlib
import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiation_core.files import staging
from radiation_core.grid import Grid
from radiation_core.imports import needs_extra
from radiation_core.reading import Reading
from radiation_core.reading_points import point_bytes, point_fields
from radiation_core.transforms import Floats
from radiation_missions.robot.records import BASE_FRAME, Command, Pose2D, Scan

_FRAME = "map"
_FLOAT32 = 7


def require_bags() -> None:
    with needs_extra("bags", "recording a bag"):
        from rosbags.rosbag2 import StoragePlugin  # noqa: F401


@contextlib.contextmanager
def new_bag(path: Path) -> Iterator["BagWriter"]:
    """Write a bag's folder, which appears only when it is whole, in place of any earlier one."""
    require_bags()
    from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

    with staging(path) as staged:
        writer = Writer(staged.new / "run", version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            yield BagWriter(writer)
        shutil.rmtree(path, ignore_errors=True)
        writer.path.rename(path)


class BagWriter:
    """Each method writes one message, which is stamped and recorded at `time`, in s."""

    def __init__(self, writer: Any) -> None:
        from rosbags.typesys import Stores, get_typestore

        self.time = 0.0
        self._writer, self._types = writer, get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[str, Any] = {}

    def text(self, topic: str, text: str) -> None:
        self._write(topic, self._new("std_msgs/String", text), is_latched=True)

    def reading(self, topic: str, reading: Reading) -> None:
        header = self._header(reading.frame, reading.time)
        self._cloud(topic, header, point_fields(reading.unit), 1, point_bytes(reading))

    def columns(self, topic: str, columns: Mapping[str, Floats]) -> None:
        points = np.column_stack(list(columns.values())).astype("<f4")
        fields = [(name, 4 * index, _FLOAT32) for index, name in enumerate(columns)]
        self._cloud(topic, self._header(), fields, len(points), points.tobytes())

    def grid(self, topic: str, grid: Grid, values: NDArray[np.int8]) -> None:
        header, (rows, columns) = self._header(), grid.shape
        layout = header.stamp, grid.resolution, columns, rows, self._pose(Pose2D(*grid.origin))
        info = self._new("nav_msgs/MapMetaData", *layout)
        message = self._new("nav_msgs/OccupancyGrid", header, info, values.ravel())
        self._write(topic, message, is_latched=True)

    def pose(self, pose: Pose2D) -> None:
        """Write the robot's pose as odometry, with no velocity, and as a transform."""
        own, unknown = self._pose(pose), np.zeros(36)
        placed = self._new("geometry_msgs/PoseWithCovariance", own, unknown)
        moving = self._new("geometry_msgs/TwistWithCovariance", self._twist(Command()), unknown)
        parts = self._header(), BASE_FRAME
        self._write("/odom", self._new("nav_msgs/Odometry", *parts, placed, moving))
        move = self._new("geometry_msgs/Transform", self._vector(pose.x, pose.y), own.orientation)
        joint = self._new("geometry_msgs/TransformStamped", *parts, move)
        self._write("/tf", self._new("tf2_msgs/TFMessage", [joint]))

    def command(self, command: Command) -> None:
        self._write("/cmd_vel", self._twist(command))

    def path(self, points: Floats) -> None:
        header = self._header()
        poses = [
            self._new("geometry_msgs/PoseStamped", header, self._pose(Pose2D(x, y)))
            for x, y in points.tolist()
        ]
        self._write("/plan", self._new("nav_msgs/Path", header, poses))

    def scan(self, scan: Scan) -> None:
        first, last = scan.bearings[[0, -1]].tolist()
        angles = first, last, (last - first) / (len(scan.bearings) - 1)
        ranges = 0.0, scan.reach, scan.ranges.astype(np.float32), np.empty(0, np.float32)
        header = self._header(BASE_FRAME)
        self._write("/scan", self._new("sensor_msgs/LaserScan", header, *angles, 0.0, 0.0, *ranges))

    def _cloud(
        self, topic: str, header: Any, fields: Sequence[tuple[str, int, int]], n: int, data: bytes
    ) -> None:
        described = [self._new("sensor_msgs/PointField", *field, 1) for field in fields]
        body = False, len(data) // max(n, 1), len(data), np.frombuffer(data, np.uint8), True
        self._write(topic, self._new("sensor_msgs/PointCloud2", header, 1, n, described, *body))

    def _pose(self, pose: Pose2D) -> Any:
        turn = 0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
        place = self._new("geometry_msgs/Point", pose.x, pose.y, 0.0)
        return self._new("geometry_msgs/Pose", place, self._new("geometry_msgs/Quaternion", *turn))

    def _twist(self, command: Command) -> Any:
        parts = self._vector(command.speed), self._vector(z=command.turn)
        return self._new("geometry_msgs/Twist", *parts)

    def _vector(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Any:
        return self._new("geometry_msgs/Vector3", x, y, z)

    def _header(self, frame: str = _FRAME, time: float | None = None) -> Any:
        parts = divmod(round((self.time if time is None else time) * 1e9), 10**9)
        return self._new("std_msgs/Header", self._new("builtin_interfaces/Time", *parts), frame)

    def _new(self, name: str, *fields: Any) -> Any:
        return self._types.types[name.replace("/", "/msg/")](*fields)

    def _write(self, topic: str, message: Any, is_latched: bool = False) -> None:
        topic, kind = "/" + topic.lstrip("/"), message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._types, offered_qos_profiles=[_offer(is_latched)]
            )
        data = self._types.serialize_cdr(message, kind)
        self._writer.write(self._connections[topic], round(self.time * 1e9), data)


def _offer(is_latched: bool) -> Any:
    """Return the quality of service with which `ros2 bag play` publishes a topic."""
    from rosbags import interfaces as ros

    never = ros.QosTime(9223372036, 854775807)
    kept = ros.QosDurability.TRANSIENT_LOCAL if is_latched else ros.QosDurability.VOLATILE
    queue = ros.QosHistory.KEEP_LAST, 1 if is_latched else 100, ros.QosReliability.RELIABLE, kept
    return ros.Qos(*queue, never, never, ros.QosLiveliness.AUTOMATIC, never, False)
