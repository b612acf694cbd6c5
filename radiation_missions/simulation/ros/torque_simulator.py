"""Gazebo as a `Simulator` for a robot that is driven by its wheels' torques."""

import contextlib
from collections.abc import Iterator

from sensor_msgs.msg import JointState

from radiation_core.processes import isolated_environment
from radiation_core.ros.node import from_stamp
from radiation_missions.robot.records import Command, Motors, Torques
from radiation_missions.robot.ros.messages import torques_to_message, velocity_from_message
from radiation_missions.simulation.ros.lockstep import Lockstep, join_ros
from radiation_missions.simulation.ros.processes import RunProcesses, start_processes
from radiation_missions.simulation.ros.simulator import GazeboSimulator
from radiation_missions.simulation.scenario import Scenario

# For its first 0.1 s, Gazebo's odometry counts the jump from the origin to the start as motion.
_SETTLED = 0.12  # s


class TorqueSimulator(GazeboSimulator):
    """Each command goes through `motors`, which see the speeds of the newest odometry."""

    def __init__(
        self, lockstep: Lockstep, stack: RunProcesses, scenario: Scenario, motors: Motors
    ) -> None:
        self._motors = motors
        self._applied: JointState | None = None
        self._torques = lockstep.node.create_publisher(JointState, "cmd_torque", 10)
        lockstep.node.create_subscription(JointState, "cmd_torque_out", self._on_applied, 10)
        super().__init__(lockstep, stack, scenario)

    def _send(self, command: Command) -> None:
        measured = velocity_from_message(self._odometry.twist.twist)
        if from_stamp(self._odometry.header.stamp) < _SETTLED:
            measured = Command()
        message = torques_to_message(self._motors.step(command, measured, self._step))
        if message != self._applied:
            self._torques.publish(message)
            self._lockstep.wait(
                "radiation_bridge to pass on torques", lambda: self._applied == message
            )

    def _bridge_answers(self) -> bool:
        if self._applied is None:
            self._torques.publish(torques_to_message(Torques()))
        return self._applied is not None

    def _on_applied(self, message: JointState) -> None:
        self._applied = message


@contextlib.contextmanager
def by_torque(scenario: Scenario, motors: Motors, seed: int) -> Iterator[TorqueSimulator]:
    """Start Gazebo and the nodes, apart from all others, for one run."""
    env = isolated_environment()
    with (
        start_processes(scenario, None, seed, env) as stack,
        join_ros(env, stack.check) as lockstep,
    ):
        yield TorqueSimulator(lockstep, stack, scenario, motors)
