"""What a photon can do in each medium, as tables for Monte Carlo transport.

The total coefficient is NIST's, as for a straight ray. Of it, incoherent scatter is Klein and
Nishina's with a Thomas–Fermi scattering function, and coherent scatter is Thomson's with Molière's
form factor. What is left is photoelectric absorption and pair production.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazebo_radiation.physics.elements import (
    HIGHEST_ENERGY,
    LOWEST_ENERGY,
    k_edge,
    mass_attenuation,
)
from gazebo_radiation.physics.substances import Medium, Substance
from radiation_core.transforms import Floats

ELECTRON = 510.999  # keV
ENERGIES = np.geomspace(LOWEST_ENERGY, HIGHEST_ENERGY, 2048)
PER_LOG_ENERGY = (len(ENERGIES) - 1) / math.log(HIGHEST_ENERGY / LOWEST_ENERGY)
# The momentum transfer is E sin(θ/2), in keV.
TRANSFERS = np.geomspace(0.05, HIGHEST_ENERGY, 512)
LEAST_TRANSFER = TRANSFERS[0]
PER_LOG_TRANSFER = (len(TRANSFERS) - 1) / math.log(HIGHEST_ENERGY / LEAST_TRANSFER)

TOTAL, INCOHERENT, COHERENT, PAIR, FLUORESCENCE = range(5)
SCATTERING_FUNCTION, FORM_FACTOR, FORM_FACTOR_SUM = range(3)

_HALF_RADIUS_SQUARED = 0.5 * 2.81794e-13**2 * 6.02214e23  # of the electron, in cm²/mol
_ALPHA = 1 / 137.036


class Interactions(NamedTuple):
    """Tables with a row for each medium. Coefficients are in 1/m.

    Attributes:
        channels: At each of `ENERGIES`: the `TOTAL`, and its parts. `FLUORESCENCE` is the part that
            ends in a K X-ray.
        angular: At each of `TRANSFERS`: the factors on Klein and Nishina's and on Thomson's angular
            terms, in 1/(m sr), and the integral of the second over the squared transfer.
        edges: The K edge of the element that fluoresces, in keV.
    """

    channels: Floats
    angular: Floats
    edges: Floats


def tabulate(media: Sequence[Medium]) -> Interactions:
    """Return the tables of some media. One that is only a coefficient absorbs, and no more."""
    return Interactions(*map(np.array, zip(*map(_medium, media), strict=True)))


@functools.lru_cache(maxsize=64)
def _medium(medium: Medium) -> tuple[Floats, Floats, float]:
    channels, angular = np.zeros((len(ENERGIES), 5)), np.zeros((len(TRANSFERS), 3))
    if not isinstance(medium, Substance):
        channels[:, TOTAL] = medium
        return channels, angular, 0.0
    glow, edge = np.zeros(len(ENERGIES)), 0.0
    for element, share in medium.shares:
        own, factors = _element(element.z, element.mass)
        channels += (scale := 100 * medium.density * share) * own
        angular += scale * factors
        if scale * own[:, FLUORESCENCE].max() > glow.max():
            glow, edge = scale * own[:, FLUORESCENCE], k_edge(element.z)
    channels[:, FLUORESCENCE] = glow  # Only the brightest element's is followed.
    return channels, angular, edge


@functools.cache
def _element(z: int, mass: float) -> tuple[Floats, Floats]:
    """Return an element's two tables, in cm²/g."""
    scale = _HALF_RADIUS_SQUARED / mass
    reduced = TRANSFERS / (ELECTRON * _ALPHA)
    bound = scale * z * (1 - np.exp(-4.88 * (2 / 3 * reduced / z ** (2 / 3)) ** 0.856))
    screened = (2 * 0.8853 * reduced / z ** (1 / 3))[:, None] / [6.0, 1.2, 0.3]
    form = scale * (z * ([0.1, 0.55, 0.35] / (1 + screened**2)).sum(axis=1)) ** 2
    summed = np.cumsum(np.diff(TRANSFERS**2, prepend=0) * (form + np.r_[form[0], form[:-1]]) / 2)

    coarse = ENERGIES[::23, None]  # Both integrals are smooth in energy.
    half_sines = np.geomspace(1e-5, 1, 400)
    cosines, steps = 1 - 2 * half_sines**2, 8 * np.pi * half_sines * np.gradient(half_sines)
    steps[-1] /= 2
    kept = 1 / (1 + coarse / ELECTRON * (1 - cosines))
    terms = kept**2 * (kept + 1 / kept - 1 + cosines**2), 1 + cosines**2
    incoherent, coherent = (
        np.exp(np.interp(np.log(ENERGIES), np.log(coarse[:, 0]), np.log(integral)))
        for term, factor in zip(terms, (bound, form), strict=True)
        for integral in [(term * np.interp(coarse * half_sines, TRANSFERS, factor)) @ steps]
    )

    total = np.maximum(mass_attenuation(z, ENERGIES), incoherent + coherent)
    rest, threshold = total - incoherent - coherent, 2 * ELECTRON
    # Past the threshold of pair production, absorption goes on falling as a power of the energy.
    absorbed = np.interp(threshold, ENERGIES, rest) * (ENERGIES / threshold) ** -1.6
    pair = np.where(threshold < ENERGIES, np.maximum(rest - absorbed, 0), 0)
    # The K shell's share of the absorption follows from the jump at its edge.
    glow, above = np.zeros(len(ENERGIES)), np.searchsorted(ENERGIES, k_edge(z)) + 1
    if above > 2:
        odds = (0.015 + 0.0327 * z - 0.64e-6 * z**3) ** 4  # of an X-ray, by Bambynek's formula
        share = (1 - rest[above - 3] / rest[above]) * odds / (1 + odds)
        glow[above:] = share * (rest - pair)[above:]
    return np.c_[total, incoherent, coherent, pair, glow], np.c_[bound, form, summed]
