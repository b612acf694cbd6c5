"""Filling a bank in another process, so that readings keep their rate in the meantime."""

import os
import pickle
import re
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.transport.scatter.banking import Problem
from gazebo_radiation.transport.scatter.cache import cached_bank, stored_bank, write_bank
from gazebo_radiation.transport.scatter.gather import Bank, Gatherer
from gazebo_radiation.transport.scatter.next_event import worth_table
from radiation_core.cli import progress
from radiation_core.errors import RunError
from radiation_core.processes import Child, python_command

_POLL = 0.1  # s


class Renewal:
    """One bank on its way. Its thread calls `on_end` last.

    Attributes:
        share: How much of the work is done.
        result: The bank, or why there is none. It is None until the end.
    """

    def __init__(self, problem: Problem, on_end: Callable[[], None]) -> None:
        self.share = 0.0
        self.result: Bank | Exception | None = None
        self._problem, self._on_end, self._stop = problem, on_end, threading.Event()
        self._thread = threading.Thread(target=self._work, name="scatter", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(6.0)

    def _work(self) -> None:
        try:
            if bank := stored_bank(self._problem) or self._computed():
                _rehearse(self._problem, bank)
                self.result = bank
        except (RunError, OSError) as error:
            self.result = error
        self._on_end()

    def _computed(self) -> Bank | None:
        with tempfile.TemporaryDirectory() as folder, progress("scatter", 100, "%") as bar:
            Path(folder, "problem").write_bytes(pickle.dumps(self._problem))
            command = [*python_command(f"from {__name__} import main; main()"), folder]
            with Child("the process that computes scatter", command) as child:
                while not child.succeeded():
                    if self._stop.wait(_POLL):
                        return None
                    self.share = sum(map(float, re.findall(r"^done (\S+)\n", child.output(), re.M)))
                    bar.update(round(100 * self.share) - bar.n)
            bank = stored_bank(self._problem) or stored_bank(self._problem, Path(folder, "bank"))
        if bank is None:
            raise RunError("the scatter was computed, but its file cannot be read")
        return bank


def _rehearse(problem: Problem, bank: Bank) -> None:
    """Compile or load the code that gathers, which the first reading would otherwise wait for."""
    world = problem.tracer, problem.matter, worth_table(Response("fluence")), problem.strengths
    gatherer, point = Gatherer(bank, *world), np.array(problem.region[0])
    gatherer.gather(point, [gatherer.guide(point, 0)], 0, 0)


def main() -> None:
    """Solve the problem in the folder that is named. If the cache will not, that takes the bank."""
    os.nice(10)
    folder = Path(sys.argv[1])
    problem = pickle.loads((folder / "problem").read_bytes())
    bank = cached_bank(problem, lambda share: os.write(1, f"done {share}\n".encode()))
    _rehearse(problem, bank)
    if stored_bank(problem) is None:
        write_bank(folder / "bank", problem, bank)
