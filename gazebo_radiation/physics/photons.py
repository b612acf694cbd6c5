"""What becomes of a source's photons along rays."""

from collections.abc import Callable, Sequence

import numpy as np

from gazebo_radiation.physics import continuum, scatter_tables
from gazebo_radiation.physics.buildup import STEPS_PER_PATH, Tables, transmit
from gazebo_radiation.physics.paths import Paths
from gazebo_radiation.physics.substances import Medium, Substance
from radiation_core.transforms import Floats

_DEEPEST = 60  # mean free paths, to which the tables' last slope is carried on
_MOST_LINES = 24
_NO_WEIGHTS, _NO_TALLY = np.empty(0), np.empty((0, 0, 0))


class PhotonTransport:
    """One spectrum among one set of media. Threads may share it.

    Args:
        energies: The lines, in keV, from 15 to 10,000, rising.
        yields: Each line's photons.
        media: What the solids are made of. The last fills the space between them.
        per_photon: What a photon is worth, at any energies in that range.
        buildup: Whether scattered photons count. A medium that is only a coefficient adds none.
    """

    def __init__(
        self,
        energies: Floats,
        yields: Floats,
        media: Sequence[Medium],
        per_photon: Callable[[Floats], Floats],
        buildup: bool,
    ) -> None:
        self._lines, self._media, self._buildup = (energies, yields), media, buildup
        self._tables = _tables(
            *_grouped(energies, yields, media, per_photon), media, per_photon, buildup
        )
        self._counting: Tables | None = None

    def along(self, paths: Paths) -> tuple[Floats, Floats]:
        """Return each ray's Σ yield × worth × exp(-depth) × build-up, with no spreading.

        Rays start at the source. The second array is the part that rests on more than the data.
        """
        return transmit(self._tables, paths, _NO_WEIGHTS, _NO_TALLY)

    def spectrum(self, paths: Paths, weights: Floats) -> tuple[Floats, Floats]:
        """Return energies in keV, and the photons that arrive with each along weighted rays.

        A line's scatter has the shape that it has behind the last thick medium, at the mean depth.
        The lines come first, and then the bands of the `continuum` that hold any photons.
        """
        energies, yields = self._lines
        if self._counting is None:
            self._counting = _tables(energies, yields, self._media, np.ones_like, self._buildup)
        tally = np.zeros((len(energies), len(self._media) + 1, 2))
        transmit(self._counting, paths, np.ascontiguousarray(weights), tally)
        scattered = np.zeros((len(energies), scatter_tables.NODES))
        for index, medium in enumerate(self._media):
            lines = np.flatnonzero(tally[:, index, 0])
            if isinstance(medium, Substance) and len(lines):
                photons, moment = tally[lines, index].T
                nearest = np.abs(scatter_tables.depths() - (moment / photons)[:, None]).argmin(
                    axis=1
                )
                shapes = scatter_tables.scattered_photons(medium, energies[lines])[
                    np.arange(len(lines)), nearest
                ]
                scattered[lines] += shapes * (photons / shapes.sum(axis=1))[:, None]
        bands = continuum.from_nodes(energies, scattered)
        return (
            np.concatenate([energies, continuum.MIDDLES[bands > 0]]),
            np.concatenate([tally[:, -1, 0], bands[bands > 0]]),
        )


def _mu(media: Sequence[Medium], energies: Floats) -> Floats:
    return np.array(
        [m.mu(energies) if isinstance(m, Substance) else np.full(len(energies), m) for m in media]
    )


def _grouped(
    energies: Floats,
    yields: Floats,
    media: Sequence[Medium],
    per_photon: Callable[[Floats], Floats],
) -> tuple[Floats, Floats]:
    """Join the lines of a long spectrum that all the media treat alike, keeping their worth.

    Coefficients within a group differ by at most 4%. At ten mean free paths that errs by under 2%.
    """
    worth = yields * per_photon(energies)
    if len(energies) <= _MOST_LINES or not worth.all():
        return energies, yields
    marks = np.log(np.vstack([np.maximum(_mu(media, energies), 1e-30), energies**0.3]))
    starts = [0]
    for index in range(1, len(energies)):
        if np.abs(marks[:, index] - marks[:, starts[-1]]).max() > 0.04:
            starts.append(index)
    sums = np.add.reduceat(worth, starts)
    means = np.clip(np.add.reduceat(worth * energies, starts) / sums, energies[0], energies[-1])
    return means, sums / per_photon(means)


def _tables(
    energies: Floats,
    yields: Floats,
    media: Sequence[Medium],
    per_photon: Callable[[Floats], Floats],
    buildup: bool,
) -> Tables:
    scatters = np.array([buildup and isinstance(medium, Substance) for medium in media])
    steps = np.arange(_DEEPEST * STEPS_PER_PATH + 1) / STEPS_PER_PATH
    scatter = np.zeros((len(energies), len(media), len(steps)))
    direct = per_photon(energies)
    if not scatters.any():
        return Tables(yields * direct, _mu(media, energies), scatters, scatter, np.inf)
    nodes = scatter_tables.node_energies(energies)
    at_nodes = per_photon(nodes.ravel()).reshape(nodes.shape)
    # A line above a detector's window is worth nothing, yet its scatter counts.
    direct = np.maximum(direct, 1e-12 * at_nodes.max(axis=1) + 1e-200)
    for index, medium in enumerate(media):
        if isinstance(medium, Substance):
            photons = scatter_tables.scattered_photons(medium, energies)
            scatter[:, index] = _resampled(
                np.einsum("ldn,ln->ld", photons, at_nodes) / direct[:, None], steps
            )
    return Tables(
        yields * direct, _mu(media, energies), scatters, scatter, scatter_tables.depths()[-1]
    )


def _resampled(scatter: Floats, steps: Floats) -> Floats:
    """Interpolate (lines, depths) to even steps. The logarithm of S / depth is nearly straight."""
    depths = scatter_tables.depths()
    logs = np.log(np.maximum(scatter, 1e-30) / depths)
    slope = np.maximum(logs[:, -1] - logs[:, -4], 0) / (depths[-1] - depths[-4])
    within = np.array([np.interp(steps, depths, row) for row in logs])
    return steps * np.exp(
        within + np.minimum(slope, 0.9)[:, None] * np.maximum(steps - depths[-1], 0)
    )
