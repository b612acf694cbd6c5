"""A user's differential-drive robot in a scenario."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any
from xml.dom import expatbuilder

import numpy as np

from gazebo_radiation import Scene
from gazebo_radiation.description.sdf.robots import robot_xml
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element, make_strict
from gazebo_radiation.scene.floor_plan import bounds_of, outlines, taken_cells, tracer_of
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.reading import UNITS
from radiation_core.transforms import invert
from radiation_missions.simulation.carried import ROBOT_NAME, heard_detectors
from radiation_missions.simulation.scenario import Scenario

_CELLS = 200  # along the robot's longer side, to find its radius
_ODOMETRY = """
<plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
  <odom_frame>map</odom_frame> <robot_base_frame>base_link</robot_base_frame>
  <odom_publish_frequency>20</odom_publish_frequency>
</plugin>"""


def with_robot(scenario: Scenario, path: Path, unit: str, sim: str, folder: Path) -> Scenario:
    """Put the robot in the scenario's own one's place, with the size that its solids give it.

    Args:
        unit: That in which its first detector must read.
        folder: Where to write the copy that Gazebo is given.
    """
    draft, place = dataclasses.replace(scenario, robot=path, origin_height=0.0), Place(str(path))
    scene = draft.scene()
    _check_detectors(scene, unit, place)
    if not (pairs := outlines(scene.models[ROBOT_NAME].solids)):
        raise InputError(place, "it has no collision shapes, which would give its size")
    into_robot = invert(draft.placed(draft.start))
    low, high = bounds_of(scene, pairs, into_robot)
    grid = Grid.covering(low[:2], high[:2], float(max((high - low)[:2])) / _CELLS)
    taken = taken_cells(tracer_of(scene, pairs, into_robot), grid, low[2], high[2])
    radius = np.linalg.norm(grid.centre_of(*np.nonzero(taken)), axis=1).max() + grid.resolution
    return dataclasses.replace(
        scenario,
        robot=_for_gazebo(path, folder) if sim == "gazebo" else path,
        robot_radius=round(float(radius), 3),
        robot_height=round(float(high[2] - low[2]), 3),
        origin_height=round(float(-low[2]), 6),
        lidar=scenario.lidar and dataclasses.replace(scenario.lidar, is_traced=True),
    )


def unheard(scenario: Scenario) -> list[str]:
    """Return a warning for each of the robot's detectors that a mission does not hear."""
    scene = scenario.scene()
    return [
        f"{each.name} is not used, since it is no gamma detector in the unit of the first"
        for each in scene.models[ROBOT_NAME].detectors
        if each not in heard_detectors(scene)
    ]


def _check_detectors(scene: Scene, unit: str, place: Place) -> None:
    if not (detectors := heard_detectors(scene)):
        raise InputError(place, "it has no gamma detector. `gzrad check` lists what it has.")
    if (own := detectors[0].meter.unit) != unit:
        cause = f"its first detector reads {UNITS[own][0]}, and this trial is in {UNITS[unit][0]}"
        raise InputError(detectors[0].place, cause)


def _for_gazebo(path: Path, folder: Path) -> Path:
    """Write a copy that is driven on our topic, reports its true pose, and finds its meshes."""
    document: Any = expatbuilder.parseString(make_strict(robot_xml(path)), namespaces=False)
    plugins = {
        plugin: plugin.getAttribute("name").rpartition("::")[2]
        for plugin in document.getElementsByTagName("plugin")
    }
    drives = [plugin for plugin, name in plugins.items() if name == "DiffDrive"]
    if len(drives) != 1:
        cause = f"on Gazebo it needs one gz::sim::systems::DiffDrive, and has {len(drives)}"
        raise InputError(Place(str(path)), cause)
    (drive,) = drives
    stale = [plugin for plugin, name in plugins.items() if name == "OdometryPublisher"]
    for node in stale + [n for n in drive.childNodes if n.nodeName in ("topic", "odom_topic")]:
        node.parentNode.removeChild(node)
    drive.appendChild(_node("<odom_topic>wheel_odometry</odom_topic>"))
    drive.parentNode.appendChild(_node(_ODOMETRY))
    for mesh in document.getElementsByTagName("mesh"):
        if mesh.hasAttribute("filename"):
            mesh.setAttribute("filename", _resolved(mesh.getAttribute("filename"), path))
    for uri in document.getElementsByTagName("uri"):
        if uri.firstChild:
            uri.firstChild.nodeValue = _resolved(uri.firstChild.nodeValue.strip(), path)
    copy = folder / f"own_robot.{'urdf' if document.documentElement.tagName == 'robot' else 'sdf'}"
    copy.write_text(document.toxml(), encoding="utf-8")
    return copy


def _node(xml: str) -> Any:
    return expatbuilder.parseString(xml.strip()).documentElement


def _resolved(uri: str, path: Path) -> str:
    with contextlib.suppress(InputError):  # A visual's mesh may be missing, and do no harm.
        element = Element("uri", Place(str(path)), {}, uri, [], path.parent)
        return str(UriResolver().find(element, "mesh").absolute())
    return uri
