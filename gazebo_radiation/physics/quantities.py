"""What is asked of a field, and what one photon of each energy is worth to that question."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.physics.elements import log_cubic, mass_absorption
from gazebo_radiation.physics.substances import named
from radiation_core import units
from radiation_core.transforms import Floats

# Those in which a source or an imported field may be given. There, µGy/h means air kerma.
SOURCE_KINDS = {
    "cps": units.COUNT_RATE,
    "fluence": units.FLUENCE_RATE,
    "kerma": units.KERMA_RATE,
    "h10": units.DOSE_RATE,
}
RATE_KINDS = SOURCE_KINDS | {"silicon": units.ABSORBED_DOSE_RATE}
UNITS = {quantity: kind.unit for quantity, kind in RATE_KINDS.items()}
LABELS = UNITS | {"silicon": "µGy/h in silicon"}  # for where a unit alone could mislead
PARTICLES = ("gamma", "beta", "alpha", "neutron")

# ICRP Publication 74, table A.21: H*(10) for each photon per area. Energy in keV, pSv cm².
_H10 = np.log(
    [
        *[(10, 0.061), (15, 0.83), (20, 1.05), (30, 0.81), (40, 0.64), (50, 0.55), (60, 0.51)],
        *[(80, 0.53), (100, 0.61), (150, 0.89), (200, 1.20), (300, 1.80), (400, 2.38)],
        *[(500, 2.93), (600, 3.44), (800, 4.38), (1000, 5.20), (1500, 6.90), (2000, 8.60)],
        *[(3000, 11.1), (4000, 13.4), (5000, 15.5), (6000, 17.6), (8000, 21.6), (10000, 25.6)],
    ]
).T
_PICO_PER_SECOND = 3600e-6  # in micro per hour
_JOULES_PER_KEV = 1.602176634e-16
_SILICON = 14


def h10_per_fluence(energies: Floats) -> Floats:
    """Return ambient dose equivalent in µSv/h for 1 photon/(cm² s), from 10 keV to 10 MeV."""
    logs = np.log(energies)
    if not ((logs >= _H10[0, 0]) & (logs <= _H10[0, -1])).all():
        raise ValueError("ICRP 74's coefficients reach from 10 keV to 10 MeV only")
    return _PICO_PER_SECOND * np.exp(log_cubic(logs, *_H10))


def kerma_per_fluence(energies: Floats) -> Floats:
    """Return air kerma in µGy/h for 1 photon/(cm² s): E μen/ρ.

    That is the collision kerma. The whole kerma is 0.3% more at 1.25 MeV, and 4% at 10 MeV.
    """
    return _absorbed(energies, named("air").mass_absorption(energies))


def silicon_per_fluence(energies: Floats) -> Floats:
    """Return the absorbed dose in silicon in µGy/h for 1 photon/(cm² s): E μen/ρ.

    That holds where electrons are in equilibrium. It leaves out the extra dose that a thin layer
    gets from a heavy metal beside it.
    """
    return _absorbed(energies, mass_absorption(_SILICON, energies))


def _absorbed(energies: Floats, cm2_per_gram: Floats) -> Floats:
    joules_per_gram = energies * _JOULES_PER_KEV * cm2_per_gram
    return joules_per_gram * 1000 * 1e6 * 3600


_DOSES = {"kerma": kerma_per_fluence, "h10": h10_per_fluence, "silicon": silicon_per_fluence}


@dataclass(frozen=True)
class MonteCarlo:
    """How scatter is transported: until two standard errors are within `tolerance` of a value.

    Attributes:
        is_banked: Whether photons are followed once for the whole world, and not for each point.
        is_live: Whether that is for a running world, whose robots are left out of it.
        is_sketch: Whether to take values from the bank with little care, as for a picture.
    """

    tolerance: float = 0.05
    seed: int = 0
    is_banked: bool = False
    is_live: bool = False
    is_sketch: bool = False


LIVE = MonteCarlo(0.1, is_banked=True, is_live=True)


@dataclass(frozen=True)
class Response:
    """A question to a field.

    Attributes:
        quantity: A key of `UNITS`.
        efficiency: For `cps`: from photon energies in keV to counts for each photon per cm².
        particles: For `cps`: the kinds that are counted.
        particle_area: For `cps`: counts for each beta, alpha or neutron per cm².
        buildup: Whether scattered photons count.
        transport: If given, they are transported, in place of a build-up factor.
    """

    quantity: str = "cps"
    efficiency: Callable[[Floats], Floats] | None = None
    particles: tuple[str, ...] = PARTICLES
    particle_area: float | None = None
    buildup: bool = True
    transport: MonteCarlo | None = None

    def per_photon(self, energies: Floats) -> Floats:
        """Return the answer to a fluence rate of 1/(cm² s), at energies in keV."""
        if self.quantity == "cps" and self.efficiency is not None:
            return self.efficiency(energies)
        if self.quantity in ("cps", "fluence"):
            return np.ones_like(energies)
        return _DOSES[self.quantity](energies)
