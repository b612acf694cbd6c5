"""Starting a Gazebo server with no window."""

import os
from collections.abc import Mapping
from pathlib import Path

from radiation_core.processes import Child


class Server(Child):
    """A Gazebo server on a world file, paused at time zero.

    Args:
        env: From `isolated_environment()`, to keep this server apart from all others.
        rendering: Whether cameras and lidars work. They need Mesa's EGL, or a GPU's.
    """

    def __init__(
        self,
        world: Path,
        env: Mapping[str, str] | None = None,
        log: Path | None = None,
        rendering: bool = False,
    ) -> None:
        world = Path(world).resolve()
        env = dict(os.environ if env is None else env)
        # Offline, model:// also finds models beside the world. Gazebo has to agree.
        paths = [env.get("GZ_SIM_RESOURCE_PATH"), str(world.parent), str(world.parent / "models")]
        env["GZ_SIM_RESOURCE_PATH"] = os.pathsep.join(filter(None, paths))
        options = ["--headless-rendering"] if rendering else []
        super().__init__("gazebo", ["gz", "sim", "-s", *options, world], env, log)
