"""The spectra that each nuclide may give, in crystals of any usual size and behind any shield.

They are on a grid in √keV, on which all of a scintillator's peaks are about equally wide.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gazebo_radiation.physics import nuclides
from gazebo_radiation.physics.crystals import Crystal
from gazebo_radiation.physics.pulses import CALIBRATION_ENERGY
from gazebo_radiation.physics.substances import composed, named
from radiation_core.transforms import Floats

# A natural chain is in equilibrium down to its last emitter of gamma rays, and goes by its head.
NATURAL = {"K-40": (), "Ra-226": (), "Th-232": ("Ra-228", "Th-228")}
LIBRARY = (
    *("Cs-137", "Co-60", "Am-241", "Ba-133", "Ir-192", "Co-57", "Eu-152", "Na-22", "Se-75"),
    *("Cs-134", "Eu-154", "Mn-54", "Zn-65", "Y-88", "U-235", "U-238"),
    *("Tc-99m", "I-131", "F-18", "Ga-67", "I-123", "In-111", "Lu-177", "Tl-201", "Mo-99"),
    *NATURAL,
)
LEAD = "lead's X-rays"

_STEP, _BINS = 0.05, 1200
ROOTS = _STEP * np.arange(_BINS + 1)  #: The grid's edges, in √keV.
_ENERGIES = (ROOTS[1:] - _STEP / 2) ** 2
_SOFTEST = 45.0  # keV. Softer X-rays come from many nuclides, and are lost in any casing.
_FAINTEST = 2e-3  # of a nuclide's strongest line, or of its photons with no shield
_BACKSCATTER = 1.0  # The most photons that come back from round about, for each that comes straight
_DOWNSCATTER = 6.0  # The same for those that a shield has scattered
_ABSORBED = 300.0  # keV, below which fewer do
_LEAD_LINES = np.array([[72.8, 75.0, 84.9, 87.3], [0.28, 0.46, 0.2, 0.06]])
_SINGLE_LINES = np.arange(7.0, 54.0, 0.2) ** 2  # keV


class Templates(NamedTuple):
    """Rows of spectra, as running sums on `ROOTS`. Those of one owner mix in any shares.

    Attributes:
        names: For each owner, a nuclide, `LEAD`, or the energy in keV of a line of no nuclide.
    """

    sums: Floats
    owners: np.ndarray
    names: list[str | float]

    def between(self, edges: Floats, rows: np.ndarray | slice = slice(None)) -> Floats:
        """Return some rows' shares between edges in keV."""
        at = np.minimum(np.sqrt(edges.clip(0)) / _STEP, _BINS - 1e-9)
        below, rest = at.astype(np.intp), at % 1
        sums = self.sums[rows]
        return np.diff(sums[:, below] * (1 - rest) + sums[:, below + 1] * rest)


def blurred(resolution: float) -> Templates:
    """Return the templates for peaks whose FWHM is that share of the energy at 662 keV."""
    sharp, width = _sharp(), resolution * math.sqrt(CALIBRATION_ENERGY / (32 * math.log(2)))
    return sharp._replace(sums=gaussian_filter1d(sharp.sums, width / _STEP, mode="nearest"))


@functools.cache
def _sharp() -> Templates:
    crystals = [
        _response(Crystal("CsI", composed("CsI", 4.51, None), 0.007, 0.007)),
        _response(Crystal("NaI", composed("NaI", 3.67, None), 0.076, 0.076)),
    ]
    mu = {name: named(name).mu(_ENERGIES.clip(15)) for name in ("steel", "lead", "soil")}
    # Bare, behind three shields, and spread through a thick layer of soil.
    depths = 0.0 * mu["steel"], 0.01 * mu["steel"], 0.005 * mu["lead"], 0.025 * mu["lead"]
    shields = np.array([*np.exp(-np.array(depths)), mu["soil"].min() / mu["soil"]])
    photons: dict[str | float, Floats] = {}
    for name in LIBRARY:
        passed = (lines := _lines(name)) * shields
        photons[name] = passed[passed.sum(axis=1) > _FAINTEST * lines.sum()]
    photons |= {float(e): _binned(np.array([e]), np.ones(1))[None] for e in _SINGLE_LINES}
    arriving = np.eye(_BINS) + _backscatter(4), np.eye(_BINS) + _backscatter(0)
    responses = [*crystals, arriving[0] @ crystals[0], arriving[1] @ crystals[0]]
    responses += [arriving[0] @ crystals[1], (np.eye(_BINS) + _downscatter()) @ crystals[1]]
    starts, given = np.cumsum(list(map(len, photons.values()))), np.vstack(list(photons.values()))
    pulses = np.split(np.stack([given @ each for each in responses], axis=1), starts[:-1])
    groups = {name: own.reshape(-1, _BINS) for name, own in zip(photons, pulses, strict=True)}
    groups[LEAD] = _binned(*_LEAD_LINES)[None]
    rows = np.vstack(list(groups.values()))
    owners = np.repeat(np.arange(len(groups)), [len(each) for each in groups.values()])
    kept = rows.sum(axis=1) > 1e-30
    sums = np.pad(np.cumsum(rows[kept], axis=1), ((0, 0), (1, 0)))
    return Templates(sums / sums[:, -1:], owners[kept], list(groups))


def _lines(name: str) -> Floats:
    members = dict.fromkeys([name, *NATURAL.get(name, ())], 1.0)
    energies, yields = nuclides.radiation(members, "gamma")
    kept = (energies > _SOFTEST) & (energies < _ENERGIES[-2])
    kept &= yields > _FAINTEST * yields[kept].max()
    return _binned(energies[kept], yields[kept])


def _binned(energies: Floats, weights: Floats) -> Floats:
    """Share each line between the two bins beside it."""
    below, rest = np.divmod(np.sqrt(energies) / _STEP - 0.5, 1)
    bins = np.r_[below, below + 1].astype(np.intp)
    return np.bincount(bins, np.r_[weights * (1 - rest), weights * rest], _BINS).astype(float)


def _backscatter(power: int) -> Floats:
    """Return what comes back of each energy's photons: the higher the power, the straighter."""
    cosines = np.linspace(-1, -0.02, 24)
    turned = _ENERGIES[:, None] / (1 + _ENERGIES[:, None] / 511 * (1 - cosines))
    weights = cosines**power / (cosines**power).sum()
    albedos = _BACKSCATTER * np.minimum(_ENERGIES / _ABSORBED, 1)
    return albedos[:, None] * np.array([_binned(each.clip(0.01), weights) for each in turned])


def _downscatter() -> Floats:
    """Return what a thick, light shield scatters onwards: an even continuum up to each energy."""
    below = np.tril(np.ones((_BINS, _BINS)), -1) * np.diff(ROOTS**2)
    return _DOWNSCATTER * below / _ENERGIES[:, None]


def _response(crystal: Crystal) -> Floats:
    """Return the pulse heights, before any blur, for a fluence of each energy."""
    energies = _ENERGIES.clip(15)
    low, high, share = crystal.deposits(energies)
    first = np.minimum(np.sqrt(low) / _STEP, _BINS - 1).astype(np.intp)
    last = np.maximum(np.sqrt(high) / _STEP, first + 1).astype(np.intp).clip(max=_BINS)
    heights, rows = share / (last - first), np.arange(_BINS)[:, None]
    rises = np.zeros((_BINS, _BINS + 1))
    np.add.at(rises, (rows, first), heights)
    np.add.at(rises, (rows, last), -heights)
    return np.cumsum(rises[:, :-1], axis=1).clip(0) * crystal(energies)[:, None]
