"""Which nuclides a spectrum shows: the fewest whose templates explain its peaks.

The instrument need not be known. Its resolution and the error of its calibration are fitted too.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from radiation_analysis.least_squares import non_negative
from radiation_analysis.spectra.channels import Channels
from radiation_analysis.spectra.recorded import Recorded
from radiation_analysis.spectra.templates import LEAD, NATURAL, Templates, blurred
from radiation_core.transforms import Floats

# The χ² that each must gain: twice the logarithm of the prior odds against it.
_NUCLIDE, _UNKNOWN = 20.0, 30.0
_LIKELIER = {LEAD: 6.0} | dict.fromkeys([*NATURAL, "Cs-137", "Co-60"], 12.0)
_ADAPTABLE = 0.04  # of what a line of no nuclide explains: it may gain that by its freedom alone
_RESOLUTIONS = 0.012 * 1.1 ** np.arange(30)
_GAINS = np.arange(-0.06, 0.061, 0.02)
# Of the gain, the offset in keV, and a tilt and a bow of the gain: no crystal is quite linear.
_SPREADS = np.array([0.025, 3.5, 0.012, 0.012])
_MASKING = 0.25  # of the other nuclides' counts: how wrong their templates may be under a peak
_MISPLACED = 0.02  # of an energy: how far from its template a peak may yet lie
_MOST_GAIN, _NOTED_GAIN = 0.075, 0.03
_TRIED, _REFINED, _MOST = 4, 3, 10
_AMBIENT = 0.2  # A natural nuclide with a smaller share of the counts is usual in any background.
_RAISED = 1.5  # times the background

Owners = frozenset[int]


class Named(NamedTuple):
    """A nuclide, with its counts in each bin."""

    name: str
    probability: float
    counts: Floats


@dataclass(frozen=True)
class Identification:
    """What a spectrum holds, the nuclide with the most counts first.

    Attributes:
        unknown: The energies, in keV, of peaks that no nuclide of the library explains.
        gain: The true energy over that of the file's calibration, at 662 keV.
        fitted, continuum: The counts in each bin: all, and those that belong to no peak.
    """

    channels: Channels
    nuclides: list[Named]
    unknown: list[float]
    is_raised: bool
    gain: float
    resolution: float
    fitted: Floats
    continuum: Floats
    warnings: list[str]

    @property
    def verdict(self) -> str:
        names = [each.name for each in self.nuclides]
        is_unknown = bool(self.unknown) or (self.is_raised and not names)
        return ", ".join(names + ["unknown"] * is_unknown) or "none"


class _Fit(NamedTuple):
    amplitudes: Floats
    residuals: Floats
    cost: float


class _Instrument:
    """The templates as one calibration and resolution would show them."""

    def __init__(self, channels: Channels, shape: Templates, level: int, errors: Floats) -> None:
        (gain, offset, tilt, bow), logs = errors, np.log(channels.edges / 662).clip(-2, 1)
        self.edges = channels.edges * (1 + gain + tilt * logs + bow * logs * (logs + 1)) + offset
        self.channels, self.shape, self.level, self.errors = channels, shape, level, errors
        self.prior = float(((errors / _SPREADS) ** 2).sum()) + 1e4 * (abs(gain) > _MOST_GAIN)
        self.fit = functools.cache(self._fit)

    def rows_of(self, owners: Owners) -> np.ndarray:
        return np.flatnonzero(np.isin(self.shape.owners, list(owners)))

    def cost(self, owners: Owners) -> float:
        is_excited = [self.shape.names[owner] for owner in owners] != [LEAD]
        return self.fit(owners).cost + self.prior if is_excited else np.inf

    def best(self, owners: Owners, banned: int = -1, swaps: bool = True) -> Owners:
        """Add, drop and swap owners for as long as that gains."""
        while True:
            tried = [owners, *(owners - {one} for one in owners)]
            bases = tried if swaps else [owners]
            tried = tried + [more for base in bases for more in self._promising(base, banned)]
            best = min((each for each in tried if len(each) <= _MOST), key=self.cost)
            if best == owners:
                return owners
            owners = best

    def parts(self, owners: Owners) -> dict[int, Floats]:
        """Return each owner's fitted counts."""
        rows = self.rows_of(owners)
        counts = self.shape.between(self.edges, rows) * self.fit(owners).amplitudes[:, None]
        return {one: counts[self.shape.owners[rows] == one].sum(axis=0) for one in owners}

    def unmasked(self, owners: Owners) -> Owners:
        """Drop those that an error of the others' templates could explain, such as backscatter."""
        channels = self.channels
        while len(parts := self.parts(owners)) > 1:
            margins = {}
            for one, counts in parts.items():
                others = sum(self.parts(owners - {one}).values(), 0 * counts)
                shifted = np.abs(np.gradient(others, np.log(channels.edges[1:])))
                errors = channels.correlated(_MASKING * others + _MISPLACED * shifted)
                clear = 1 / (1 + (errors / channels.deviations) ** 2)
                share = np.average(clear, weights=channels.whitened(counts) ** 2 + 1e-30)
                price = _price(self.shape.names[one])
                gain = self.fit(owners - {one}).cost - self.fit(owners).cost + price
                margins[one] = np.inf if self.shape.names[one] == LEAD else share * gain - price
            if margins[worst := min(margins, key=margins.__getitem__)] > 0:
                break
            owners -= {worst}
        return owners

    def _promising(self, owners: Owners, banned: int) -> Iterator[Owners]:
        scores = np.zeros(len(self.shape.names))
        np.maximum.at(scores, self.shape.owners, self._units @ self.fit(owners).residuals)
        scores[[*owners, banned] if banned >= 0 else list(owners)] = 0
        is_named = np.array([isinstance(name, str) for name in self.shape.names])
        chosen = [*np.argsort(-scores * is_named)[:_TRIED], np.argmax(scores * ~is_named)]
        return (owners | {int(one)} for one in chosen if scores[one] > 1.5)

    @functools.cached_property
    def _units(self) -> Floats:
        rows = self.channels.whitened(self.shape.between(self.edges))
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30)

    def _fit(self, owners: Owners) -> _Fit:
        target, chosen = self.channels.target, self.rows_of(owners)
        if not owners:
            return _Fit(np.zeros(0), target, float(target @ target))
        rows = self.channels.whitened(self.shape.between(self.edges, chosen))
        sizes = np.linalg.norm(rows, axis=1) + 1e-30
        units = rows / sizes[:, None]
        found = non_negative(units @ units.T, units @ target)
        residuals = target - found @ units
        cost = float(residuals @ residuals)
        for owner in owners:
            cost += _price(name := self.shape.names[owner])
            if not isinstance(name, str):
                own = (found * (self.shape.owners[chosen] == owner)) @ units
                cost += _ADAPTABLE * float(own @ own)
        return _Fit(found / sizes, residuals, cost)


def identify(spectrum: Recorded, background: Recorded | None = None) -> Identification:
    channels, shape_at = Channels(spectrum, background), functools.cache(_shape_at)

    def instrument(level: int, errors: Floats) -> _Instrument:
        return _Instrument(channels, shape_at(level), level, errors)

    def refined(start: _Instrument, owners: Owners) -> tuple[_Instrument, Owners]:
        for _ in range(2):
            owners = start.unmasked(owners)
            levels = range(max(start.level - 3, 0), min(start.level + 4, len(_RESOLUTIONS)))
            level = min(levels, key=lambda n: instrument(n, start.errors).cost(owners))
            errors = minimize(
                lambda errors: instrument(level, errors).cost(owners),  # noqa: B023
                start.errors,
                method="Nelder-Mead",
                options={
                    "initial_simplex": start.errors + np.eye(5, 4) * _SPREADS / 2,
                    "maxfev": 60,
                },
            ).x
            start = instrument(level, errors)
            owners = start.best(owners)
        return start, owners

    starts: dict[Owners, tuple[float, _Instrument]] = {}
    for level, gain in itertools.product((7, 17, 23), _GAINS):
        one = instrument(level, np.array([gain, 0.0, 0.0, 0.0]))
        owners = one.best(frozenset(), swaps=False)
        if one.cost(owners) < starts.get(owners, (np.inf,))[0]:
            starts[owners] = one.cost(owners), one
    first = sorted(starts, key=lambda owners: starts[owners][0])[:_REFINED]
    rivals = [refined(starts[owners][1], owners) for owners in first]
    return _described(sorted(rivals, key=lambda pair: pair[0].cost(pair[1])), background is None)


def _price(name: str | float) -> float:
    return _LIKELIER.get(name, _NUCLIDE) if isinstance(name, str) else _UNKNOWN


def _shape_at(level: int) -> Templates:
    return blurred(float(_RESOLUTIONS[level]))


def _described(rivals: list[tuple[_Instrument, Owners]], is_gross: bool) -> Identification:
    (best, owners), warnings = rivals[0], []
    channels, parts = best.channels, best.parts(best.unmasked(owners))
    nuclides, unknown, ambient = [], [], []
    for owner, counts in parts.items():
        name = best.shape.names[owner]
        if not isinstance(name, str):
            unknown.append(round(name))
        elif is_gross and name in NATURAL and counts.sum() < _AMBIENT * channels.gross.sum():
            ambient.append(name)
        elif name != LEAD:
            without = min(one.cost(one.best(own - {owner}, owner)) for one, own in rivals)
            nuclides.append(Named(name, float(expit((without - best.cost(owners)) / 2)), counts))
    if ambient:
        warnings.append(
            f"{' and '.join(sorted(ambient))} show too, as weakly as in a natural background. "
            "Give --background to be sure."
        )
    gain = 1 + float(best.errors[0] + best.errors[1] / 662)
    if nuclides and abs(gain - 1) > _NOTED_GAIN:
        warnings.append(f"the names take the true energies to be {gain:.3f} times the file's")
    if channels.edges[-1] < 1500:
        warnings.append(f"it ends at {channels.edges[-1]:.0f} keV, so higher lines are not seen")
    gross, usual = channels.gross.sum(), channels.ambient.sum()
    is_raised = not is_gross and bool(gross > _RAISED * usual + 4 * np.sqrt(usual + 1))
    if is_raised and not (nuclides or unknown):
        warnings.append(
            f"it has {gross / max(usual, 1):.2g} times the background's counts, and no peak. "
            "A source of betas or a thick shield can do that."
        )
    peaks = sum(parts.values(), 0 * channels.gross)
    continuum = channels.continuum(peaks)
    return Identification(
        channels,
        sorted(nuclides, key=lambda each: -each.counts.sum()),
        sorted(unknown),
        is_raised,
        gain,
        float(_RESOLUTIONS[best.level]),
        continuum + peaks,
        continuum,
        warnings,
    )
