"""What a material is made of, and the materials that have names."""

import functools
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gazebo_radiation.physics.elements import (
    ChemicalElement,
    mass_absorption,
    mass_attenuation,
    periodic_table,
)
from radiation_core.errors import InputError, Place, unknown
from radiation_core.transforms import Floats
from radiation_core.units import parse_shares

# Densities in g/cm³, and formulas or shares of the mass. NIST: its ESTAR and X-ray tables of
# compositions. PNNL: McConn et al., Compendium of Material Composition Data, PNNL-15870.
NAMED = {
    "air": (0.001205, "C 0.0124%, N 75.5268%, O 23.1781%, Ar 1.2827%"),  # NIST, dry
    "water": (1.0, "H2O"),
    "concrete": (  # NIST, Portland
        2.3,
        "H 1%, C 0.1%, O 52.9107%, Na 1.6%, Mg 0.2%, Al 3.3872%, Si 33.7021%, K 1.3%, Ca 4.4%, "
        "Fe 1.4%",
    ),
    "heavy_concrete": (  # NIST, barite
        3.35,
        "H 0.3585%, O 31.1622%, Mg 0.1195%, Al 0.4183%, Si 1.0457%, S 10.7858%, Ca 5.0194%, "
        "Fe 4.7505%, Ba 46.34%",
    ),
    "steel": (7.82, "C 0.5%, Fe 99.5%"),  # PNNL, carbon steel
    "stainless_steel": (8.0, "Cr 19%, Mn 1%, Fe 70.75%, Ni 9.25%"),  # type 304's main elements
    "iron": (7.874, "Fe"),
    "copper": (8.96, "Cu"),
    "lead": (11.35, "Pb"),
    "aluminium": (2.699, "Al"),
    "tungsten": (19.3, "W"),
    "soil": (  # PNNL, U.S. average earth
        1.52,
        "O 51.3713%, Na 0.614%, Mg 1.3303%, Al 6.8563%, Si 27.1183%, K 1.4327%, Ca 5.1167%, "
        "Ti 0.4605%, Mn 0.0716%, Fe 5.6283%",
    ),
    "glass": (2.4, "O 45.98%, Na 9.6441%, Si 33.6553%, Ca 10.7205%"),  # NIST, plate
    "lead_glass": (6.22, "O 15.6453%, Si 8.0866%, Ti 0.8092%, As 0.2651%, Pb 75.1938%"),  # NIST
    "polyethylene": (0.94, "C2H4"),
    "wood": (  # PNNL, southern pine
        0.64,
        "H 5.9642%, C 49.7018%, N 0.497%, O 42.7435%, Mg 0.1988%, S 0.497%, K 0.1988%, Ca 0.1988%",
    ),
    "tissue": (1.0, "H 10.1%, C 11.1%, N 2.6%, O 76.2%"),  # ICRU's four-element soft tissue
}
_OTHER_NAMES = {
    "aluminum": "aluminium",
    "ordinary_concrete": "concrete",
    "barite_concrete": "heavy_concrete",
    "carbon_steel": "steel",
    "soft_tissue": "tissue",
}
_ATOMS = re.compile(r"([A-Z][a-z]?)(\d+(?:\.\d+)?)?")


@dataclass(frozen=True)
class Substance:
    """Elements with their shares of the mass, and a density in g/cm³."""

    density: float
    shares: tuple[tuple[ChemicalElement, float], ...]

    def mu(self, energies: ArrayLike) -> Floats:
        """Return the linear attenuation coefficient in 1/m, at energies in keV."""
        terms = [share * mass_attenuation(element.z, energies) for element, share in self.shares]
        return 100 * self.density * np.sum(terms, axis=0)

    def mass_absorption(self, energies: ArrayLike) -> Floats:
        """Return μen/ρ in cm²/g, at energies in keV."""
        return np.sum([share * mass_absorption(e.z, energies) for e, share in self.shares], axis=0)


# A substance, or a linear attenuation coefficient in 1/m that holds for everything.
Medium = Substance | float


def known_name(name: str) -> str | None:
    """Return the key in `NAMED` that a name means, in any letter case."""
    plain = re.sub(r"[\s-]+", "_", name.lower())
    plain = _OTHER_NAMES.get(plain, plain)
    return plain if plain in NAMED else None


@functools.lru_cache(maxsize=256)
def named(name: str, density: float | None = None) -> Substance:
    usual, composition = NAMED[name]
    return composed(composition, density or usual, None)


def composed(text: str, density: float, place: Place | None) -> Substance:
    """Read `H2O`, or formulas and named materials with their shares of the mass."""
    shares: dict[ChemicalElement, float] = {}
    for part, share in parse_shares(text, place):
        name = known_name(part)
        for element, within in named(name).shares if name else _formula(part, place):
            shares[element] = shares.get(element, 0.0) + share * within
    return Substance(density, tuple(shares.items()))


def _formula(text: str, place: Place | None) -> list[tuple[ChemicalElement, float]]:
    if _ATOMS.sub("", text):
        raise InputError(place, f"{text!r} is no named material, and no formula such as CaCO3")
    table, masses = periodic_table(), []
    for symbol, count in _ATOMS.findall(text):
        if symbol not in table:
            raise unknown(place, "element (the data end at uranium)", symbol, table)
        if symbol == "Tm":
            raise InputError(place, "thulium's coefficients are faulty in the data that we use")
        masses.append((table[symbol], table[symbol].mass * float(count or 1)))
    if not (total := sum(mass for _, mass in masses)):
        raise InputError(place, f"{text!r} has no atoms")
    return [(element, mass / total) for element, mass in masses]
