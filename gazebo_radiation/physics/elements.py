"""Photon coefficients of the elements, from hydrogen to uranium.

They are NIST's (Hubbell and Seltzer, NISTIR 5632), as the package `roentgen` ships them.
"""

import csv
import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazebo_radiation.physics.package_data import data_file
from radiation_core.transforms import Floats

LOWEST_ENERGY, HIGHEST_ENERGY = 15.0, 10_000.0  # keV: the range of the suite's photon physics


class ChemicalElement(NamedTuple):
    symbol: str
    z: int
    mass: float  # g/mol


@functools.cache
def periodic_table() -> dict[str, ChemicalElement]:
    with open(data_file("roentgen", "elements.csv"), encoding="utf-8") as file:
        rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
    return {
        row["symbol"]: ChemicalElement(row["symbol"], z, z / float(row["zovera"]))
        for row in rows
        if (z := int(row["z"])) <= 92
    }


@functools.cache
def _table(name: str) -> Floats:
    """Return the logarithms of energy in keV, μ/ρ and μen/ρ. An edge's energy stands twice."""
    rows = np.loadtxt(data_file("roentgen", name), delimiter=",", encoding="utf-8")
    return np.log(rows * [1000, 1, 1]).T


def log_cubic(x: Floats, xs: Floats, ys: Floats) -> Floats:
    """Interpolate by cubic Hermite pieces that never reach across a repeated x.

    A straight line between NIST's energies is 1% off for lead at 662 keV, which at ten mean free
    paths is 10% in dose.
    """
    widths = np.diff(xs)
    smooth = widths > 1e-3
    chords = np.diff(ys) / np.where(smooth, widths, 1.0)
    # A knot's slope is that of the parabola through its neighbours, or its one chord at an edge.
    before, after = np.pad(widths * smooth, (1, 0)), np.pad(widths * smooth, (0, 1))
    left, right = np.pad(chords, (1, 0)), np.pad(chords, (0, 1))
    blended = (after * left + before * right) / np.maximum(before + after, 1e-30)
    slopes = np.where(before == 0, right, np.where(after == 0, left, blended))
    i = np.clip(np.searchsorted(xs, x, side="right") - 1, 0, len(widths) - 1)
    t = (x - xs[i]) / widths[i]
    bend = (1 - t) * (slopes[i] - chords[i]) - t * (slopes[i + 1] - chords[i])
    return ys[i] + t * widths[i] * (chords[i] + smooth[i] * (1 - t) * bend)


def _look_up(name: str, column: int, energies: ArrayLike) -> Floats:
    table, logs = _table(name), np.log(np.asarray(energies, dtype=np.float64))
    if not ((logs >= table[0, 0]) & (logs <= table[0, -1])).all():
        raise ValueError("NIST's coefficients reach from 1 keV to 20 MeV only")
    return np.exp(log_cubic(logs, table[0], table[column]))


def mass_attenuation(z: int, energies: ArrayLike) -> Floats:
    """Return μ/ρ in cm²/g, coherent scatter included, at energies in keV."""
    return _look_up(f"elements/z{z:02d}.csv", 1, energies)


def mass_absorption(z: int, energies: ArrayLike) -> Floats:
    """Return μen/ρ in cm²/g at energies in keV."""
    return _look_up(f"elements/z{z:02d}.csv", 2, energies)


def k_edge(z: int) -> float:
    """Return the K edge in keV, or 0 if it is below the table."""
    energies = _table(f"elements/z{z:02d}.csv")[0]
    return float(np.exp(energies[1:][np.diff(energies) < 1e-3]).max(initial=0))
