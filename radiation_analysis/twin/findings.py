"""From a fit to what is reported: sources, groups that cannot be told apart, and what is unseen."""

from dataclasses import dataclass, replace

import numpy as np

from radiation_analysis.twin.candidates import Candidate
from radiation_analysis.twin.linear_model import DENSITY_ERROR, PLACE_PRIOR, LinearModel, Normal
from radiation_analysis.twin.sampler import sample
from radiation_core.transforms import Floats

_ENDS = 0.05, 0.95
_NORMAL_END = 1.645
_PHYSICS_ERROR = 0.04  # of an activity, from the transport and the nuclear data
_SURE = 0.97  # the probability from which a container is called active
_RESOLVED = 2.5  # An interval whose ends are within this factor needs no company.
_OPPOSED = -0.35  # the correlation from which two are rivals
_NOTICED = 5.0  # standard deviations, at which a source is found nine times in ten
_LEAST_PLACE_ERROR = 0.02  # m

Interval = tuple[float, float]


@dataclass(frozen=True)
class Finding:
    """One source, or several containers with their activity in common. Activities are in Bq.

    Attributes:
        shares: How the twin shares the activity among the members.
        box: The 90% interval of a free source's x, y and z, as rows.
    """

    members: list[Candidate]
    shares: Floats
    activity: float
    interval: Interval
    probability: float
    box: Floats | None = None

    @property
    def centre(self) -> Floats:
        return self.shares @ np.array([each.centre for each in self.members])


@dataclass(frozen=True)
class Findings:
    """The sources, strongest first.

    Attributes:
        limits: For each container, the least activity in Bq that would have shown.
        amplitudes: Those of the twin, for each column of the model.
        samples: Rows of amplitudes from the posterior.
    """

    sources: list[Finding]
    background: float
    background_interval: Interval
    limits: dict[str, float]
    amplitudes: Floats
    samples: Floats


def conclude(model: LinearModel, seed: int) -> Findings:
    count, rng = len(model.sources) - len(model.free), np.random.default_rng(seed)
    (gram, projections, total), times = model.normal(model.shared_errors()), model.inflation
    normal = Normal(gram / times, projections / times, total / times)
    samples = sample(normal, normal.solve()[0], count, seed)
    # A denser filling hides more activity behind the same readings.
    spreads = DENSITY_ERROR * np.array([1 - each.escape for each in model.sources])
    # What neighbouring readings have in common of their misfit, all of them may have.
    shared = np.hypot(_PHYSICS_ERROR, model.noise * np.sqrt(1 - 1 / model.inflation))
    errors = spreads * rng.normal(size=(len(samples), len(spreads)))
    spread = samples[:, :-1] * np.exp(errors + shared * rng.normal(size=(len(samples), 1)))
    groups = [*_grouped(samples[:, :count]), *([number] for number in model.free)]
    boxes = dict(zip(model.free, _boxes(model), strict=True))
    sources, amplitudes = [], np.zeros(len(model.amplitudes))
    for group in groups:
        sums, means = samples[:, group].sum(axis=1), samples[:, group].mean(axis=0)
        if (probability := float((sums > 0).mean())) >= _SURE:
            activity, shares = float(np.median(sums)), means / means.sum()
            members, interval = (
                [model.sources[n] for n in group],
                _interval(spread[:, group].sum(1)),
            )
            sources.append(
                Finding(members, shares, activity, interval, probability, boxes.get(group[0]))
            )
            amplitudes[group] = activity * shares
    amplitudes[-1] = background = float(np.median(samples[:, -1]))
    limits = _limits(normal, amplitudes > 0)
    return Findings(
        sorted(sources, key=lambda each: -each.activity),
        background,
        _interval(samples[:, -1]),
        {
            str(each.holder): float(limit)
            for each, limit in zip(model.sources[:count], limits, strict=False)
        },
        amplitudes,
        samples,
    )


def hiding(model: LinearModel, seeds: list[Candidate]) -> Floats:
    """Return the least activity that would have shown at each of some points."""
    return _NOTICED * np.sqrt(model.inflation / model.gains().information(model.responses(seeds)))


def _interval(samples: Floats) -> Interval:
    low, high = np.quantile(samples, _ENDS).tolist()
    return low, high


def _grouped(samples: Floats) -> list[list[int]]:
    """Join containers that are each in doubt, and of which one holds more as another holds less."""

    def is_open(sums: Floats) -> bool:
        low, high = _interval(sums)
        return high > _RESOLVED * low

    groups = [[n] for n in range(samples.shape[1])]
    done = [group for group in groups if not is_open(samples[:, group[0]])]
    groups = [group for group in groups if is_open(samples[:, group[0]])]
    while len(groups) > 1:
        sums = np.array([samples[:, group].sum(axis=1) for group in groups])
        sums = np.minimum(sums, np.quantile(sums, _ENDS[1], axis=1, keepdims=True))
        sums -= sums.mean(axis=1, keepdims=True)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-300
        correlations, joined = sums @ sums.T, set[int]()
        firsts, seconds = np.nonzero(np.triu(correlations < _OPPOSED))
        for pair in np.argsort(correlations[firsts, seconds]):
            if not joined & (both := {int(firsts[pair]), int(seconds[pair])}):
                joined |= both
                group = sorted(groups[firsts[pair]] + groups[seconds[pair]])
                (groups if is_open(samples[:, group].sum(axis=1)) else done).append(group)
        if not joined:
            break
        groups = [group for number, group in enumerate(groups) if number not in joined]
    return done + groups


def _limits(normal: Normal, is_found: np.ndarray) -> Floats:
    """Return each column's detection limit, with the found ones free to give way to it."""
    sizes = np.sqrt(np.diag(normal.gram).clip(1e-60))
    gram = normal.gram / np.outer(sizes, sizes)
    inverse = np.linalg.inv(gram[np.ix_(is_found, is_found)] + 1e-6 * np.eye(is_found.sum()))
    information = 1 - ((gram[:, is_found] @ inverse) * gram[:, is_found]).sum(axis=1)
    information[is_found] = 1 / np.diag(inverse)
    return _NOTICED / sizes / np.sqrt(information.clip(1e-6))


def _boxes(model: LinearModel) -> list[Floats]:
    """Return the intervals of the free sources' places, by Laplace's approximation."""
    if not model.free:
        return []
    shared, lit = model.shared_errors(), np.flatnonzero(model.amplitudes)
    columns = np.hstack([shared, model.columns[:, lit] * model.amplitudes[lit]])
    columns /= model.deviations[:, None] * np.sqrt(model.inflation)
    priors = np.r_[np.ones(shared.shape[1]), np.full(len(lit), 1e-2)]
    variances = np.diag(np.linalg.inv(columns.T @ columns + np.diag(priors)))[: shared.shape[1]]
    errors = PLACE_PRIOR * np.sqrt(variances[-3 * len(model.free) :]).reshape(-1, 3)
    boxes = []
    for number, error in zip(model.free, errors, strict=True):
        source = model.sources[number]
        error = error * (1 if source.normal is None else 1 - source.normal**2)
        reach = _NORMAL_END * np.hypot(error, _LEAST_PLACE_ERROR)
        boxes.append(np.column_stack([source.centre - reach, source.centre + reach]))
    return boxes


def mirror_image(model: LinearModel, source: Candidate) -> Candidate:
    """Return a point at the height that readings on one level could take for a source's."""
    height = 2 * float(np.median(model.data.points[:, 2])) - source.centre[2]
    return replace(source, centre=np.r_[source.centre[:2], height])
