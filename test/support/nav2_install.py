"""Finding Nav2 through the ament index."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

PLANNING = ["nav2_costmap_2d", "nav2_lifecycle_manager", "nav2_map_server"]
PLANNING += ["nav2_planner", "nav2_navfn_planner"]
CONTROL = ["nav2_controller", "nav2_regulated_pure_pursuit_controller"]
BEHAVIOUR = ["nav2_behaviors", "nav2_bt_navigator"]


def require(*packages):
    """Skip the calling test or module unless the packages are installed, and new enough."""
    index = pytest.importorskip("ament_index_python", reason="needs ROS 2 and Nav2")
    for package in packages:
        try:
            share = Path(index.get_package_share_directory(package))
        except (OSError, index.PackageNotFoundError):
            pytest.skip(f"needs Nav2: {package} is not in the ament index", allow_module_level=True)
        version = ElementTree.parse(share / "package.xml").findtext("version")
        numbers = tuple(map(int, version.split(".")))
        if numbers < (1, 3, 10) or (1, 4, 0) <= numbers <= (1, 4, 2):
            reason = f"needs Nav2 1.3.10 (Jazzy) or one after 1.4.2, and {package} is {version}"
            pytest.skip(reason, allow_module_level=True)
