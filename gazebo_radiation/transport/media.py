"""The materials of a world, and the model of transport through them for each kind of radiation."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gazebo_radiation.description.records import Material, Solid
from gazebo_radiation.geometry.crossings import Crossings
from gazebo_radiation.geometry.shapes import Box, MeshCopy
from gazebo_radiation.physics.emission import Lines
from gazebo_radiation.physics.interactions import Interactions, tabulate
from gazebo_radiation.physics.particles import ParticleTransport
from gazebo_radiation.physics.paths import Paths
from gazebo_radiation.physics.photons import PhotonTransport
from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.physics.substances import Medium, Substance, named
from radiation_core.errors import InputError
from radiation_core.transforms import Floats


class FlatTransport:
    """Beer and Lambert's law for a source of unknown energy. The last coefficient is the air's."""

    def __init__(self, mu: Sequence[float]) -> None:
        self._mu = np.array(mu, dtype=np.float64)

    def along(self, paths: Paths) -> tuple[Floats, Floats]:
        return np.exp(-paths.sums(self._mu)), np.zeros(len(paths.distance))


Transport = FlatTransport | PhotonTransport | ParticleTransport


class Media:
    """The distinct materials of a scene's solids, and last its air, where None is ordinary air."""

    def __init__(self, solids: Sequence[Solid], air: Material | None) -> None:
        self._solids = solids
        self._air = air
        numbers: dict[Medium, int] = {}
        media = [solid.material.medium for solid in solids if solid.material]
        self.of_solid = np.array([numbers.setdefault(m, len(numbers)) for m in media], np.int64)
        self._distinct = list(numbers)
        self._widths = np.array([_slab_width(solid) for solid in solids], dtype=np.float64)

    def paths(self, found: Crossings, distance: Floats) -> Paths:
        rows = found.offsets, found.solid, found.enter, found.leave
        return Paths(*rows, np.ascontiguousarray(distance), self.of_solid, self._widths)

    @cached_property
    def opacities(self) -> Floats:
        """A coefficient for each solid, by which to rank them."""
        mu = [m if isinstance(m, float) else m.mu([662.0])[0] for m in self._distinct]
        return np.array(mu, dtype=np.float64)[self.of_solid]

    @property
    def scatter(self) -> bool:
        """Whether any is a substance, since a mere coefficient only absorbs."""
        return any(isinstance(medium, Substance) for medium in self._with_air())

    def interactions(self) -> Interactions:
        return tabulate(self._with_air())

    def transport(self, lines: Lines, response: Response) -> Transport:
        if not lines.energies:
            return FlatTransport([*map(self._coefficient, self._distinct), self._air_coefficient()])
        media = self._with_air()
        energies, shares = np.array(lines.energies), np.array(lines.shares)
        if lines.particle == "gamma":
            return PhotonTransport(energies, shares, media, response.per_photon, response.buildup)
        return ParticleTransport(lines.particle, energies, shares, media)

    def _with_air(self) -> list[Medium]:
        return [*self._distinct, self._air.medium if self._air else named("air")]

    def _air_coefficient(self) -> float:
        return self._coefficient(self._air.medium) if self._air else 0.0

    def _coefficient(self, medium: Medium) -> float:
        if isinstance(medium, float):
            return medium
        if medium == named("air"):
            return 0.0
        holder = next((s for s in self._solids if s.material and s.material.medium == medium), None)
        what = f"{holder.material} in {holder.name} ({holder.place})" if holder else "the air"
        raise InputError(
            None,
            f"this source has no energy, so the attenuation of {what} is unknown. Give the source "
            'a <nuclide> or an <energy>, or the material a coefficient, such as mu="20 1/m".',
        )


def _slab_width(solid: Solid) -> float:
    """Return the thickness of a wall or a skin. Other forms have none to slant through."""
    if solid.material and solid.material.thickness:
        return solid.material.thickness
    if isinstance(shape := solid.shape(), Box):
        least, middle, _ = sorted(shape.size)
    elif isinstance(shape, MeshCopy):
        least, middle, _ = sorted(shape.bounds[1] - shape.bounds[0])
    else:
        return np.inf
    return least if 2 * least <= middle else np.inf
