"""The Python libraries. Each is imported in a process of its own, since a bad one may crash."""

import importlib.util
import shlex
import sys
import sysconfig
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from gazebo_radiation.installation.diagnosis import Diagnosis, attempt, finding

EVERYTHING = "everything"
_MANAGED = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")  # PEP 668: apt owns this Python
# For each module, what pip must install. numba does not import beside an older coverage.
_LIBRARIES = {
    "numpy": ["numpy>=1.21"],
    "scipy": ["scipy>=1.8"],
    "numba": ["numba>=0.58", "coverage>=7.6.1"],
    "bs4": ["beautifulsoup4>=4.10"],
    "contourpy": ["contourpy"],
    "cv2": ["opencv-python-headless"],
    "jinja2": ["jinja2"],
    "mapbox_earcut": ["mapbox-earcut"],
    "matplotlib": ["matplotlib>=3.6"],
    "PIL": ["pillow"],
    "plotly": ["plotly>=5"],
    "pyproj": ["pyproj>=3.3"],
    "tqdm": ["tqdm"],
    "trimesh": ["trimesh>=4"],
    "xacro": ["xacro"],
    "yaml": ["pyyaml"],
}
# Only their files are read, so they need no other package.
_DATA = {"actigamma": "actigamma>=0.1.5", "roentgen": "roentgen>=2.2,<2.3"}


def try_import(*modules: str) -> tuple[bool, str]:
    """Return whether the modules import, and the first one's version or the error."""
    code = f"import {', '.join(modules)}; print(getattr({modules[0]}, '__version__', 'installed'))"
    return attempt([sys.executable, "-c", code])


def libraries() -> Iterator[Diagnosis]:
    """Look for each library that `setup.py` requires."""
    with ThreadPoolExecutor(4) as pool:
        results = dict(zip(_LIBRARIES, pool.map(try_import, _LIBRARIES), strict=True))
    # ROS's compiled modules need the NumPy that they were built for, and so does its SciPy.
    pins = [f"{name}=={results[name][1]}" for name in ("numpy", "scipy") if results[name][0]]
    for module, result in results.items():
        yield finding(module, result, _pip("--upgrade", *_LIBRARIES[module], *pins), EVERYTHING)
    for name, wanted in _DATA.items():
        here = importlib.util.find_spec(name) is not None
        version = next((each.version for each in metadata.distributions(name=name)), "installed")
        result = here, version if here else "not installed"
        yield finding(name, result, _pip("--no-deps", wanted), "nuclides and named materials")


def _pip(*arguments: str) -> str:
    command = [sys.executable, "-m", "pip", "install"]
    if sys.prefix == sys.base_prefix and _MANAGED.exists():
        command = ["PIP_BREAK_SYSTEM_PACKAGES=1", *command, "--user"]
    return shlex.join([*command, *arguments])
