"""The `radiation_inspector` node: lidar, camera and readings in; an inventory and markers out."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Float64, Header
from visualization_msgs.msg import MarkerArray

from radiation_core.errors import InputError, Place
from radiation_core.grid import OCCUPIED, WALL, Grid, grid_from_message
from radiation_core.pose_history import MissingPoseError
from radiation_core.ros import qos
from radiation_core.ros.node import spin
from radiation_core.ros.parameters import declare_settings
from radiation_core.ros.poses import PoseListener
from radiation_core.settings import Range, parameter, setting
from radiation_core.transforms import Floats, from_xyz_rpy
from radiation_core.units import parse_number
from radiation_layer.ros.reading_subscriber import parse_topic
from radiation_missions.assay.activities import assayed
from radiation_missions.assay.model import check_manifest
from radiation_missions.missions.inspection.custom_finders import load_finder
from radiation_missions.missions.inspection.findings import findings
from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.missions.inspection.manifest import read_manifest
from radiation_missions.missions.inspection.mission import Inspection
from radiation_missions.missions.inspection.settings import InspectionSettings
from radiation_missions.robot.records import Command, Pose2D
from radiation_missions.robot.ros.velocity import VelocityPublisher, VelocitySettings
from radiation_missions.ros.markers import container_markers
from radiation_missions.ros.observer import Observer

_PERIOD = 0.1  # s between commands
_CELL = 0.05  # m


@dataclass(frozen=True)
class InspectorNodeSettings(InspectionSettings, VelocitySettings):
    readings: str = setting("radiation/gamma", "The detector's topic and options. It must count.")
    frame: str = setting("map", "The frame of the inventory.")
    robot_frame: str = setting("base_link", "The frame that is driven.")
    use_map: bool = setting(False, "Take a whole map from the topic map, and do not explore.")
    reach: float = setting(20.0, "How far from its start it explores, in m.", Range(1, 100))
    inventory: str = setting("inventory.db", "The SQLite file, new or to add to.")
    manifest: str = setting("", "A CSV file of IDs, their kinds, and what they hold.")
    finder: str = setting("", "The finder of plates: an ONNX file, or module:function.")
    camera_pose: str = setting(
        "auto", "x y z roll pitch yaw on the robot, of a frame whose x looks ahead. auto: from TF."
    )

    def camera_mount(self) -> Floats | None:
        if self.camera_pose == "auto":
            return None
        place = parameter("camera_pose")
        numbers = [parse_number(word, place) for word in self.camera_pose.split()]
        if len(numbers) not in (3, 6):
            raise InputError(place, "it needs 3 or 6 numbers")
        return from_xyz_rpy(*numbers)


class InspectorNode(Node):
    """Drive round containers, read their plates, and keep an inventory of their strengths.

    It steps with the robot's poses, so it follows a paused or a fast simulation.
    """

    def __init__(self) -> None:
        super().__init__("radiation_inspector")
        self._settings = given = declare_settings(self, InspectorNodeSettings)
        self._frame, self._robot = given.frame, given.robot_frame
        self._manifest = read_manifest(Path(given.manifest)) if given.manifest else None
        check_manifest(self._manifest or {})
        self._finder = load_finder(given.finder)
        topic = parse_topic(given.readings, parameter("readings"))
        self._observer = Observer(
            self, self._frame, self._robot, topic, given.camera_mount(), given.lift > 0
        )
        self._inventory = Inventory(given.inventory, create=True)

        self._map: OccupancyGrid | None = None
        self._mission: Inspection | None = None
        self._stepped = -math.inf
        self._shown: object = None
        self._velocity = VelocityPublisher(self, given)
        self._lift = self.create_publisher(Float64, "cmd_lift", 10)
        self._markers = self.create_publisher(MarkerArray, "radiation/containers", qos.LATCHED)
        self.create_subscription(OccupancyGrid, "map", self._on_map, qos.LATCHED)
        PoseListener(self, self._on_pose)

    def destroy_node(self) -> None:
        self._velocity.stop()
        self._inventory.close()
        super().destroy_node()

    def _on_map(self, message: OccupancyGrid) -> None:
        if self._settings.use_map and message.header.frame_id != self._frame:
            cause = f"the map is in {message.header.frame_id!r}, not in {self._frame!r}"
            raise InputError(Place("parameter frame"), cause)
        self._map = message

    def _on_pose(self, parent: str, child: str, time: float | None, pose: Floats) -> None:
        self._observer.placement.add_pose(parent, child, time, pose)
        poses = self._observer.placement.poses
        if time is None or poses.moves_with(self._robot) not in (child, None):
            return
        if 0 <= time - self._stepped < _PERIOD - 1e-6 or (self._mission and self._mission.done):
            return
        self._stepped = time
        try:
            if self._settings.use_map and self._map is None:
                raise MissingPoseError("nothing has come on map")
            observation = self._observer.observe(time)
        except MissingPoseError as error:
            self.get_logger().warning(f"Standing still: {error}", throttle_duration_sec=5.0)
            self._velocity.publish(Command(), time, self._robot)
            return
        self._mission = mission = self._mission or self._begin(observation.pose)
        self._velocity.publish(mission.step(observation), time, self._robot)
        if self._settings.lift:
            self._lift.publish(Float64(data=float(mission.lift)))
        self._show(mission)

    def _begin(self, start: Pose2D) -> Inspection:
        settings, reach = self._settings.part(InspectionSettings), self._settings.reach
        corners = np.subtract(start[:2], reach), np.add(start[:2], reach)
        grid, cells = Grid.covering(*corners, _CELL), None
        if self._settings.use_map:
            grid, shades = grid_from_message(self._map)
            cells = np.where(shades >= WALL, OCCUPIED, shades.clip(None, 0)).astype(np.int8)
        return Inspection(
            self._inventory, settings, grid, cells, None, self._finder, self._manifest
        )

    def _show(self, mission: Inspection) -> None:
        visit = mission.visit
        if (
            state := ([(c.id, c.is_visited) for c in visit.containers], mission.done)
        ) == self._shown:
            return
        visits = assayed(self._inventory, self._manifest if mission.done else None)
        self._shown, found = state, findings(self._inventory, self._manifest, visits)
        self._markers.publish(container_markers(visit, found, Header(frame_id=self._frame)))
        if mission.done:
            for line in (
                *visits[-1].doubts,
                *(f"{f.kind} {f.id or ''}: {f.detail}" for f in found),
            ):
                self.get_logger().warning(line)
            self.get_logger().info(f"Done. Next: gzrad inventory {self._inventory.path} -o DIR")


def main() -> None:
    spin(InspectorNode)


if __name__ == "__main__":
    main()
