"""What passes between a mission and a robot, simulated or real."""

from radiation_missions.robot.briefing import Briefing
from radiation_missions.robot.records import Command, Observation, Pose2D

__all__ = ["Briefing", "Command", "Observation", "Pose2D"]
