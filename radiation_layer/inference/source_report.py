"""The sources that a posterior has found, with intervals that take in its rival solutions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from radiation_core.transforms import Floats
from radiation_layer.inference.model_search import MOST_SOURCES
from radiation_layer.inference.pair_test import PairTest
from radiation_layer.inference.posterior import Posterior

LEVEL = 0.9
"""The probability that an interval holds the truth."""

UNEXPLAINED = 0.4
"""The highest probability of a source, while the fit does not explain the readings."""

_SAMPLES = 300
_SKEW = 0.05  # Uneven scatter moves a source by so much of its share, times the nearest distance.

Interval = tuple[float, float]


@dataclass(frozen=True)
class FoundSource:
    """A source, in m. Its strength is the rate at 1 m, with no shield and no dead time.

    Attributes:
        probability: That of the solutions which have this source, or one in its stead.
    """

    x: float
    y: float
    z: float
    strength: float
    x_interval: Interval
    y_interval: Interval
    z_interval: Interval
    strength_interval: Interval
    probability: float


@dataclass(frozen=True)
class SourceReport:
    """The best solution, strongest source first.

    Attributes:
        doubts: A sentence for each reason not to trust it.
    """

    sources: list[FoundSource]
    background: float
    background_interval: Interval
    doubts: list[str]

    def unexplained(self) -> "SourceReport":
        """Return this with no source that is sure."""
        sources = [replace(s, probability=min(s.probability, UNEXPLAINED)) for s in self.sources]
        return replace(self, sources=sources)

    def scaled(self, factor: float) -> "SourceReport":
        """Return this in another unit."""

        def both(ends: Interval) -> Interval:
            return ends[0] * factor, ends[1] * factor

        sources = [
            replace(
                each,
                strength=each.strength * factor,
                strength_interval=both(each.strength_interval),
            )
            for each in self.sources
        ]
        return SourceReport(
            sources, self.background * factor, both(self.background_interval), self.doubts
        )


def report_sources(posterior: Posterior) -> SourceReport:
    """Sample the posterior as of the posterior's last update."""
    best, likelihood = posterior.solutions[0], posterior.likelihood
    drawn: list[list[Floats]] = [[] for _ in best.sources]
    backgrounds, doubts = [], []
    for solution, samples in posterior.samples(_SAMPLES):
        backgrounds.append(np.exp(samples[:, 0]))
        gaps = cdist(best.sources[:, :2], solution.sources[:, :2])
        for own, other in zip(*linear_sum_assignment(gaps), strict=True):
            drawn[own].append(samples[:, 2 + 4 * other : 6 + 4 * other])
    mirror = _mirror(likelihood.data.places, posterior.prior.height is None)
    sources = []
    for optimum, parts in zip(best.sources, drawn, strict=True):
        samples = np.vstack(parts)
        probability = len(samples) / _SAMPLES
        samples = np.vstack([samples, *(_reflected(samples, *plane) for plane in mirror)])
        samples[:, 3] = np.exp(samples[:, 3])
        nearest = cdist(optimum[None, :3], likelihood.data.places).min()
        skew = _SKEW * posterior.prior.backscatter * nearest
        samples[:, :2] += np.random.default_rng(0).normal(0, skew, (len(samples), 2))
        x, y, z = optimum[:3].tolist()
        xs, ys, zs, strengths = map(_interval, samples.T)
        strengths = strengths[0] / (1 + posterior.prior.backscatter), strengths[1]
        sources.append(
            FoundSource(x, y, z, float(np.exp(optimum[3])), xs, ys, zs, strengths, probability)
        )
    if sources and any(abs(normal[2]) < 0.5 for _, normal in mirror):
        doubts.append("the readings lie along one line, so a source may be on either side of it")
    unsure = sum(
        share
        for solution, share in zip(posterior.solutions, posterior.shares, strict=True)
        if len(solution.sources) != len(best.sources)
    )
    if unsure > 1 - LEVEL:
        doubts.append(f"another number of sources has a probability of {unsure:.0%}")
    if doubles := PairTest(posterior).unresolved():
        places = ", ".join(f"({source[0]:.1f}, {source[1]:.1f})" for source, _ in doubles)
        doubts.append(
            f"the source at {places} could be two, some {max(gap for _, gap in doubles):.1f} m "
            "apart. Readings all round it, and nearer to it, would tell"
        )
    unexplained = misfits(posterior)
    doubts += unexplained + _limits(posterior)
    background = float(np.exp(best.parameters[0]))
    sources.sort(key=lambda source: -source.strength)
    report = SourceReport(sources, background, _interval(np.concatenate(backgrounds)), doubts)
    return report.unexplained() if unexplained else report


def _interval(samples: Floats) -> Interval:
    low, high = np.quantile(samples, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
    return low, high


def _mirror(places: Floats, fits_height: bool) -> list[tuple[Floats, Floats]]:
    """Return a point and the normal of each plane that holds all readings, to within 2 cm.

    Such readings cannot tell a source from its image, whichever the search came upon.
    """
    middle = places.mean(axis=0)
    across = np.r_[
        np.linalg.eigh((places - middle)[:, :2].T @ (places - middle)[:, :2])[1][:, 0], 0
    ]
    normals = [across, np.array([0.0, 0.0, 1.0])][: 1 + fits_height]
    return [(middle, normal) for normal in normals if ((places - middle) @ normal).std() < 0.02]


def _reflected(samples: Floats, middle: Floats, normal: Floats) -> Floats:
    return samples - 2 * np.outer((samples[:, :3] - middle) @ normal, np.r_[normal, 0])


def misfits(posterior: Posterior) -> list[str]:
    """Say how the best solution fails to explain the readings, if it does."""
    likelihood, doubts = posterior.likelihood, []
    data = likelihood.data
    excess = likelihood.excess(likelihood.expected(posterior.solutions[0].parameters)[0])
    if odd := np.count_nonzero(np.abs(excess) > 5):
        x, y, _ = data.places[np.abs(excess).argmax()]
        doubts.append(
            f"the sources do not explain {odd} of {len(excess)} readings, the worst at ({x:.2f}, "
            f"{y:.2f}). Dead time, a shield or a spill can cause that, and false sources too"
        )
    elif posterior.prior.noise is None and posterior.noise > 0.2:
        doubts.append(
            f"the readings scatter by {posterior.noise:.0%} about the fit, beyond counting noise, "
            "so point sources may not be what made them"
        )
    return doubts


def _limits(posterior: Posterior) -> list[str]:
    data, doubts = posterior.likelihood.data, []
    if data.saturated.any():
        doubts.append(f"{data.saturated.sum()} saturated readings count only as lower bounds")
    if len(posterior.solutions[0].sources) == MOST_SOURCES:
        doubts.append(f"no more than {MOST_SOURCES} sources are fitted, and there may be others")
    return doubts
