"""The radiation field of a fixed set of solids and sources, wherever their carriers are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.spreading import spreading
from gazebo_radiation.scene.carriers import Carriers
from gazebo_radiation.scene.parts import Detector, ImportedField, Material, Part, Solid, Source
from radiation_core.sensitivity import mean_sensitivity
from radiation_core.transforms import Floats, apply, invert

_RAYS_PER_CHUNK = 8192
STILL = 1e-9  # m or rad: less than this is the jitter of a body at rest, not a move


@dataclass(frozen=True)
class Contribution:
    """What one source gives at one point. `crossed` goes from the source on, with lengths in m."""

    source: Source | ImportedField
    distance: float
    unshielded: float
    transmission: float
    value: float
    crossed: list[tuple[Solid, float]]


class Riders:
    """Parts on carriers, and which of them have moved since they were last asked for."""

    def __init__(self, parts: Sequence[Part], carriers: Carriers) -> None:
        self.carriers = carriers.indices([part.carrier for part in parts])
        self.offsets = np.array([part.pose for part in parts]).reshape(-1, 4, 4)
        self._seen = carriers.world()[self.carriers]
        self.poses = self._seen @ self.offsets

    def follow(self, world: Floats) -> np.ndarray:
        """Take the carriers' new poses, and return the indices of the parts that moved."""
        now = world[self.carriers]
        moved = np.flatnonzero((np.abs(now - self._seen) > STILL).reshape(-1, 16).any(axis=1))
        if len(moved):
            self._seen[moved] = now[moved]
            self.poses[moved] = now[moved] @ self.offsets[moved]
        return moved


class Field:
    """Equation 3 of Wright et al. 2021: each source is spread and attenuated on its own.

    Attributes:
        changes: Counts the times that a solid or a source has moved.
    """

    def __init__(
        self,
        solids: list[Solid],
        sources: list[Source | ImportedField],
        air: Material | None,
        carriers: Carriers,
    ) -> None:
        self.solids = [solid for solid in solids if solid.material is not None]
        self.sources = [source for source in sources if isinstance(source, Source)]
        self.imported = [source for source in sources if isinstance(source, ImportedField)]
        self.changes = 0
        materials = [solid.material for solid in solids if solid.material is not None]
        self._air_mu = air.mu if air else 0.0
        self._mu = np.array([material.mu for material in materials], dtype=np.float64)
        self._strengths = np.array([source.rate_at_1m for source in self.sources], dtype=np.float64)
        self._solids, self._sources = Riders(self.solids, carriers), Riders(self.sources, carriers)
        self._imported = Riders(self.imported, carriers)
        self._placed = carriers.world()
        self.carriers = np.unique(
            np.concatenate([r.carriers for r in (self._solids, self._sources, self._imported)])
        )
        self.tracer = Tracer(
            [solid.shape() for solid in self.solids],
            self._solids.poses,
            priority=[material.priority for material in materials],
            opacity=self._mu,
        )

    def place(self, world: Floats) -> None:
        """Move the solids and sources to where their carriers' world poses put them."""
        if world is self._placed:
            return
        self._placed = world
        moved = self._solids.follow(world)
        if len(moved):
            self.tracer.move(moved, self._solids.poses[moved])
        if len(moved) + len(self._sources.follow(world)) + len(self._imported.follow(world)):
            self.changes += 1

    def rates(
        self,
        poses: Floats,
        detectors: Sequence[Detector | None],
        on_progress: Callable[[int], object] | None = None,
    ) -> tuple[Floats, np.ndarray]:
        """Return the rate in cps that each detector has at its pose. None is an ideal one.

        The second array marks the poses that lie outside an imported field's data.
        """
        rates, beyond = np.empty(len(poses)), np.zeros(len(poses), bool)

        def total(part: slice) -> None:
            unshielded, transmission, _ = self._terms(poses[part], detectors[part])
            if on_progress is not None:
                on_progress(len(unshielded))
            rates[part] = (unshielded * transmission).sum(axis=1)
            for index in range(len(self.imported)):
                values, outside = self._look_up(index, poses[part], detectors[part])
                rates[part] += values
                beyond[part] |= outside

        chunk = max(1, _RAYS_PER_CHUNK // max(1, len(self.sources)))
        map_chunks(total, len(poses), chunk)
        return rates, beyond

    def _look_up(
        self, index: int, poses: Floats, detectors: Sequence[Detector | None]
    ) -> tuple[Floats, np.ndarray]:
        source = self.imported[index]
        values, inside = source.lookup(apply(invert(self._imported.poses[index]), poses[:, :3, 3]))
        # The field says nothing of direction, so it is taken to come from all sides alike.
        values *= [mean_sensitivity(d.sensitivity) if d else 1.0 for d in detectors]
        return values * (inside | (source.outside == "nearest")), ~inside & (
            source.outside == "flag"
        )

    def explain(self, pose: Floats, detector: Detector | None) -> list[Contribution]:
        unshielded, transmission, distance = (t[0] for t in self._terms(pose[None], [detector]))
        starts = self._sources.poses[:, :3, 3]
        found = self.tracer.crossings(starts, np.broadcast_to(pose[:3, 3], starts.shape))
        lengths = (found.leave - found.enter).tolist()
        crossed = [(self.solids[s], length) for s, length in zip(found.solid, lengths, strict=True)]
        looked_up = [
            float(self._look_up(i, pose[None], [detector])[0][0]) for i in range(len(self.imported))
        ]
        return [
            Contribution(source, 0.0, value, 1.0, value, [])
            for source, value in zip(self.imported, looked_up, strict=True)
        ] + [
            Contribution(
                source,
                float(distance[i]),
                float(unshielded[i]),
                float(transmission[i]),
                float(unshielded[i] * transmission[i]),
                crossed[found.offsets[i] : found.offsets[i + 1]],
            )
            for i, source in enumerate(self.sources)
        ]

    def _terms(
        self, poses: Floats, detectors: Sequence[Detector | None]
    ) -> tuple[Floats, Floats, Floats]:
        """Return the unshielded rate, the transmission and the distance, as (poses, sources)."""
        points, origins = poses[:, :3, 3], self._sources.poses[:, :3, 3]
        towards = origins - points[:, None]
        distance = np.sqrt(np.einsum("ijk,ijk->ij", towards, towards))
        unshielded = self._strengths * spreading(distance)
        for detector in filter(None, dict.fromkeys(detectors)):
            if detector.sensitivity is not None or detector.range < np.inf:
                rows = [row for row, other in enumerate(detectors) if other is detector]
                directions = towards[rows] @ poses[rows, :3, :3]
                unshielded[rows] *= _response(detector, directions, distance[rows])
        starts, ends = np.tile(origins, (len(points), 1)), np.repeat(points, len(origins), axis=0)
        found = self.tracer.crossings(starts, ends, threads=1)
        depth = found.weighted(self._mu - self._air_mu).reshape(distance.shape)
        return unshielded, np.exp(-depth - self._air_mu * distance), distance


def _response(detector: Detector, directions: Floats, distance: Floats) -> Floats:
    response = (distance < detector.range).astype(np.float64)
    if detector.sensitivity is not None:
        # A source at the detector itself has no direction, and counts as straight ahead.
        directions[distance == 0] = (1.0, 0.0, 0.0)
        units = directions / np.where(distance > 0, distance, 1.0)[..., None]
        response *= detector.sensitivity(units.reshape(-1, 3)).reshape(distance.shape)
    return response
