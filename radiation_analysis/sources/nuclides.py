"""The nuclide of each source that a survey has found, from the spectra of its readings."""

import numpy as np

from radiation_analysis.least_squares import non_negative
from radiation_analysis.logs.log import Log
from radiation_analysis.spectra.identification import identify
from radiation_analysis.spectra.recorded import Recorded
from radiation_core.transforms import Floats

_MOST = 8  # sources whose own spectra are identified, beside that of the whole survey
_DOMINANT = 0.5  # of a reading
_PURE = 0.75  # of the counts that follow a source


def nuclides_by_source(log: Log, parts: Floats, warnings: list[str]) -> list[str | None]:
    """Name the nuclide whose counts rise and fall most with each source's part of the readings.

    Args:
        parts: What each source gives each reading.
    """
    assert log.spectra is not None
    edges, counts = log.spectra.edges, log.spectra.of(log.times)
    totals = counts.sum(axis=1)
    used = (totals > 0) & parts.any(axis=1)
    if not used.any():
        return [None] * parts.shape[1]
    counts, totals, parts = counts[used], totals[used], parts[used]
    shares = parts / parts.sum(axis=1, keepdims=True)
    whole = identify(Recorded(edges, counts.sum(axis=0), None))
    shapes = {each.name: each.counts for each in whole.nuclides}
    # A weak source may be lost in the sum, and show where it rules.
    for column in np.argsort(-shares.max(axis=0))[: _MOST if parts.shape[1] > 1 else 0]:
        near = counts[shares[:, column] > _DOMINANT].sum(axis=0)
        if 0 < near.sum() < 0.1 * totals.sum():
            for each in identify(Recorded(edges, near, None)).nuclides:
                if len(each.counts) == len(whole.fitted):
                    shapes.setdefault(each.name, each.counts)
    if whole.unknown:
        peaks = ", ".join(f"{energy:g}" for energy in whole.unknown)
        warnings.append(f"the spectra have peaks at {peaks} keV, which no nuclide of ours explains")
    if len(shapes) < 2:
        return [next(iter(shapes), None)] * parts.shape[1]

    # The counts of each nuclide that go with each source, and with the background, at once.
    design = np.column_stack([parts, np.ones(len(parts))]) * (log.durations[used, None] + 1e-9)
    sums = np.pad(np.cumsum(counts, axis=1), ((0, 0), (1, 0)))
    binned = np.diff(sums[:, np.searchsorted(edges, whole.channels.edges)], axis=1)
    units = np.array([each / each.sum() for each in shapes.values()])
    templates, targets = whole.channels.whitened(units), whole.channels.whitened(binned)
    amounts = np.linalg.lstsq(templates.T, targets.T, rcond=None)[0].T
    weighted = design / totals[:, None]
    followed = np.array(
        [non_negative(weighted.T @ design, weighted.T @ own)[:-1] for own in amounts.T]
    ).T
    names = list(shapes)
    if mixed := np.count_nonzero(followed.max(axis=1) < _PURE * followed.sum(axis=1)):
        warnings.append(
            f"{mixed} sources may be mixtures of {', '.join(names)}, and go by the strongest"
        )
    return [names[own.argmax()] if own.any() else None for own in followed]
