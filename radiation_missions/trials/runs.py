"""What identifies a run of a trial, and what is known of it afterwards."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Entrant(NamedTuple):
    """A user's code in a trial.

    Attributes:
        kind: `estimator`, `mission` or `node`.
        name: Its `module:Class`, or a node's command.
        folder: The working folder in which it was named.
        patience: The longest that it may take over a step, in s of wall time.
        digest: That of its files.
    """

    kind: str
    name: str
    folder: Path
    patience: float
    digest: str


class Job(NamedTuple):
    """One run to make, and the folder of its `bag`, if it is to be recorded."""

    seed: int
    method: str
    entrant: Entrant | None = None
    bag: Path | None = None

    @property
    def guest(self) -> Entrant | None:
        """The user's code that drives the robot, if any does."""
        return self.entrant if self.entrant and self.entrant.kind != "estimator" else None


@dataclass(frozen=True)
class Failure:
    """A run that a user's code broke off. It has no dose, which would flatter it."""

    seed: int
    method: str
    error: str
    success: bool = False
    dose: None = None
    time: None = None

    def __str__(self) -> str:
        return f"{self.method}, seed {self.seed}: {self.error}"


@dataclass(frozen=True)
class MissionOutcome:
    """What every run of a search or an inspection has.

    Attributes:
        doubtful_dose: The part that came through more shielding than the data cover.
    """

    seed: int
    method: str
    success: bool
    dose: float
    doubtful_dose: float
    time: float
    finished: bool
    collided: bool
