"""What every node needs: described parameters, stamps, and a main that ends cleanly."""

import signal
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import rclpy
from builtin_interfaces.msg import Time
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from radiation_core.errors import InputError, Place, RunError

T = TypeVar("T")


def declare(node: Node, name: str, default: T, description: str, read_only: bool = True) -> T:
    """Declare a parameter and return its value. `10` is taken where `10.0` is expected."""
    descriptor = ParameterDescriptor(
        description=description, read_only=read_only, dynamic_typing=True
    )
    value: Any = node.declare_parameter(name, default, descriptor).value
    if isinstance(default, float) and type(value) is int:
        value = float(value)
    if type(value) is not type(default):
        wanted = type(default).__name__
        raise InputError(Place(f"parameter {name}"), f"{value!r} is not of the type {wanted}")
    return value


def to_stamp(seconds: float) -> Time:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def from_stamp(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def spin(make_node: Callable[[], Node]) -> None:
    """Run a node until SIGINT or SIGTERM. Bad input ends it with one message and status 2."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = None
    try:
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
