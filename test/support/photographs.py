"""Pictures of a world, rendered by Gazebo with no screen."""

import contextlib
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.server import Server
from gazebo_radiation.gazebo.topics import Subscriber
from radiation_core.errors import RunError

_NAME = "gzrad_cameras"
_LOADING = 180.0  # s, for a large world


class Shot(NamedTuple):
    """A camera at `eye` that looks at `target`. Its view is `angle` rad wide, from 0.1."""

    eye: Sequence[float]
    target: Sequence[float]
    size: tuple[int, int] = (640, 480)
    angle: float = 1.0


def photograph(
    world: Path, shots: Sequence[Shot], timeout: float = 180.0
) -> list[NDArray[np.uint8]]:
    """Start a Gazebo on a world, and return an RGB image (rows, columns, 3) for each shot.

    Gazebo runs in this process's partition: put `isolated_environment()` into `os.environ` first.
    The world must not load the Sensors system itself.
    """
    frames: list[list[bytes]] = [[] for _ in shots]
    topics = [f"/{_NAME}/{index}" for index in range(len(shots))]
    with Server(world, rendering=True) as server, Client() as client:
        client.wait_for_world(_LOADING, server.check)
        client.spawn(_cameras(shots, topics), _NAME)
        client.play()
        with contextlib.closing(Subscriber()) as subscriber:
            for topic, received in zip(topics, frames, strict=True):
                subscriber.subscribe_raw(topic, "image.Image", received.append)
            deadline = time.monotonic() + timeout
            while min(map(len, frames), default=2) < 2:  # The first may lack textures.
                server.check()
                if time.monotonic() > deadline:
                    cause = f"Gazebo rendered no picture within {timeout:g} s"
                    raise RunError(cause + server.output_tail())
                time.sleep(0.05)
    pictures = [message("image.Image").FromString(received[1]) for received in frames]
    return [np.frombuffer(p.data, np.uint8).reshape(p.height, p.width, 3) for p in pictures]


def _cameras(shots: Sequence[Shot], topics: Sequence[str]) -> str:
    sensors = []
    for index, (eye, target, (width, height), angle) in enumerate(shots):
        x, y, z = np.subtract(target, eye)
        pose = " ".join(map(str, [*eye, 0, math.atan2(-z, math.hypot(x, y)), math.atan2(y, x)]))
        sensors.append(
            f'<sensor name="shot{index}" type="camera"><pose>{pose}</pose>'
            f"<topic>{topics[index]}</topic><update_rate>2</update_rate><camera>"
            f"<horizontal_fov>{angle}</horizontal_fov><clip><near>0.05</near><far>5000</far></clip>"
            f"<image><width>{width}</width><height>{height}</height></image></camera></sensor>"
        )
    return (
        f'<sdf version="1.9"><model name="{_NAME}"><static>true</static>'
        f'<link name="rig">{"".join(sensors)}</link>'
        '<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">'
        "<render_engine>ogre2</render_engine></plugin></model></sdf>"
    )
