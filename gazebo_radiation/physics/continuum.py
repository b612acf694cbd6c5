"""The bands of energy in which a spectrum holds scattered photons.

A spectrum is a list of energies. One that is in `MIDDLES` stands for its whole band, and any other
is a line. The bands are even in √E, as the widths of a detector's peaks are.
"""

import numpy as np

from gazebo_radiation.physics.elements import HIGHEST_ENERGY, LOWEST_ENERGY
from radiation_core.transforms import Floats

_STEP = 0.1  # √keV: a band is 5 keV wide at 662 keV
EDGES = np.arange(LOWEST_ENERGY**0.5, HIGHEST_ENERGY**0.5 + _STEP, _STEP) ** 2
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2


def band_widths(energies: Floats) -> Floats:
    """Return the width in keV that each energy of a spectrum stands for: zero for a line."""
    band = np.minimum(np.searchsorted(MIDDLES, energies), len(MIDDLES) - 1)
    return np.diff(EDGES)[band] * (MIDDLES[band] == energies)


def from_groups(edges: Floats, photons: Floats) -> Floats:
    """Return the photons in each band, from a tally in groups between rising edges in keV.

    Their running sum is joined by a monotone cubic in log E, so no group's edge shows as a step
    and no photon is lost. Lines, such as that at 511 keV, are to be tallied apart.
    """
    from scipy.interpolate import PchipInterpolator

    below = PchipInterpolator(np.log(edges), np.append(0.0, np.cumsum(photons)))
    bounds = np.clip(np.r_[edges[0], EDGES[1:-1], edges[-1]], edges[0], edges[-1])
    return np.maximum(np.diff(below(np.log(bounds))), 0)


def from_nodes(lines: Floats, photons: Floats) -> Floats:
    """Return the photons in each band, from those at the nodes of `scatter_tables`.

    The tables share each photon between the two nodes beside it. So the density in log E is taken
    to run straight from node to node, which keeps the number of photons.

    Args:
        lines: The energies that were scattered, in keV. Each one's scatter ends below it.
        photons: (lines, nodes).
    """
    last = photons.shape[1] - 1
    density = photons * np.r_[2, np.ones(last - 1), 2]  # The nodes at the ends reach half as far.
    below = np.cumsum(np.pad((density[:, 1:] + density[:, :-1]) / 2, ((0, 0), (1, 0))), axis=1)
    tops = np.maximum(np.searchsorted(EDGES, lines, side="right") - 1, 1)
    logs = np.log(EDGES[: tops.max() + 1] / EDGES[0])
    at = last * np.minimum(logs / logs[tops, None], 1)
    line, node = np.arange(len(lines))[:, None], np.minimum(at.astype(np.intp), last - 1)
    part, slope = at - node, density[line, node + 1] - density[line, node]
    sums = below[line, node] + part * (density[line, node] + part * slope / 2)
    return np.pad(np.maximum(np.diff(sums), 0).sum(axis=0), (0, len(MIDDLES) - tops.max()))
