"""Scattered photons that leave a finite shield, from tables of our own made with Geant4.

For each material, source energy and depth in mean free paths, the tables hold the scattered photons
that leave a bare sphere round the source, for each photon that leaves it uncollided. They are
counted at `NODES` energies, evenly spaced in the logarithm from 15 keV up to the source's.
`benchmarks/geant4/make_tables.py` makes them.
"""

import functools
from pathlib import Path

import numpy as np

from gazebo_radiation.physics.elements import LOWEST_ENERGY
from gazebo_radiation.physics.substances import Substance, named
from radiation_core.transforms import Floats

PATH = Path(__file__).parent / "data/scatter.npz"
NODES = 24
_TINY = 1e-30


@functools.cache
def _tables() -> dict[str, np.ndarray]:
    with np.load(PATH) as file:
        return dict(file)


def depths() -> Floats:
    return _tables()["depths"]


def node_energies(energies: Floats) -> Floats:
    """Return the energies (lines, nodes), in keV, at which each line's scatter is counted."""
    nodes = LOWEST_ENERGY * (energies[:, None] / LOWEST_ENERGY) ** np.linspace(0, 1, NODES)
    return np.minimum(nodes, energies[:, None])


def effective_z(substance: Substance) -> float:
    """Return the atomic number that gives the same photoelectric absorption for each electron."""
    electrons = [
        (element.z, share * element.z / element.mass) for element, share in substance.shares
    ]
    return (sum(n * z**3 for z, n in electrons) / sum(n for _, n in electrons)) ** (1 / 3)


def _blend(rows: Floats, knots: Floats, at: Floats) -> Floats:
    """Interpolate rows (knots, ..., nodes): sums in the logarithm, and shapes linearly."""
    upper = np.clip(np.searchsorted(knots, at), 1, len(knots) - 1)
    share = np.clip((at - knots[upper - 1]) / (knots[upper] - knots[upper - 1]), 0, 1)
    share = share.reshape(-1, *[1] * (rows.ndim - 1))
    low, high = rows[upper - 1], rows[upper]
    low_sum, high_sum = (np.maximum(r.sum(axis=-1, keepdims=True), _TINY) for r in (low, high))
    shape = (1 - share) * low / low_sum + share * high / high_sum
    return shape * low_sum ** (1 - share) * high_sum**share


def scattered_photons(substance: Substance, energies: Floats) -> Floats:
    """Return the table (lines, depths, nodes) for any substance, by its effective atomic number."""
    tables = _tables()
    ladder = np.log([effective_z(named(str(name))) for name in tables["materials"]])
    own = _blend(tables["photons"].astype(np.float64), ladder, np.log([effective_z(substance)]))[0]
    return _blend(own, np.log(tables["energies"]), np.log(energies))
