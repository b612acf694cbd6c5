"""The whole fit of a survey to a site."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from radiation_analysis.twin import checks
from radiation_analysis.twin.candidates import Candidate
from radiation_analysis.twin.findings import Findings, conclude, hiding
from radiation_analysis.twin.forward import Forward, Responses
from radiation_analysis.twin.linear_model import LinearModel
from radiation_analysis.twin.observations import Observations
from radiation_analysis.twin.search import search
from radiation_analysis.twin.spaces import Space
from radiation_core.cli import progress
from radiation_core.transforms import Floats

_ROUNDS = 3  # of transport, at most
_MATTERS = 0.03  # of some reading
_MOVED = 0.06  # m, after which a source's scatter is transported again
_HIDDEN, _MOST_HIDDEN = 0.01, 16  # the transmission to any reading, under which only scatter tells
_SPOTS, _OUTSIDE = 20, 1.0  # along each side, and m beyond the survey
_IN_SIGHT = 0.5  # the transmission to some reading
_SURVEYED = 3.0  # m from a reading


@dataclass(frozen=True)
class Reconstruction:
    """A fit, with all that is known of its worth.

    Attributes:
        hiding: The activity in Bq from which a bare point would have shown, at nine in ten of the
            places that are in sight of the readings, and within 3 m of them.
    """

    model: LinearModel
    findings: Findings
    agreement: checks.Agreement
    hiding: float | None
    next_reading: Floats | None
    warnings: list[str]


def reconstruct(
    data: Observations,
    forward: Forward,
    containers: list[Candidate],
    space: Space,
    usual_background: float | None,
    seed: int,
) -> Reconstruction:
    with progress("fit", _ROUNDS + 2, "step") as bar:
        model = LinearModel(data, Responses(forward, data.poses), containers)
        model.reweigh(3)
        search(model, space)
        bar.update()
        for number in range(_ROUNDS):
            if (number and _is_learnt(model)) or not _learn(model, not number):
                break
            model.set_sources(model.sources)
            model.reweigh()
            model.find_densities()
            model.reweigh()
            search(model, space)
            bar.update()
        model.reweigh(3, trust=0.9)
        findings, warnings = conclude(model, seed), list[str]()
        bar.update()
    agreement = checks.agreement(model, findings, warnings)
    warnings += checks.doubts(model, findings, space, usual_background)
    unseen = _hiding(model, space)
    spot = checks.next_reading(model, findings, _spots(data.points, space))
    return Reconstruction(model, findings, agreement, unseen, spot, warnings)


def _hiding(model: LinearModel, space: Space) -> float | None:
    points, gaps = model.data.points, KDTree(model.data.points)
    near = [s for s in space.seeds if s.escape == 1 and gaps.query(s.centre)[0] < _SURVEYED]
    if not near:
        return None
    passed = model.responses(near) / model.responses.forward.unshielded(near, points)
    in_sight = list(itertools.compress(near, passed.max(axis=0) > _IN_SIGHT))
    return float(np.quantile(hiding(model, in_sight), 0.9)) if in_sight else None


def _weighty(model: LinearModel) -> np.ndarray:
    parts = model.columns[:, :-1] * model.amplitudes[:-1]
    return np.flatnonzero((parts > _MATTERS * model.fitted[:, None]).any(axis=0))


def _is_learnt(model: LinearModel) -> bool:
    """Tell whether the whole field is known of all that gives much of any reading."""
    parts, fitted = model.columns[:, :-1] * model.amplitudes[:-1], model.fitted
    new = [
        n for n in _weighty(model) if model.responses.distance_to_learnt(model.sources[n]) > _MOVED
    ]
    return (
        not model.responses.forward.transport
        or not (parts[:, new].sum(axis=1) > 0.25 * fitted).any()
    )


def _learn(model: LinearModel, with_hidden: bool) -> bool:
    """Work out the whole field of the sources that matter, and of containers out of sight."""
    chosen, forward = _weighty(model).tolist(), model.responses.forward
    activities = model.amplitudes[:-1].copy()
    if with_hidden and forward.transport and model.sources:
        bare = forward.unshielded(model.sources, model.data.points)
        passed = (model.columns[:, :-1] / bare).max(axis=0)
        hidden = [n for n in np.argsort(-bare.max(axis=0)).tolist() if passed[n] < _HIDDEN][
            :_MOST_HIDDEN
        ]
        activities[hidden] = np.median(model.data.values[:, None] / bare[:, hidden], axis=0)
        chosen = sorted({*chosen, *hidden})
    chosen = [number for number in chosen if activities[number] > 0]
    if chosen:
        model.responses.learn([model.sources[n] for n in chosen], activities[chosen])
    return bool(chosen)


def _spots(points: Floats, space: Space) -> Floats:
    """Return places near the survey, at its usual height, that are clear of solids."""
    low, high = points.min(axis=0) - _OUTSIDE, points.max(axis=0) + _OUTSIDE
    axes = np.linspace(low[:2], high[:2], _SPOTS).T
    spots = np.array(list(itertools.product(*axes, [np.median(points[:, 2])])))
    spots = spots[KDTree(points).query(spots)[0] < _SURVEYED]
    around = spots[:, None] + 0.25 * np.array(
        [(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]
    )
    return spots[~space.is_solid(around.reshape(-1, 3)).reshape(-1, 5).any(axis=1)]
