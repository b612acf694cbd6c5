"""The `radiation_inspector` node: lidar, camera and readings in; an inventory and markers out."""

import math
from pathlib import Path

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from radiation_core.errors import InputError, Place
from radiation_core.grid import OCCUPIED, Grid
from radiation_core.pose_history import MissingPoseError
from radiation_core.ranges import Range
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_from_message
from radiation_core.ros.node import declare, spin
from radiation_core.ros.poses import PoseListener
from radiation_core.transforms import Floats, from_xyz_rpy
from radiation_core.units import ANGLE, LENGTH, SHARE, TIME, parse_number, parse_quantity
from radiation_missions.missions.inspection.custom_finders import load_finder
from radiation_missions.missions.inspection.findings import findings
from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.missions.inspection.manifest import read_manifest
from radiation_missions.missions.inspection.mission import Inspection
from radiation_missions.missions.inspection.settings import InspectionSettings
from radiation_missions.robot.records import Command, Pose2D
from radiation_missions.robot.ros.velocity import VelocityPublisher
from radiation_missions.ros.markers import container_markers
from radiation_missions.ros.observer import Observer

_PERIOD = 0.1  # s between commands
_CELL = 0.05  # m
_QUANTITIES = {
    "radius": ("0.15 m", LENGTH, "A container's radius."),
    "length": ("1.2 m", LENGTH, "A container's length."),
    "distance": ("0.9 m", LENGTH, "From the robot's centre to the pile that it circles."),
    "stride": ("0.5 m", LENGTH, "The way between two stops."),
    "precision": ("1%", SHARE, "The relative error to which it counts at a container."),
    "longest_count": ("8 s", TIME, "The most that it counts at a container."),
    "fwhm": ("38 deg", ANGLE, "The collimator's width. 0 deg: the detector sees all round."),
    "dead_time": ("0 us", TIME, "The detector's dead time."),
}


class InspectorNode(Node):
    """It steps with the robot's poses, so it follows a paused or a fast simulation."""

    def __init__(self) -> None:
        super().__init__("radiation_inspector")
        self._settings = self._read_settings()
        self._frame = declare(self, "frame", "map", "The frame of the inventory.")
        self._robot = declare(self, "robot_frame", "base_link", "The frame that is driven.")
        self._uses_map = declare(self, "use_map", False, "Take a whole map from map. Else explore.")
        self._reach = declare(
            self, "reach", 20.0, "How far from its start it explores, in m.", within=Range(1, 100)
        )
        manifest = declare(self, "manifest", "", "A CSV file of IDs and strengths.")
        self._manifest = read_manifest(Path(manifest)) if manifest else None
        finder = declare(self, "finder", "", "Of plates: an ONNX file, or module:function.")
        self._finder = load_finder(finder)
        topic = declare(self, "readings", "radiation/gamma", "The detector's topic, in cps.")
        self._observer = Observer(self, self._frame, self._robot, topic, self._read_mount())
        path = declare(self, "inventory", "inventory.db", "The SQLite file, new or to add to.")
        self._inventory = Inventory(path, create=True)

        self._map: OccupancyGrid | None = None
        self._mission: Inspection | None = None
        self._stepped = -math.inf
        self._shown: object = None
        self._velocity = VelocityPublisher(self)
        self._markers = self.create_publisher(MarkerArray, "radiation/containers", qos.LATCHED)
        self.create_subscription(OccupancyGrid, "map", self._on_map, qos.LATCHED)
        PoseListener(self, self._on_pose)

    def destroy_node(self) -> None:
        self._velocity.stop()
        self._inventory.close()
        super().destroy_node()

    def _read_settings(self) -> InspectionSettings:
        quantities = {
            name: parse_quantity(declare(self, name, text, about), kind, Place(f"parameter {name}"))
            for name, (text, kind, about) in _QUANTITIES.items()
        }
        return InspectionSettings(
            plate=declare(self, "plate", "end", "end if containers lie, side if they stand."),
            quiet_turns=declare(
                self,
                "quiet_turns",
                4,
                "Quarter laps with no news, to leave a pile.",
                within=Range(1, 99),
            ),
            **quantities,
        )

    def _read_mount(self) -> Floats | None:
        about = "x y z roll pitch yaw on the robot, of a frame whose x looks ahead. auto: from TF."
        text, place = declare(self, "camera_pose", "auto", about), Place("parameter camera_pose")
        if text == "auto":
            return None
        if len(numbers := [parse_number(word, place) for word in text.split()]) not in (3, 6):
            raise InputError(place, "it needs 3 or 6 numbers")
        return from_xyz_rpy(*numbers)

    def _on_map(self, message: OccupancyGrid) -> None:
        if self._uses_map and message.header.frame_id != self._frame:
            cause = f"the map is in {message.header.frame_id!r}, not in {self._frame!r}"
            raise InputError(Place("parameter frame"), cause)
        self._map = message

    def _on_pose(self, parent: str, child: str, time: float | None, pose: Floats) -> None:
        poses = self._observer.poses
        poses.add(parent, child, time, pose)
        if time is None or poses.moves_with(self._robot) not in (child, None):
            return
        if 0 <= time - self._stepped < _PERIOD - 1e-6 or (self._mission and self._mission.done):
            return
        self._stepped = time
        try:
            if self._uses_map and self._map is None:
                raise MissingPoseError("nothing has come on map")
            observation = self._observer.observe(time)
        except MissingPoseError as error:
            self.get_logger().warning(f"Standing still: {error}", throttle_duration_sec=5.0)
            self._velocity.publish(Command(), time, self._robot)
            return
        self._mission = mission = self._mission or self._begin(observation.pose)
        self._velocity.publish(mission.step(observation), time, self._robot)
        self._show(mission)

    def _begin(self, start: Pose2D) -> Inspection:
        corners = np.subtract(start[:2], self._reach), np.add(start[:2], self._reach)
        grid, cells = Grid.covering(*corners, _CELL), None
        if self._uses_map:
            grid, shades = grid_from_message(self._map)
            cells = np.where(shades >= 65, OCCUPIED, shades.clip(None, 0)).astype(np.int8)
        return Inspection(self._inventory, self._settings, grid, cells, finder=self._finder)

    def _show(self, mission: Inspection) -> None:
        visit = mission.visit
        if (
            state := ([(c.id, c.is_visited) for c in visit.containers], mission.done)
        ) == self._shown:
            return
        self._shown, found = state, findings(self._inventory, self._manifest)
        self._markers.publish(container_markers(visit, found, Header(frame_id=self._frame)))
        if mission.done:
            for line in (*visit.doubts, *(f"{f.kind} {f.id or ''}: {f.detail}" for f in found)):
                self.get_logger().warning(line)
            self.get_logger().info(f"Done. Next: gzrad inventory {self._inventory.path} -o DIR")


def main() -> None:
    spin(InspectorNode)


if __name__ == "__main__":
    main()
