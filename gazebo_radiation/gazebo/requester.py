"""Requests to Gazebo, made by a process of their own.

gz-transport's `request` holds Python's interpreter lock while it waits. The thread that would
deliver the reply also runs subscription callbacks, and blocks on that lock, so in a process
with any subscription most requests time out. The process here has none.
"""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any

from gazebo_radiation.gazebo.modules import message, transport
from radiation_core.errors import RunError
from radiation_core.processes import python_command


class Requester:
    """Calls Gazebo's services. Threads may share one; their calls take turns."""

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                python_command(f"from {__name__} import serve; serve({theirs.fileno()})"),
                env=env,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self._connection = Connection(ours.detach())
        self._lock = threading.Lock()

    def request(self, service: str, request: Any, reply_type: str, timeout: float = 5.0) -> Any:
        """Return the reply, of a type such as `boolean.Boolean`, or None if none came in time."""
        reply = message(reply_type)()
        types = request.DESCRIPTOR.full_name, reply.DESCRIPTOR.full_name
        arguments = service, request.SerializeToString(), *types, round(timeout * 1000)
        answered, data = self._call("request_raw", arguments, timeout)
        if not answered:
            return None
        reply.ParseFromString(data)
        return reply

    def services(self) -> list[str]:
        """List the services that are on offer now."""
        return self._call("service_list", (), 5.0)

    def _call(self, method: str, arguments: tuple[Any, ...], timeout: float) -> Any:
        with self._lock:
            try:
                self._connection.send((method, arguments))
                if self._connection.poll(timeout + 30.0):
                    return self._connection.recv()
            except (EOFError, OSError):
                raise RunError("the process that makes requests to Gazebo died") from None
            self._process.kill()
            raise RunError("the process that makes requests to Gazebo stopped answering")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with self._lock:
            self._connection.close()


def serve(descriptor: int) -> None:
    """Answer calls until the other end closes, as it does when the parent dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    connection, node = Connection(descriptor), transport().Node()
    while True:
        try:
            method, arguments = connection.recv()
            connection.send(getattr(node, method)(*arguments))
        except (EOFError, OSError):
            os._exit(0)
