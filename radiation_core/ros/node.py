"""What every node needs: services, timers, stamps, and a main that ends cleanly."""

import re
import signal
import sys
from collections.abc import Callable

import rclpy
from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer
from std_srvs.srv import Trigger

from radiation_core.errors import InputError, Place, RunError

_BAD_ARGUMENTS = re.compile(r"Couldn't parse .*?(?=, at |$)", re.M)


def serve(node: Node, name: str, act: Callable[[], str]) -> None:
    """Offer a `Trigger` service whose message is what `act` returns, or else its error."""

    def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = act(), True
        except (InputError, RunError) as error:
            response.message, response.success = str(error), False
        return response

    node.create_service(Trigger, name, respond)


def every(node: Node, seconds: float, act: Callable[[], object]) -> Timer:
    """Call `act` by the wall clock, which goes on while a simulation is paused."""
    return node.create_timer(seconds, act, clock=Clock(clock_type=ClockType.STEADY_TIME))


def to_stamp(seconds: float) -> Time:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def from_stamp(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def _start_ros() -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # rclpy does not export its errors' classes
        if type(error).__name__ == "UnknownROSArgsError":
            cause = f"ROS does not know {error}. A parameter is set with -p NAME:=VALUE."
            raise InputError(Place("--ros-args"), cause) from None
        if not (found := _BAD_ARGUMENTS.search(str(error))):
            raise
        raise InputError(Place("--ros-args"), found[0]) from None


def spin(make_node: Callable[[], Node]) -> None:
    """Run a node until SIGINT or SIGTERM. Bad input ends it with one message and status 2."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    node = None
    try:
        _start_ros()
        node = make_node()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not signals:
            executor.spin_once(timeout_sec=0.2)
    except (InputError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
