"""How the navigator drives."""

from dataclasses import dataclass, replace

from radiation_core.settings import POSITIVE, Range, Settings, setting


@dataclass(frozen=True)
class NavigatorSettings(Settings):
    """The speed and the neutral cost are those of West et al. (2022)."""

    speed: float = setting(0.4, "The highest speed, in m/s.", POSITIVE)
    turn_rate: float = setting(1.5, "The highest rate of turn, in rad/s.", POSITIVE)
    lookahead: float = setting(0.4, "How far along the path the robot aims, in m.", POSITIVE)
    goal_tolerance: float = setting(0.15, "How near the goal it stops, in m.", POSITIVE)
    neutral_cost: float = setting(
        10.0, "The charge for a free cell. NavFn's 50 gives radiation less weight.", Range(1)
    )
    robot_radius: float = setting(0.4, "With a margin for cutting corners, in m.", POSITIVE)
    inflation_radius: float = setting(0.9, "How far an obstacle's cost reaches, in m.", POSITIVE)
    cost_scaling_factor: float = setting(5.0, "How fast that cost falls, in 1/m.", POSITIVE)

    def widened(self, by: float) -> "NavigatorSettings":
        """Return the settings for a robot whose radius is larger by so many m."""
        radius, reach = self.robot_radius + by, self.inflation_radius + by
        return replace(self, robot_radius=radius, inflation_radius=reach)
