"""Finding the launch files, settings and worlds that ship with the package."""

import sys
from pathlib import Path

from radiation_core.errors import RunError


def share_path(name: str) -> Path:
    """Return a shipped file, such as `worlds/demo.sdf`, in a checkout or an installation."""
    here = Path(__file__).resolve()
    prefixes = [*here.parents, Path(sys.prefix)]
    for folder in [here.parents[1], *(prefix / "share/gazebo_radiation" for prefix in prefixes)]:
        if (folder / "package.xml").exists() and (folder / name).exists():
            return folder / name
    raise RunError(f"{name} is not in this installation of gazebo_radiation. Install it again.")
