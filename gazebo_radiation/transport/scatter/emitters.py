"""The sources whose photons can be followed, as a table of their lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import Source
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.cubature import Indices, SourcePoints
from gazebo_radiation.physics.emission import Lines
from radiation_core.transforms import Floats


class Emitters(NamedTuple):
    """`owner`, `energy` and `share` have a row for each line, and the rest one for each source."""

    owner: Indices
    energy: Floats
    share: Floats
    clouds: list[SourcePoints | None]
    self_shielding: list[bool]

    @classmethod
    def of(cls, sources: Sequence[Source], lines: Sequence[Lines]) -> "Emitters":
        return cls(
            np.repeat(np.arange(len(lines)), [len(each.energies) for each in lines]),
            np.concatenate([each.energies for each in lines]),
            np.concatenate([each.shares for each in lines]),
            [source.extent.cloud if source.extent else None for source in sources],
            [source.self_shielding for source in sources],
        )

    def birthplaces(
        self, owners: Indices, frames: Floats, tracer: Tracer, rng: np.random.Generator
    ) -> tuple[Floats, NDArray[np.int64]]:
        """Return a place in each of some sorted owners, and the solid that does not shield it."""
        places, ignored = frames[owners, :3, 3], np.full(len(owners), -1)
        present, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
        for owner, first, count in zip(present.tolist(), firsts, counts, strict=True):
            rows = slice(first, first + count)
            if cloud := self.clouds[owner]:
                chosen = cloud.points[rng.integers(len(cloud.points), size=count)]
                places[rows] += chosen @ frames[owner, :3, :3].T
            if not self.self_shielding[owner]:
                ignored[rows] = tracer.solid_at(places[rows])
        return places, ignored


def draw_lines(chances: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Return one line from each of `count` equal steps of chance, in rising order."""
    return np.searchsorted(np.cumsum(chances)[:-1], (np.arange(count) + rng.random(count)) / count)
