"""The factor on each source's strength: the one that was set, or else that of its schedule."""

from collections.abc import Mapping, Sequence

import numpy as np

from gazebo_radiation.description.records import ImportedField, Source
from gazebo_radiation.physics.schedules import Schedule
from radiation_core.transforms import Floats


class Strengths:
    """The factors of some sources, in their order, at any time. It never changes once made.

    Args:
        held: The factors that were set, by the source's name.

    Attributes:
        schedules: Those that are followed, each with the indices of its sources.
    """

    def __init__(
        self, sources: Sequence[Source | ImportedField], held: Mapping[str, float]
    ) -> None:
        self._steady = np.array([held.get(source.name, 1.0) for source in sources])
        self.schedules: dict[Schedule, list[int]] = {}
        for index, source in enumerate(sources):
            if source.schedule and source.name not in held:
                self.schedules.setdefault(source.schedule, []).append(index)

    def at(self, time: float) -> Floats:
        if not self.schedules:
            return self._steady
        factors = self._steady.copy()
        for schedule, indices in self.schedules.items():
            factors[indices] = schedule(time)
        return factors

    def corners(self, start: float, end: float) -> list[float]:
        """Return the times from `start` to `end` at which a factor may jump or bend."""
        return [time for schedule in self.schedules for time in schedule.corners(start, end)]
