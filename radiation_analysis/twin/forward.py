"""What a becquerel in each candidate gives at the readings, by the simulator's own physics.

Straight rays with build-up are cheap, and serve for all candidates. Transport is dear, so it is run
for those that a fit has found, and their neighbours borrow what it adds.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from gazebo_radiation.description.records import Extent, ImportedField, Source, View
from gazebo_radiation.geometry.threads import map_chunks
from gazebo_radiation.physics import clouds
from gazebo_radiation.physics.emission import Emission
from gazebo_radiation.physics.quantities import MonteCarlo
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.transport.field import Field
from gazebo_radiation.transport.media import Media
from gazebo_radiation.transport.rays import RayTransport, Shielding, Terms, cast_rays
from radiation_analysis.twin.candidates import Candidate, Mixture
from radiation_analysis.twin.instrument import Instrument
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, apply

_RAYS_AT_ONCE = 100_000
_ROUGH, _FINE = 0.06, 0.02  # the tolerances of sums over volumes
_BORROWED = 2.0  # m, within which a candidate scatters as a transported one does
_AROUND = 0.12 * np.vstack([np.eye(3), -np.eye(3)])  # m: a pose's error, and a window's way
_PROBES = 6  # rays from a source to a reading, to find which solids matter on the way
_MATTERS = 0.01  # of a reading
_SOFTENED = 0.8  # Build-up takes back so little of what a denser shield stops.


class Forward:
    """The forward model of a world with no sources. Values are in the readings' unit for 1 Bq."""

    def __init__(self, scene: Scene, instrument: Instrument, transport: MonteCarlo | None) -> None:
        self.scene, self._scale, self._view = scene, instrument.scale, instrument.view
        field = scene.placed_field()
        self.solids, self._media = field.solids, Media(field.solids, scene.surroundings.air)
        self.transport = transport if self._media.scatter and self.solids else None
        self._shielding = Shielding(field.tracer, self._media, [])
        self._via = RayTransport(self._shielding, self._view.response)
        self._terms = functools.cache(self._new_terms)
        self._volumes = functools.lru_cache(2)(
            lambda own: self._field(own, np.ones(len(own)), _ROUGH)
        )

    def straight(self, candidates: Sequence[Candidate], poses: Floats) -> Floats:
        """Return the values (poses, candidates) by straight rays with build-up."""
        values = np.zeros((len(poses), len(candidates)))
        if filled := [n for n, each in enumerate(candidates) if each.fills]:
            field = self._volumes(tuple(candidates[n] for n in filled))
            values[:, filled] = field.by_source(poses, self._view)[0]
        for mixture in {each.mixture for each in candidates if not each.fills}:
            own = [n for n, c in enumerate(candidates) if not c.fills and c.mixture == mixture]
            samples = [candidates[n].samples() for n in own]
            sizes = np.array(list(map(len, samples)))
            found = self._from_points(mixture, np.vstack(samples), poses)
            values[:, own] = np.add.reduceat(found, np.cumsum(sizes) - sizes).T / sizes
        return values * self._scale

    def exact(
        self, candidates: Sequence[Candidate], activities: Floats, poses: Floats
    ) -> tuple[Floats, Floats]:
        """Return the values as `map` has them, and their sum's variance at those activities."""
        view: View = self._view.with_transport(self.transport)
        values, whole = self._field(candidates, activities, _FINE).by_source(poses, view)
        return values * self._scale / activities, (whole.errors * self._scale) ** 2

    def unshielded(self, candidates: Sequence[Candidate], points: Floats) -> Floats:
        """Return about what each would give with only its own holder in the way."""
        squares = cdist(points, np.reshape([c.centre for c in candidates], (-1, 3)), "sqeuclidean")
        at_1m = [self.at_1m(each.mixture) * each.escape for each in candidates]
        return self._scale * np.array(at_1m) / (squares + 0.1)

    def by_density(self, candidates: Sequence[Candidate], parts: Floats, points: Floats) -> Floats:
        """Return the change of the readings for a relative rise in each solid's density.

        There is a column for each solid that matters. A source's own holder is left out.

        Args:
            parts: What each candidate gives at each point.
        """
        changes, totals = np.zeros((len(points), len(self.solids))), parts.sum(axis=1)
        for each, part in zip(candidates, parts.T, strict=True):
            rows = np.flatnonzero(part > _MATTERS * totals)
            starts = self._probes(each)
            found = self._shielding.tracer.crossings(
                np.tile(starts, (len(rows), 1)), np.repeat(points[rows], len(starts), axis=0)
            )
            rays = np.repeat(np.arange(len(found)), np.diff(found.offsets))
            depths = (found.leave - found.enter) * self._media.opacities[found.solid]
            depths[found.enter == 0] = 0
            passed = np.exp(-np.bincount(rays, depths, len(found)).clip(max=300))
            passed = passed.reshape(len(rows), len(starts))
            shares = (part[rows, None] * passed / passed.sum(axis=1, keepdims=True)).ravel()
            np.add.at(changes, (rows[rays // len(starts)], found.solid), -shares[rays] * depths)
        return _SOFTENED * changes[:, (-changes > 0.1 * totals[:, None]).any(axis=0)]

    def _probes(self, candidate: Candidate) -> Floats:
        if candidate.fills is None:
            return candidate.samples()[:: 19 // _PROBES]
        points = clouds.volume(candidate.fills.shape()).points[:_PROBES]
        return apply(self.scene.pose_of(candidate.fills), points)

    def _from_points(self, mixture: Mixture, starts: Floats, poses: Floats) -> Floats:
        terms, views = self._terms(mixture), [self._view] * len(poses)

        def some(part: slice) -> Floats:
            own = np.repeat(starts[part], len(poses), axis=0)
            rows = np.arange(len(own)) % len(poses)
            return self._via.values(cast_rays(terms, 0 * rows, own, poses, views, rows))[0]

        found = map_chunks(some, len(starts), max(_RAYS_AT_ONCE // len(poses), 1))
        return np.concatenate(found).reshape(len(starts), len(poses))

    def _new_terms(self, mixture: Mixture) -> Terms:
        answers = _emission(mixture, 1.0).answers(self._view.response, None)
        if not answers:
            cause = f"{mixture[0][0]} emits no photons that this detector would count"
            raise InputError(Place("--nuclide"), cause)
        return Terms.of([(0, self._via.number_of(lines), factor) for lines, factor in answers])

    def at_1m(self, mixture: Mixture) -> float:
        return _at_1m(mixture, self._view)

    def _field(
        self, candidates: Sequence[Candidate], activities: Floats, tolerance: float
    ) -> Field:
        sources: list[Source | ImportedField] = []
        for number, (each, activity) in enumerate(zip(candidates, activities, strict=True)):
            self._terms(each.mixture)
            body, pose, extent = "", each.pose, None
            if solid := each.fills:
                body, pose, shape = solid.body, solid.pose, solid.shape()
                extent = Extent("", clouds.volume(shape), tolerance, shape)
            elif each.radius:
                extent = Extent("", clouds.disc(each.radius), tolerance)
            emission = _emission(each.mixture, float(activity))
            sources.append(Source(str(number), body, pose, Place("locate"), emission, extent))
        return Field(self.solids, sources, self.scene.surroundings.air, None, self.scene.bodies)


def _emission(mixture: Mixture, activity: float) -> Emission:
    return Emission(activity, "activity", ("gamma",), mixture)


@functools.lru_cache(maxsize=64)
def _at_1m(mixture: Mixture, view: View) -> float:
    ((lines, factor),) = _emission(mixture, 1.0).answers(view.response, None)
    return factor * float(view.response.per_photon(np.array(lines.energies)) @ lines.shares)


class Responses:
    """The best values that are known at one set of poses.

    Attributes:
        variances: Those of the transported field at each pose.
        is_settled: Whether there is no scatter that is yet to be learnt for the first time.
    """

    def __init__(self, forward: Forward, poses: Floats) -> None:
        self.forward, self.poses = forward, poses
        self.variances, self.is_settled = np.zeros(len(poses)), forward.transport is None
        self._straight: dict[Candidate, Floats] = {}
        self._exact: dict[Candidate, Floats] = {}
        self.edges = functools.lru_cache(64)(self._edges)

    def keep(self, candidates: Sequence[Candidate]) -> None:
        """Remember the straight rays of those that will be asked for again."""
        if new := [each for each in candidates if each not in self._straight]:
            found = self.forward.straight(new, self.poses).T.astype(np.float32)
            self._straight |= dict(zip(new, found, strict=True))

    def learn(self, candidates: Sequence[Candidate], activities: Floats) -> None:
        """Work out the whole field of some sources, at about their true activities."""
        self.keep(candidates)
        values, self.variances = self.forward.exact(candidates, activities, self.poses)
        self._exact = {each: own for each, own in self._exact.items() if each.fills}
        self._exact |= dict(zip(candidates, values.T, strict=True))
        self.is_settled = True

    def _edges(self, source: Candidate) -> Floats:
        """Return how much its values vary within a detector's reach, beyond the inverse square."""
        poses = np.repeat(self.poses[None], len(_AROUND), axis=0)
        poses[..., :3, 3] += _AROUND[:, None]
        values = self.forward.straight([source], poses.reshape(-1, 4, 4)).reshape(len(_AROUND), -1)
        squares = ((poses[..., :3, 3] - source.centre) ** 2).sum(axis=2) + source.radius**2 + 0.01
        return np.asarray((values * squares).std(axis=0) / squares.mean(axis=0))

    def distance_to_learnt(self, candidate: Candidate) -> float:
        alike = [each.centre for each in self._exact if each.fills is candidate.fills]
        return float(cdist([candidate.centre], alike).min()) if alike else np.inf

    def __call__(self, candidates: Sequence[Candidate]) -> Floats:
        """Return the values (poses, candidates)."""
        values = np.empty((len(candidates), len(self.poses)))
        new = [n for n, each in enumerate(candidates) if each not in self._straight]
        if new:
            values[new] = self.forward.straight([candidates[n] for n in new], self.poses).T
        lenders = list(self._exact) if self.forward.transport and candidates else []
        gaps = (
            cdist(*([c.centre for c in own] for own in (candidates, lenders))) if lenders else None
        )
        for number, each in enumerate(candidates):
            if each in self._straight:
                values[number] = self._exact.get(each, self._straight[each])
            if gaps is not None and each not in self._exact and gaps[number].min() < _BORROWED:
                values[number] = self._borrowed(
                    values[number], each, lenders[gaps[number].argmin()]
                )
        return values.T

    def _borrowed(self, own: Floats, borrower: Candidate, lender: Candidate) -> Floats:
        exact, straight = self._exact[lender], self._straight[lender].astype(np.float64)
        share = np.sqrt(borrower.escape / lender.escape)  # Most of what is scattered leaves too.
        if borrower.mixture != lender.mixture:
            share *= self.forward.at_1m(borrower.mixture) / self.forward.at_1m(lender.mixture)
        kept = np.minimum(exact / (straight + 1e-300), 1)
        return own * kept + share * np.maximum(exact - straight, 0)
