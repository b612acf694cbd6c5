"""One photon's collision, in compiled code: what comes out of it, and how likely each way is."""

import math

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.physics.elements import LOWEST_ENERGY
from gazebo_radiation.physics.interactions import (
    COHERENT,
    ELECTRON,
    ENERGIES,
    FLUORESCENCE,
    FORM_FACTOR,
    FORM_FACTOR_SUM,
    INCOHERENT,
    LEAST_TRANSFER,
    PAIR,
    PER_LOG_ENERGY,
    PER_LOG_TRANSFER,
    SCATTERING_FUNCTION,
    TRANSFERS,
)
from radiation_core.compiled import inlined
from radiation_core.reading import Vector
from radiation_core.transforms import Floats

Random = NDArray[np.uint64]  #: The one word of a generator's state.
Bin = tuple[int, float]  #: A row of a table, and the way from it to the next.

# The K X-rays as two lines: their energies over the edge's, and the share of the first.
K_ALPHA, K_BETA, ALPHA_SHARE = 0.845, 0.968, 0.78
_LAST_ENERGY, _LAST_TRANSFER = len(ENERGIES) - 1.000001, len(TRANSFERS) - 1.000001


@inlined
def uniform(random: Random) -> float:
    """Return a number between 0 and 1, but neither, by the SplitMix64 method."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (random[0] ^ (random[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def energy_bin(energy: float) -> Bin:
    at = min(max(math.log(energy / LOWEST_ENERGY) * PER_LOG_ENERGY, 0.0), _LAST_ENERGY)
    return int(at), at - int(at)


@inlined
def transfer_bin(transfer: float) -> Bin:
    at = math.log(max(transfer, LEAST_TRANSFER) / LEAST_TRANSFER) * PER_LOG_TRANSFER
    at = min(at, _LAST_TRANSFER)
    return int(at), at - int(at)


@inlined
def look_up(table: Floats, medium: int, at: Bin, column: int) -> float:
    low = table[medium, at[0], column]
    return low + at[1] * (table[medium, at[0] + 1, column] - low)


@inlined
def scattering(
    angular: Floats, medium: int, energy: float, cosine: float
) -> tuple[float, float, float]:
    """Return the incoherent and coherent coefficients in 1/(m sr), and the former's energy."""
    at = transfer_bin(energy * math.sqrt(max(0.5 - 0.5 * cosine, 0.0)))
    loss = 1 + energy / ELECTRON * (1 - cosine)
    klein_nishina = (loss + 1 / loss - 1 + cosine * cosine) / (loss * loss)
    return (
        klein_nishina * look_up(angular, medium, at, SCATTERING_FUNCTION),
        (1 + cosine * cosine) * look_up(angular, medium, at, FORM_FACTOR),
        energy / loss,
    )


@inlined
def emitted(channels: Floats, medium: int, at: Bin) -> tuple[float, float, float, float]:
    """Return the photons that come out of each channel for a metre of flight."""
    return (
        look_up(channels, medium, at, INCOHERENT),
        look_up(channels, medium, at, COHERENT),
        2 * look_up(channels, medium, at, PAIR),
        look_up(channels, medium, at, FLUORESCENCE),
    )


@inlined
def draw_photon(
    angular: Floats,
    edge: float,
    medium: int,
    energy: float,
    parts: tuple[float, float, float, float],
    random: Random,
) -> tuple[float, float]:
    """Draw one of the photons that are `emitted`. Return its energy and the cosine of its turn."""
    incoherent, coherent, pair, glow = parts
    pick = uniform(random) * (incoherent + coherent + pair + glow)
    if pick < incoherent:
        return _draw_incoherent(angular, medium, energy, random)
    if pick < incoherent + coherent:
        return energy, _draw_coherent(angular, medium, energy, random)
    line = edge * (K_ALPHA if uniform(random) < ALPHA_SHARE else K_BETA)
    return ELECTRON if pick < incoherent + coherent + pair else line, 2 * uniform(random) - 1


@inlined
def _draw_incoherent(
    angular: Floats, medium: int, energy: float, random: Random
) -> tuple[float, float]:
    """Draw the share of the energy that is kept by Butcher and Messel's method."""
    k = energy / ELECTRON
    least = 1 / (1 + 2 * k)
    first, second = math.log(1 + 2 * k), (1 - least * least) / 2
    free = angular[medium, angular.shape[1] - 1, SCATTERING_FUNCTION]
    while True:
        if uniform(random) * (first + second) < first:
            kept = math.exp(-first * uniform(random))
        else:
            kept = math.sqrt(least * least + 2 * second * uniform(random))
        turn = (1 - kept) / (k * kept)  # 1 less the cosine
        at = transfer_bin(energy * math.sqrt(turn / 2))
        chance = 1 - kept * turn * (2 - turn) / (1 + kept * kept)
        if uniform(random) * free < chance * look_up(angular, medium, at, SCATTERING_FUNCTION):
            return energy * kept, 1 - turn


@inlined
def _draw_coherent(angular: Floats, medium: int, energy: float, random: Random) -> float:
    """Draw the transfer from the form factor's integral, and keep it by Thomson's term."""
    at = transfer_bin(energy)
    most = look_up(angular, medium, at, FORM_FACTOR_SUM)
    while True:
        wanted, low, high = most * uniform(random), 0, at[0] + 1
        while high - low > 1:
            middle = (low + high) // 2
            below = angular[medium, middle, FORM_FACTOR_SUM] < wanted
            low, high = (middle, high) if below else (low, middle)
        first, last = angular[medium, low, FORM_FACTOR_SUM], angular[medium, high, FORM_FACTOR_SUM]
        way = low + max(wanted - first, 0.0) / (last - first)
        half_sine = LEAST_TRANSFER * math.exp(way / PER_LOG_TRANSFER) / energy
        cosine = max(1 - 2 * half_sine * half_sine, -1.0)
        if 2 * uniform(random) < 1 + cosine * cosine:
            return cosine


@inlined
def turned(direction: Vector, cosine: float, random: Random) -> Vector:
    """Return a unit vector at that cosine from `direction`, at a random azimuth."""
    while True:  # A point in a disc gives the azimuth's sine and cosine with no trigonometry.
        a, b = 2 * uniform(random) - 1, 2 * uniform(random) - 1
        if 0 < a * a + b * b <= 1:
            break
    scale = math.sqrt(max(1 - cosine * cosine, 0.0) / (a * a + b * b))
    a, b, (x, y, z) = a * scale, b * scale, direction
    sign = math.copysign(1.0, z)  # Two axes across it, as in Duff et al. 2017.
    p = -1 / (sign + z)
    return (
        cosine * x + a * (1 + sign * x * x * p) + b * x * y * p,
        cosine * y + a * sign * x * y * p + b * (sign + y * y * p),
        cosine * z - a * sign * x - b * y,
    )
