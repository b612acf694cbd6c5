"""A detector's spectrum, gathered slice by slice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.description.records import Detector, ImportedField, Source, View
from gazebo_radiation.physics.efficiency import Efficiency
from gazebo_radiation.transport.field import Field
from radiation_core.transforms import Floats

_ROUNDING = 0.005  # of a rate: so much may differ between the field's sum and its spectrum's


@dataclass(frozen=True)
class Spectrum:
    """A window's counts, between edges in keV. The first channel takes those of unknown energy."""

    edges: Floats
    counts: Floats

    @property
    def energies(self) -> Floats:
        """The middle of each channel, in keV."""
        return (self.edges[1:] + self.edges[:-1]) / 2


def channel_edges(detector: Detector) -> Floats:
    count, end = detector.channels or (1, 1.0)
    return np.linspace(0, end, count + 1)


def channel_rates(
    field: Field,
    sources: Sequence[Source | ImportedField],
    detector: Detector,
    view: View,
    pose: Floats,
    rate: float,
) -> Floats:
    """Return each channel's expected cps at a pose where the field's sources give `rate` cps."""
    efficiency, meter = detector.view.response.efficiency, detector.meter
    if not isinstance(efficiency, Efficiency):
        raise ValueError(f"{detector.name} has no spectrum")
    energies, fluences = field.spectrum(pose, view)
    energies, which = np.unique(energies, return_inverse=True)
    photons = np.bincount(which, fluences, len(energies)) * efficiency(energies)
    unknown = rate - photons.sum()
    if unknown <= _ROUNDING * rate or (photons.any() and all_have_spectra(sources, detector)):
        unknown, photons = 0.0, photons * (rate / (photons.sum() or 1.0))
    background = meter.background * (meter.calibration or 1.0)
    rates = efficiency.pulses.spectrum(energies, photons, background, channel_edges(detector))
    rates[0] += unknown
    total = rate + background
    return rates * (float(meter.dead_time.observed(total)) / total if total else 0.0)


def all_have_spectra(sources: Sequence[Source | ImportedField], detector: Detector) -> bool:
    """Tell whether all that the detector counts is photons of known energy."""
    return detector.view.response.particles == ("gamma",) and all(
        isinstance(source, Source) and (source.emission.mixture or source.emission.energy)
        for source in sources
    )


def share_out(
    detector: Detector, rates: Floats, counts: float, random: np.random.Generator | None
) -> Spectrum:
    """Share a window's counts among the channels: by chance, or with no stream as expected."""
    shares = rates / rates.sum() if rates.sum() > 0 else np.eye(1, len(rates))[0]
    drawn = (
        shares * counts
        if random is None or counts > 1e18
        else random.multinomial(int(counts), shares)
    )
    return Spectrum(channel_edges(detector), drawn.astype(np.float64))
