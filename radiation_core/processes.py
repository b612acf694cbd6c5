"""Child processes that never outlive us, on a Gazebo partition and ROS domain of their own."""

import contextlib
import ctypes
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from radiation_core.errors import RunError

_PR_SET_PDEATHSIG = 1
_DOMAINS = range(50, 102)  # higher domains use ports that Linux hands out to anyone


def isolated_environment() -> dict[str, str]:
    """Return our environment with Gazebo and ROS kept on loopback, apart from all others."""
    env = dict(os.environ)
    for name in ("GZ_RELAY", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        env.pop(name, None)
    env["GZ_PARTITION"] = f"gzrad-{uuid.uuid4().hex[:12]}"
    env["GZ_IP"] = "127.0.0.1"
    env["ROS_DOMAIN_ID"] = str(_claim_domain(env.get("ROS_DOMAIN_ID")))
    env["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if env.get("ROS_DISTRO") == "humble":
        env["ROS_LOCALHOST_ONLY"] = "1"
    return env


def _claim_domain(taken: str | None) -> int:
    """Pick a domain that no other run on this machine holds, until this process ends."""
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        if str(domain) == taken:
            continue
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0gzrad-domain-{domain}")
        except OSError:
            claim.close()
        else:
            claim.detach()  # it stays open, and so held, until this process ends
            return domain
    raise RunError("every ROS domain from 50 to 101 is held by another run on this machine")


def python_command(code: str) -> list[str]:
    """Return the command that runs `code` without importing from the working folder.

    There, a user's `gz.py` or `random.py` would take the place of the real module.
    """
    ours = str(Path(__file__).parents[1])
    path = f"import sys; sys.path[:] = [*filter(None, sys.path), {ours!r}]"
    return [sys.executable, "-c", f"{path}; {code}"]


class Child:
    """A supervised process, as a context manager.

    It has a session of its own, so Ctrl-C reaches only us and we end it in order. On Linux the
    kernel ends it when the thread that started it dies, even by SIGKILL.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        log: Path | None = None,
    ) -> None:
        self.name = name
        self._log = open(log, "w+b") if log else tempfile.TemporaryFile()  # noqa: SIM115
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        try:
            self._process = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)) if prctl else None,
            )
        except OSError as error:
            self._log.close()
            raise RunError(f"cannot start {name} ({command[0]}): {error.strerror}") from None

    @property
    def pid(self) -> int:
        return self._process.pid

    def output(self) -> str:
        """Return all that the process has printed."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def output_tail(self) -> str:
        """Return the last lines that it printed, to follow an error's own line."""
        return "".join(f"\n  {line}" for line in self.output().splitlines()[-12:])

    def check(self) -> None:
        """Raise a RunError, with the process's name and last output, if it has ended."""
        code = self._process.poll()
        if code is not None:
            how = f"signal {-code}" if code < 0 else f"exit status {code}"
            raise RunError(f"{self.name} died ({how}){self.output_tail()}")

    def succeeded(self) -> bool:
        """Tell whether the process has ended well. If it has failed, raise as `check` does."""
        if code := self._process.poll():
            self.check()
        return code == 0

    def wait(self) -> None:
        """Return once the process has ended."""
        self._process.wait()

    def stop(self) -> None:
        """Ask the process to end, then end it and all that it started."""
        try:
            if self._process.poll() is None:
                self._process.send_signal(signal.SIGINT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(5.0)
        finally:
            if not self._log.closed:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.pid, signal.SIGKILL)
                self._process.wait()
                self._log.close()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
