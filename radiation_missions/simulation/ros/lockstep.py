"""A node of our own that waits for each step's messages, and notices when a process dies."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from radiation_core.errors import RunError

# Of wall time. The first run on a machine compiles the ray kernel while we wait.
PATIENCE = 120.0


class Lockstep:
    """Owns `node`, and runs its callbacks only while `wait` is waiting."""

    def __init__(self, context: Context, check: Callable[[], object]) -> None:
        self.node = rclpy.create_node(
            "radiation_mission", context=context, start_parameter_services=False
        )
        self._check = check
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)

    def wait(self, what: str, done: Callable[[], object], patience: float = PATIENCE) -> None:
        """Return once `done()` is true.

        Raises:
            RunError: A process died, or `what` did not come within `patience`, in s.
        """
        deadline = time.monotonic() + patience
        self._check()
        while not done():
            if time.monotonic() > deadline:
                raise RunError(f"waited {patience:g} s in vain for {what}")
            self._executor.spin_once(timeout_sec=0.05)
            self._check()

    def close(self) -> None:
        self._executor.shutdown()
        self.node.destroy_node()


@contextlib.contextmanager
def join_ros(env: Mapping[str, str], check: Callable[[], object]) -> Iterator[Lockstep]:
    """Join the ROS domain of `env`, leaving signals and any other use of rclpy alone."""
    context = Context()
    with _environment(env):  # ROS takes its discovery range from nowhere else.
        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"],
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        try:
            with contextlib.closing(Lockstep(context, check)) as lockstep:
                yield lockstep
        finally:
            context.try_shutdown()


@contextlib.contextmanager
def _environment(env: Mapping[str, str]) -> Iterator[None]:
    def become(wanted: Mapping[str, str]) -> None:
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]
        os.environ.update(wanted)

    before = dict(os.environ)
    become(env)
    try:
        yield
    finally:
        become(before)
