"""What keeps a scene up to date with a running simulator."""

from typing import NamedTuple, Protocol

from gazebo_radiation.scene.scene import Scene
from radiation_core.reading import Flag


class Tick(NamedTuple):
    """The scene now shows this time, in s. After a restart, the time before it does not count."""

    time: float
    flags: Flag = Flag.NONE
    restarted: bool = False


class SceneUpdates(Protocol):
    scene: Scene

    def next_tick(self, timeout: float) -> Tick | None:
        """Wait for news, apply it to the scene, and say what time it is there."""

    def waiting_for(self) -> str:
        """Say why there are no readings, or nothing."""

    def errors(self) -> list[str]:
        """Say what is left out of the scene."""

    def close(self) -> None: ...
