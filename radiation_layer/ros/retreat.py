"""The `radiation_retreat` node."""

import math
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from radiation_core.errors import InputError, Place
from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.reading import UNITS, Reading
from radiation_core.ros.node import every, serve, spin
from radiation_core.ros.parameters import declare_settings
from radiation_core.ros.poses import PoseListener
from radiation_core.settings import parameter, setting
from radiation_core.transforms import Floats
from radiation_layer.retreat.guard import Guard
from radiation_layer.retreat.settings import RetreatSettings
from radiation_layer.ros.reading_subscriber import ReadingSubscriber, parse_topic


@dataclass(frozen=True)
class RetreatNodeSettings(RetreatSettings):
    detector: str = setting("radiation/gamma", "The detector's topic and options.")
    frame: str = setting("map", "The frame of home.")
    robot_frame: str = setting("base_link", "The frame of the robot.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("frame", "robot_frame"):
            if not getattr(self, name):
                raise InputError(parameter(name), "it is empty. Name a frame.")


class RetreatNode(Node):
    """Send Nav2 home before the robot's readings add up to `budget`."""

    def __init__(self) -> None:
        super().__init__("radiation_retreat")
        self._settings = declare_settings(self, RetreatNodeSettings, strict=True)
        detector = parse_topic(self._settings.detector, parameter("detector"))
        self._guard = Guard(self._settings)
        if detector.unit not in ("", self._guard.unit):
            cause = f"the detector's readings add up to {UNITS[detector.unit][1]}. Use that unit."
            raise InputError(Place("parameter budget"), cause)
        self._poses = PoseHistory()
        self._pose_fault = ""
        self._sent: PoseStamped | None = None
        self._logged = ""

        self._goals = self.create_publisher(PoseStamped, "goal_pose", 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 10)
        serve(self, "~/reset", self._reset)
        PoseListener(self, self._on_pose)
        self._subscriber = ReadingSubscriber(self, detector, self, self._step)
        every(self, 0.25, self._step)
        every(self, 1.0, self._diagnose)
        self.get_logger().info(f"Counting from zero, to a budget of {self._settings.budget}")

    def add_reading(self, reading: Reading, detector: str) -> None:
        self._guard.add_reading(reading, self._now())

    def count_problem(self, kind: str, cause: str) -> None:
        self._guard.refuse(cause)

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _on_pose(self, parent: str, child: str, time: float | None, pose: Floats) -> None:
        self._poses.add(parent, child, time, pose)
        if time is None or self._poses.moves_with(self._settings.robot_frame) not in (child, None):
            return
        try:
            robot = self._poses.pose(
                self._settings.robot_frame, self._settings.frame, time, hold=True
            )
        except MissingPoseError as error:
            self._pose_fault = str(error)
        else:
            self._pose_fault = ""
            yaw = math.atan2(robot[1, 0], robot[0, 0])
            self._guard.add_pose(float(robot[0, 3]), float(robot[1, 3]), yaw)

    def _on_goal(self, goal: PoseStamped) -> None:
        if self._guard.reason and goal != self._sent:
            self._guard.hear_other_goal()
            self.get_logger().warning(f"Overruling a goal. Call {self.get_name()}/reset first.")

    def _reset(self) -> str:
        self.get_logger().info(message := f"Counting from zero, after {self._spent()}")
        self._guard.reset()
        return message

    def _step(self) -> None:
        if self._guard.step(self._now()) and self._guard.home:
            # With no stamp, Nav2 sees a repeat as the same goal, and goes on with a recovery.
            goal = self._sent = PoseStamped()
            goal.header.frame_id = self._settings.frame
            goal.pose.position.x, goal.pose.position.y, yaw = self._guard.home
            goal.pose.orientation.z, goal.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            self._goals.publish(goal)

    def _spent(self) -> str:
        return f"{self._guard.dose:.6g} of {self._guard.budget:g} {UNITS[self._guard.unit][1]}"

    def _diagnose(self) -> None:
        guard = self._guard
        failures, doubts = guard.failures(), guard.doubts()
        state = "held at home" if guard.is_home else "retreating"
        notes = [
            guard.reason and f"{state}: {guard.reason}",
            *failures,
            f"other goals overruled: {guard.overruled}" if guard.overruled else "",
            "nothing listens on goal_pose" if self._goals.get_subscription_count() < 2 else "",
            *doubts,
            self._pose_fault if guard.is_lost else "",
            self._subscriber.problem(self._settings.silence_timeout),
        ]
        text = "; ".join(filter(None, notes))
        if text and text != self._logged:
            self.get_logger().warning(f"{text} ({self._spent()})")
        self._logged = text
        level = DiagnosticStatus.WARN if text else DiagnosticStatus.OK
        numbers = {"dose": guard.dose, "way back": guard.way_back, "budget": guard.budget}
        values = {key: f"{number:.6g}" for key, number in numbers.items()}
        values["unit"] = UNITS[guard.unit][1]
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if failures else level,
            name=self.get_fully_qualified_name(),
            message=text or "within the budget",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def main() -> None:
    spin(RetreatNode)


if __name__ == "__main__":
    main()
