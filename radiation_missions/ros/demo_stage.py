"""The `radiation_demo_stage` node, which sets up the demo for its launch files."""

import contextlib
from dataclasses import dataclass

from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Header

from gazebo_radiation.description.sdf.robots import robot_xml
from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.server import Server
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import spin
from radiation_core.ros.parameters import declare_settings
from radiation_core.settings import Settings, setting
from radiation_missions.robot.ros.messages import point_to_message
from radiation_missions.simulation.carried import ROBOT_NAME
from radiation_missions.simulation.worlds import WORLDS, demo_scenario

_FRAME = "map"  # as in the odometry of worlds/robots/rover.urdf.xacro


@dataclass(frozen=True)
class StageNodeSettings(Settings):
    world: str = setting("demo", "The world to cross.", choices=WORLDS)
    send_goal: bool = setting(True, "Send the robot across the world.")


class StageNode(Node):
    """Start Gazebo with the robot, publish the map, and send the goal once there is a mask."""

    def __init__(self) -> None:
        super().__init__("radiation_demo_stage")
        settings = declare_settings(self, StageNodeSettings)
        with contextlib.ExitStack() as running:
            self._scenario = scenario = running.enter_context(demo_scenario(settings.world))
            server = running.enter_context(Server(scenario.world))
            with Client() as client:
                client.wait_for_world(check=server.check)
                client.spawn(robot_xml(scenario.robot), ROBOT_NAME, scenario.placed(scenario.start))
                client.play()
            self._running = running.pop_all()
        self.create_timer(1.0, server.check)
        self.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(
            grid_to_message(scenario.grid, scenario.occupancy, _FRAME, 0.0)
        )
        self._goal = self.create_publisher(PoseStamped, "goal_pose", 1)
        self._has_mask = False
        if settings.send_goal:
            self._timer = self.create_timer(1.0, self._send_goal)
            self.create_subscription(Twist, "cmd_vel", self._on_command, 1)
            self.create_subscription(OccupancyGrid, "radiation/mask", self._on_mask, qos.LATCHED)

    def destroy_node(self) -> None:
        self._running.close()
        super().destroy_node()

    def _send_goal(self) -> None:
        # A goal is not latched, so it is repeated until the navigator acts on it.
        if self._has_mask and (goal := self._scenario.goal):
            self._goal.publish(point_to_message(*goal, Header(frame_id=_FRAME)))

    def _on_mask(self, _: OccupancyGrid) -> None:
        self._has_mask = True  # Nav2 would set off without one, while the layer is still loading.

    def _on_command(self, _: Twist) -> None:
        self._timer.cancel()


def main() -> None:
    spin(StageNode)


if __name__ == "__main__":
    main()
