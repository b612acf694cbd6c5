"""The next-event estimate: what a collision is expected to send along one ray to a point."""

import math
from typing import Any

import numpy as np

from gazebo_radiation.physics import collisions
from gazebo_radiation.physics.collisions import Bin, energy_bin, look_up
from gazebo_radiation.physics.continuum import MIDDLES, from_groups
from gazebo_radiation.physics.elements import LOWEST_ENERGY
from gazebo_radiation.physics.interactions import ELECTRON, ENERGIES, PER_LOG_ENERGY, TOTAL
from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.transport.scatter.walk import Matter, mu_of
from radiation_core.compiled import inlined
from radiation_core.transforms import Floats

_GROUP_EDGES = np.r_[ENERGIES[0], np.sqrt(ENERGIES[1:] * ENERGIES[:-1]), ENERGIES[-1]]
_SMOOTHING = 0.04  # of an energy: the width over which the continuum's noise is averaged


def worth_table(response: Response) -> Floats:
    """Return (1, energies, 2): what a photon gives, and the most that a softer one can."""
    worth = response.per_photon(ENERGIES)
    return np.column_stack([worth, np.maximum.accumulate(worth)])[None]


def fluence_spectrum(scores: Floats, worth: Floats) -> Floats:
    """Turn the continuum's and the lines' scores at `ENERGIES` into energies and fluence rates."""
    from scipy.ndimage import gaussian_filter1d

    fluences = np.divide(scores, worth[0, :, 0], np.zeros(scores.shape), where=worth[0, :, 0] > 0)
    continuum, lines = fluences
    if len(rows := np.flatnonzero(continuum)):  # No photon gains energy by the smoothing.
        span = slice(rows[0], rows[-1] + 1)
        continuum[span] = gaussian_filter1d(continuum[span], _SMOOTHING * PER_LOG_ENERGY)
    bands = from_groups(_GROUP_EDGES, continuum)
    return np.array([np.r_[MIDDLES, ENERGIES[lines > 0]], np.r_[bands, lines[lines > 0]]])


@inlined
def optical_depth(matter: Matter, ray: Any, at: Bin) -> float:
    """Return the mean free paths along a ray: some crossings, its row, length and ignored solid."""
    rows, n, distance, ignored = ray
    offsets, solids, enter, leave = rows
    depth = 0.0
    for i in range(offsets[n], offsets[n + 1]):
        if solids[i] != ignored:
            depth += (leave[i] - enter[i]) * mu_of(matter, solids[i], at)
            distance -= leave[i] - enter[i]
    return depth + max(distance, 0.0) * mu_of(matter, -1, at)


@inlined
def next_event(
    matter: Matter,
    worth: Floats,
    medium: int,
    energy: float,
    at: Bin,
    cosine: float,
    ray: Any,
    pick: float,
) -> tuple[float, Bin, float, int, bool]:
    """Return what a collision gives for a strength of 1, before the inverse square.

    After the score come the bin and the optical depth of the Compton photon. Last, for a spectrum,
    come the row of `ENERGIES` of one arriving photon, and whether it is part of a line. `pick`,
    from 0 to 1, chooses that photon by its share of the score.
    """
    incoherent, coherent, lower = collisions.scattering(matter.angular, medium, energy, cosine)
    softer = energy_bin(lower)
    depth = optical_depth(matter, ray, softer)
    score = 4 * math.pi * incoherent * look_up(worth, 0, softer, 0) * math.exp(-depth)
    score *= lower >= LOWEST_ENERGY
    _, _, pair, glow = collisions.emitted(matter.channels, medium, at)
    edge, alpha = matter.edges[medium], collisions.ALPHA_SHARE
    chosen, is_line = softer, False
    for photons, line in (
        (4 * math.pi * coherent, energy),
        (pair, ELECTRON),
        (glow * alpha, collisions.K_ALPHA * edge),
        (glow * (1 - alpha), collisions.K_BETA * edge),
    ):
        if photons > 0 and line >= LOWEST_ENERGY:
            own = at if line == energy else energy_bin(line)
            part = photons * look_up(worth, 0, own, 0) * math.exp(-optical_depth(matter, ray, own))
            score += part
            if pick * score < part:
                # A photon that only turns stays in the continuum, which is where most of them are.
                chosen, is_line, pick = own, line != energy, pick * score / part
            elif part > 0:
                pick = (pick * score - part) / (score - part)
    score /= look_up(matter.channels, medium, at, TOTAL)
    return score, softer, depth, int(chosen[0] + chosen[1] + 0.5), is_line
