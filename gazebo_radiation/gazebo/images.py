"""A robot's colour and depth camera in Gazebo."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gazebo_radiation.gazebo.topics import Subscriber, header_value, seconds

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


class CameraFeed(Subscriber):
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
        super().__init__()
        self._on_picture = on_picture
        for name in ("image", "depth_image"):
            self.subscribe(f"/model/{model}/camera/{name}", "image.Image", self._on_image)
        self.subscribe(
            f"/model/{model}/camera/camera_info",
            "camera_info.CameraInfo",
            lambda m: on_optics(seconds(m.header.stamp), m.width, m.height, list(m.intrinsics.k)),
        )

    def _on_image(self, image: Any) -> None:
        kinds = image.DESCRIPTOR.fields_by_name["pixel_format_type"].enum_type.values_by_number
        if encoding := _ENCODINGS.get(kinds[image.pixel_format_type].name):
            time, frame = seconds(image.header.stamp), header_value(image.header, "frame_id")
            size = image.width, image.height, image.step
            self._on_picture(RawImage(time, frame, *size, encoding, image.data))
