"""Whether a found source could be two."""

import numpy as np

from radiation_core.transforms import Floats
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.likelihood import BESIDE
from radiation_layer.inference.posterior import Posterior

_RULED_OUT = 45.0  # The χ² by which a pair must differ from one source to be surely found
_FOUND = 20.0  # That at which it is found half the time
_SHARES = np.repeat([0.5, 0.25, 0.08], [8, 8, 8])  # The weaker one's, of the pair's strength
_ANGLES = np.pi / 4 * np.r_[0:4, 0:4, 0:8, 0:8]
# In m. The less even a pair is, the wider it must be to show.
_GAPS = np.r_[[0.7] * 4, [1.4] * 4, [0.8, 1.3] * 4, [1.6, 1.1] * 4]
_WIDE = 1.0  # m. Only a pair that may be wider is warned of, since any source may be a close one.
_PROMISING = 2.0  # standard deviations
_MOST_CHANGE = 0.5  # of a rate. A forecast of more is not believed, since it hangs on centimetres.


class PairTest:
    """Splits each source in several ways, with its centre and strength kept, as a far view has it.

    Attributes:
        contrasts: For each source and way, the χ² by which the pair would show in the readings
            so far, once the fitted parameters have given way to it.
    """

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._best = posterior, posterior.solutions[0]
        likelihood, sources = posterior.likelihood, self._best.sources
        along = _GAPS[:, None] * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])
        shares = np.stack([_SHARES, 1 - _SHARES], axis=1)[..., None]
        offsets = along[:, None] * shares[:, ::-1] * np.array([[1], [-1]])
        self._halves = sources[:, None, None] + np.concatenate([offsets, np.log(shares)], axis=2)

        places = likelihood.data.places
        rates, slopes = likelihood.expected(self._best.parameters)
        deviations = likelihood.deviations(rates)
        shapes = self._changes(places, rates) / deviations
        slopes = slopes * likelihood.weights(rates)[:, None]
        overlap = shapes @ slopes
        self._absorbed = np.linalg.solve(self._best.information, overlap.T).T
        shapes -= self._absorbed @ slopes.T
        self.contrasts = (shapes**2).sum(axis=1).reshape(len(sources), len(_SHARES))
        shown = posterior.likelihood.dead_time.observed(rates)
        excess = (likelihood.data.counts / likelihood.data.exposures - shown) / deviations
        self._scores = shapes @ excess.clip(-5, 5) / np.sqrt(self.contrasts.ravel() + 1e-9)

    def unresolved(self) -> list[tuple[Floats, float]]:
        """Return each source that could well be two equal ones, and how far apart, in m."""
        is_even = _SHARES == 0.5
        # A pair differs from one source as the square of its gap.
        widest = _GAPS[is_even] * (_FOUND / (self.contrasts[:, is_even] + 1e-9)) ** 0.25
        gaps = widest.max(axis=1).clip(max=BESIDE[1]).tolist()
        return [pair for pair in zip(self._best.sources, gaps, strict=True) if pair[1] > _WIDE]

    def try_likeliest(self) -> bool:
        """Try the pair that the readings favour most. Return whether the posterior took it."""
        if self._scores.max(initial=0) < _PROMISING:
            return False
        source, way = divmod(int(self._scores.argmax()), len(_SHARES))
        others = np.delete(self._best.sources, source, axis=0)
        return self._posterior.try_sources(np.vstack([others, self._halves[source, way]]))

    def doubts_lifted(self, places: Floats, readings: float) -> Floats:
        """Return how many sources' worth of pairs that many readings at each place would test."""
        posterior = self._posterior
        rates, slopes = posterior.field(places)
        dead_time = posterior.likelihood.dead_time
        shown = np.maximum(dead_time.observed(rates), 1e-30)
        slopes *= dead_time.slope(rates)[:, None]
        changes = self._changes(places, rates) - self._absorbed @ slopes.T
        exposure = posterior.likelihood.data.exposures.mean()
        spread = (slopes @ np.linalg.inv(self._best.information) * slopes).sum(axis=1)
        noise = (shown / exposure + (posterior.noise * shown) ** 2) / readings
        news = np.minimum(changes**2, (_MOST_CHANGE * shown) ** 2) / (noise + spread)
        left = np.maximum(_RULED_OUT - self.contrasts.reshape(-1, 1), 0)
        odds = 1 + self._scores.clip(0, 4) ** 2  # A pair that the readings hint at matters more.
        return odds @ np.minimum(news, left) / (_RULED_OUT * len(_SHARES))

    def _changes(self, places: Floats, rates: Floats) -> Floats:
        """Return what each pair would add to the shown rate at each place."""
        sources, observed = self._best.sources, self._posterior.likelihood.dead_time.observed
        passed = self._posterior.forward.passed(sources, places, self._best.exponent)[:, None]
        halves = _rates(self._halves.reshape(-1, 4), places)
        pairs = halves.reshape(len(sources), len(_SHARES), 2, len(places)).sum(axis=2)
        added = ((pairs - _rates(sources, places)[:, None]) * passed).reshape(-1, len(places))
        shown = observed(rates)
        return (observed(rates + added) - shown).clip(-_MOST_CHANGE * shown, _MOST_CHANGE * shown)


def _rates(sources: Floats, places: Floats) -> Floats:
    return np.exp(sources[:, 3:]) * ForwardModel()(sources, places)
