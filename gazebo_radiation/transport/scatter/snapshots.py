"""Keeping the bank of a world up to date, as its shields and sources move."""

import logging
import math
import threading
import time
from dataclasses import dataclass, field

import numpy as np

from gazebo_radiation.physics.quantities import MonteCarlo
from gazebo_radiation.transport.scatter.banking import Problem
from gazebo_radiation.transport.scatter.cache import cached_bank, check_size
from gazebo_radiation.transport.scatter.gather import Bank
from gazebo_radiation.transport.scatter.lattice import Lattice
from gazebo_radiation.transport.scatter.renewal import Renewal
from gazebo_radiation.transport.scatter.static_world import StaticWorld
from radiation_core.cli import progress
from radiation_core.errors import InputError
from radiation_core.transforms import Floats

_SHIFT, _TURN = 0.02, 0.01  # m and rad: in a running world, a smaller move changes nothing
_SLACK = np.array([[_TURN, _TURN, _TURN, _SHIFT]] * 4)


@dataclass(eq=False)
class Snapshot:
    """The static world at one time, with its bank once that is there."""

    world: StaticWorld
    settings: MonteCarlo
    solid_poses: Floats
    problem: Problem
    bank: Bank | None = None
    lattices: dict[object, Lattice] = field(default_factory=dict)

    @classmethod
    def of(cls, world: StaticWorld, settings: MonteCarlo) -> "Snapshot":
        return cls(world, settings, world.solid_poses, world.problem(settings))

    def shows(self, world: StaticWorld, settings: MonteCarlo) -> bool:
        slack = _SLACK if settings.is_live else 1e-9
        return (
            (self.settings, self.world.layout, self.world.names)
            == (settings, world.layout, world.names)
            and bool((np.abs(world.solid_poses - self.solid_poses) <= slack).all())
            and bool((np.abs(world.source_poses - self.problem.frames) <= slack).all())
        )


class Load:
    """The share of about the last second that went to some work."""

    def __init__(self) -> None:
        self._share, self._then = 0.0, time.monotonic()

    @property
    def share(self) -> float:
        return self._share * math.exp(self._then - time.monotonic())

    def add(self, seconds: float) -> None:
        self._share, self._then = self.share + seconds, time.monotonic()


class Snapshots:
    """The latest snapshot of one world. Threads may share it.

    Attributes:
        waits: Whether `latest` computes a bank that is missing, or leaves that to another process.
        version: Counts the times that such a process has ended.
        load: That of gathering from the banks.
        error: Why the last snapshot has no bank, if it will get none.
    """

    _recent: Snapshot | None = None  # of any world: a trial loads its world anew for every run

    def __init__(self) -> None:
        self.waits, self.version, self.error = True, 0, ""
        self.load = Load()
        self._ready: Snapshot | None = None
        self._wanted: Snapshot | None = None
        self._renewal: Renewal | None = None
        self._lock = threading.Lock()

    @property
    def share_done(self) -> float | None:
        """How far the other process is, if one is at work."""
        return renewal.share if (renewal := self._renewal) and renewal.result is None else None

    def latest(self, world: StaticWorld, settings: MonteCarlo) -> tuple[Snapshot | None, bool]:
        """Return the last snapshot that has a bank, and whether it shows the world as it is."""
        with self._lock:
            self._collect()
            if self._ready and self._ready.shows(world, settings):
                return self._ready, True
            if self.waits:
                self._ready = Snapshots._recent = _filled(Snapshot.of(world, settings))
                return self._ready, True
            has_failed = self.error and self._wanted and self._wanted.world.layout == world.layout
            if not self._renewal and not has_failed:
                self._renew(Snapshot.of(world, settings))
            return self._ready, False

    def close(self) -> None:
        """End the other process."""
        if renewal := self._renewal:
            renewal.stop()

    def _renew(self, wanted: Snapshot) -> None:
        self._wanted, self.error = wanted, ""
        try:
            check_size(wanted.problem)
        except InputError as error:
            self._fail(error)
        else:
            self._renewal = Renewal(wanted.problem, self._count_end)

    def _count_end(self) -> None:
        self.version += 1

    def _collect(self) -> None:
        if self._renewal and self._wanted and (result := self._renewal.result) is not None:
            self._renewal = None
            if isinstance(result, Exception):
                self._fail(result)
            else:
                self._ready, self._wanted.bank = self._wanted, result

    def _fail(self, error: Exception) -> None:
        self.error = f"readings stay without transported scatter: {error}"
        logging.getLogger(__name__).error(self.error)


def _filled(snapshot: Snapshot) -> Snapshot:
    check_size(snapshot.problem)
    if (recent := Snapshots._recent) and recent.problem.digest == snapshot.problem.digest:
        snapshot.bank, snapshot.lattices = recent.bank, recent.lattices
        return snapshot
    Snapshots._recent = recent = None
    with progress("scatter", 100, "%") as bar:
        bar.bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
        snapshot.bank = cached_bank(snapshot.problem, lambda share: bar.update(99.9 * share))
    return snapshot
