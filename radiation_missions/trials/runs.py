"""What identifies a run of a trial, and what is known of it afterwards."""

from dataclasses import dataclass
from typing import NamedTuple


class Job(NamedTuple):
    seed: int
    method: str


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
