"""A robot's colour and depth camera in Gazebo."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gazebo_radiation.gazebo.drive import seconds
from gazebo_radiation.gazebo.modules import message, transport

_ENCODINGS = {"RGB_INT8": "rgb8", "R_FLOAT32": "32FC1"}


class RawImage(NamedTuple):
    """Rows of `step` bytes. The `encoding` is named as in ROS."""

    time: float
    frame: str
    width: int
    height: int
    step: int
    encoding: str
    data: bytes


class CameraFeed:
    """Hears an `rgbd_camera` on /model/NAME/camera, on Gazebo's threads, until `close`.

    Args:
        on_optics: Takes the time, the width, the height and the intrinsic matrix by rows.
    """

    def __init__(
        self,
        model: str,
        on_picture: Callable[[RawImage], None],
        on_optics: Callable[[float, int, int, list[float]], None],
    ) -> None:
        self._node, self._on_picture = transport().Node(), on_picture
        names = ("image", "depth_image", "camera_info")
        self._topics = [f"/model/{model}/camera/{name}" for name in names]
        for topic in self._topics[:2]:
            self._node.subscribe(message("image.Image"), topic, self._on_image)
        self._node.subscribe(
            message("camera_info.CameraInfo"),
            self._topics[2],
            lambda m: on_optics(seconds(m.header.stamp), m.width, m.height, list(m.intrinsics.k)),
        )

    def close(self) -> None:
        for topic in self._topics:
            self._node.unsubscribe(topic)

    def _on_image(self, image: Any) -> None:
        kinds = image.DESCRIPTOR.fields_by_name["pixel_format_type"].enum_type.values_by_number
        if encoding := _ENCODINGS.get(kinds[image.pixel_format_type].name):
            frame = {entry.key: "".join(entry.value) for entry in image.header.data}.get("frame_id")
            size = image.width, image.height, image.step
            self._on_picture(
                RawImage(seconds(image.header.stamp), frame or "", *size, encoding, image.data)
            )
