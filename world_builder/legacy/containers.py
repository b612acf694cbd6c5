"""The solids that shield a source now, and did not in their tracer.

That never counted the stretch from the last surface to the source, and stopped at any collision
with the source's name in its own.
"""

from typing import NamedTuple

import numpy as np

from gazebo_radiation import Scene
from gazebo_radiation.description.records import Solid, Source

_DIRECTIONS = {"+x": (1, 0, 0), "-x": (-1, 0, 0), "+y": (0, 1, 0), "-y": (0, -1, 0)}
_REACH = 1000.0  # m


class Contained(NamedTuple):
    """A source, its container's solids, and the share that they pass along the world's axes."""

    source: Source
    solids: list[Solid]
    transmission: dict[str, float]

    def __str__(self) -> str:
        shares = ", ".join(f"{axis} {share:.3g}" for axis, share in self.transmission.items())
        names = " and ".join(solid.name for solid in self.solids)
        if not self.source.self_shielding:
            return f"{short_name(self.source)} is not shielded by {names}, as in their plugin"
        return f"{short_name(self.source)} is now shielded by {names}. Transmission: {shares}."


def short_name(source: Source) -> str:
    return source.name.rpartition("::")[2]


def is_marker(solid: Solid, source: Source) -> bool:
    """Tell whether a solid is in a source's model and named after it."""
    host = source.name.partition("::")[0]
    return solid.name.startswith(f"{host}::") and short_name(source) in solid.name


def contained_sources(scene: Scene, air: float) -> list[Contained]:
    """List the sources whose containers attenuate more than the air, whose mu is given in 1/m."""
    field, found = scene.placed_field(), []
    mu = np.array([(solid.material and solid.material.mu) or 0.0 for solid in field.solids])
    for source in field.sources:
        own = np.array([is_marker(solid, source) for solid in field.solids], bool)
        starts = np.tile(scene.pose_of(source)[:3, 3], (len(_DIRECTIONS), 1))
        rays = field.tracer.crossings(starts, starts + _REACH * np.array([*_DIRECTIONS.values()]))
        own[rays.solid[rays.enter < 1e-6]] = True
        own &= mu > air
        if own.any():
            shares = np.exp(-rays.weighted(mu * own)).tolist()
            solids = [field.solids[index] for index in np.flatnonzero(own)]
            found.append(Contained(source, solids, dict(zip(_DIRECTIONS, shares, strict=True))))
    return found
