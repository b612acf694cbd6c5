"""Finding the data files of the packages that we take physical data from."""

import importlib.util
from pathlib import Path

from radiation_core.errors import RunError


def data_file(package: str, name: str) -> Path:
    """Return a file in a package's `data/` folder. The package is not imported, which is slow."""
    spec = importlib.util.find_spec(package)
    path = Path(spec.origin).parent / "data" / name if spec and spec.origin else None
    if path is None or not path.exists():
        cause = f"nuclides and named materials need the package {package}"
        raise RunError(f"{cause}. `gzrad doctor` gives the command that installs it.")
    return path
