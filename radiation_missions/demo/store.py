"""The demo's scenario."""

from radiation_core.grid import Grid
from radiation_core.resources import share_path
from radiation_missions.robot import Pose2D
from radiation_missions.scenario import Scenario

GOAL = (6.0, 0.0)


def drum_store() -> Scenario:
    """Return the errand of West et al. (2022), from x = -6 m to 6 m, in a room of drums."""
    return Scenario(
        world=share_path("worlds/demo.sdf"),
        robot=share_path("worlds/robots/rover.urdf.xacro"),
        robot_radius=0.25,
        robot_height=0.3,
        start=Pose2D(-6.0, 0.0),
        goal=GOAL,
        grid=Grid.covering((-8.2, -5.2), (8.2, 5.2), 0.05),
    )
