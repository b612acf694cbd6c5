"""A colour and depth camera's topics, as frames."""

import math
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, Image

from radiation_core.errors import InputError, Place
from radiation_core.ros.node import from_stamp
from radiation_core.ros.qos import best_reliability
from radiation_core.transforms import Floats
from radiation_missions.robot.camera import CameraFrame

TOPICS = ("camera/image", "camera/depth_image", "camera/camera_info")
_COLOURS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
}
_DEPTHS = {"32FC1": ("f4", 1.0), "16UC1": ("u2", 0.001)}
_FROM_OPTICAL = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


class FrameListener:
    """Keeps the latest pair. The depth must be registered to the colour, and both be rectified."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._latest: dict[str, Image | CameraInfo] = {}
        self._subscriptions: dict[str, Subscription] = {}
        self._match_publishers()
        node.create_timer(1.0, self._match_publishers)

    @property
    def time(self) -> float:
        """The stamp of the older of the two images."""
        if len(self._latest) < len(TOPICS):
            return -math.inf
        return min(from_stamp(self._latest[topic].header.stamp) for topic in TOPICS[:2])

    @property
    def frame(self) -> str:
        """The frame that the colour image names."""
        return self._latest[TOPICS[0]].header.frame_id

    def take(self, mount: Floats) -> Callable[[], CameraFrame]:
        """Return a function that decodes the present pair, for a camera with that `mount`."""
        time, (colour, depth, optics) = self.time, (self._latest[topic] for topic in TOPICS)
        return lambda: _frame(time, colour, depth, optics, mount)

    def _match_publishers(self) -> None:
        node = self._node
        for topic, kind in zip(TOPICS, (Image, Image, CameraInfo), strict=True):
            offers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
            profile = QoSProfile(depth=2, reliability=best_reliability(offers))
            if old := self._subscriptions.get(topic):
                if old.qos_profile.reliability == profile.reliability:
                    continue
                node.destroy_subscription(old)
            keep = self._keeper(topic)
            self._subscriptions[topic] = node.create_subscription(kind, topic, keep, profile)

    def _keeper(self, topic: str) -> Callable[[Image | CameraInfo], None]:
        return lambda message: self._latest.update({topic: message})


def looking_along_x(mount: Floats) -> Floats:
    """Return an upright camera's pose with x ahead, given that or its optical frame's (REP 103).

    Drivers name the optical frame in their images, and Gazebo often the other.
    """
    is_optical = -mount[2, 1] > mount[2, 2]
    return mount @ _FROM_OPTICAL if is_optical else mount


def _frame(
    time: float, colour: Image, depth: Image, optics: CameraInfo, mount: Floats
) -> CameraFrame:
    for topic, image, known in ((TOPICS[0], colour, _COLOURS), (TOPICS[1], depth, _DEPTHS)):
        if image.encoding not in known:
            cause = f"its encoding is {image.encoding!r}, and not one of {', '.join(known)}"
            raise InputError(Place(f"topic {topic}"), cause)
        if (image.width, image.height) != (optics.width, optics.height) or not optics.k[0] > 0:
            cause = f"its size is not that of {TOPICS[2]}, or that has no focal length"
            raise InputError(Place(f"topic {topic}"), cause)
    channels, order = _COLOURS[colour.encoding]
    rgb = _rows(colour, "u1", channels).reshape(colour.height, colour.width, channels)[..., order]
    kind, metres = _DEPTHS[depth.encoding]
    depths = _rows(depth, "<>"[depth.is_bigendian] + kind, 1).astype(np.float32) * metres
    fx, _, cx, _, fy, cy = map(float, optics.k[:6])
    return CameraFrame(time, np.ascontiguousarray(rgb), depths, (fx, fy), (cx, cy), mount)


def _rows(image: Image, kind: str, channels: int) -> np.ndarray:
    return np.frombuffer(image.data, kind).reshape(image.height, -1)[:, : image.width * channels]
