"""Finding Nav2 through the ament index."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

PLANNING = ["nav2_costmap_2d", "nav2_lifecycle_manager", "nav2_map_server"]
PLANNING += ["nav2_planner", "nav2_navfn_planner"]
CONTROL = ["nav2_controller", "nav2_regulated_pure_pursuit_controller"]
BEHAVIOUR = ["nav2_behaviors", "nav2_bt_navigator"]


def require_packages(*packages):
    """Skip the calling test or module unless the packages are installed. Return their versions."""
    index = pytest.importorskip("ament_index_python", reason="needs ROS 2 and Nav2")
    versions = {}
    for package in packages:
        try:
            share = Path(index.get_package_share_directory(package))
        except (OSError, index.PackageNotFoundError):
            pytest.skip(
                f"needs {package}, which is not in the ament index", allow_module_level=True
            )
        versions[package] = ElementTree.parse(share / "package.xml").findtext("version")
    return versions


def require(*packages):
    """Skip the calling test or module unless these of Nav2's are installed, and new enough."""
    for package, version in require_packages(*packages).items():
        numbers = tuple(map(int, version.split(".")))
        if numbers < (1, 3, 10) or (1, 4, 0) <= numbers <= (1, 4, 2):
            reason = f"needs Nav2 1.3.10 (Jazzy) or one after 1.4.2, and {package} is {version}"
            pytest.skip(reason, allow_module_level=True)
