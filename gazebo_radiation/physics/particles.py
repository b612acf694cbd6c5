"""Alphas, betas and neutrons, as simple models. They are right in kind, and rough in number."""

from collections.abc import Sequence

import numpy as np

from gazebo_radiation.physics.paths import Paths
from gazebo_radiation.physics.substances import Medium, Substance, named
from radiation_core.transforms import Floats

# ISO 8529-3 gives 385 pSv cm² for the neutrons of Cf-252, and 391 for those of Am-Be.
H10_PER_NEUTRON = 390 * 3600e-6  # µSv/h for 1/(cm² s)


def alpha_range(energies: Floats) -> Floats:
    """Return the range in air in m, at energies in keV: Geiger's rule, 0.318 cm × (E / MeV)^1.5."""
    return 0.00318 * (energies / 1000) ** 1.5


def beta_range(endpoints: Floats) -> Floats:
    """Return the range in g/cm² at end-point energies in keV, by Katz and Penfold's formulas."""
    mev = endpoints / 1000
    return np.where(mev < 2.5, 0.412 * mev ** (1.265 - 0.0954 * np.log(mev)), 0.530 * mev - 0.106)


def removal_coefficient(substance: Substance) -> float:
    """Return the fast-neutron removal coefficient in 1/m, by Zoller's fits in Z."""

    def per_gram(z: int) -> float:
        return 0.598 if z == 1 else 0.19 * z**-0.743 if z <= 8 else 0.125 * z**-0.565

    return 100 * substance.density * sum(w * per_gram(e.z) for e, w in substance.shares)


def _stopping(substance: Substance) -> float:
    """The Bragg-Kleeman rule: an alpha's range is in proportion to √A / ρ."""
    return substance.density * sum(w / np.sqrt(e.mass) for e, w in substance.shares)


class ParticleTransport:
    """As `PhotonTransport`, with the particles' worth in `yields`.

    An alpha arrives if the ray is within its range. A beta branch fades as exp(-17 E^-1.14 x),
    with E in MeV and x in g/cm², up to its range (Evans). Neutrons fade by the removal coefficient.
    """

    def __init__(
        self, kind: str, energies: Floats, yields: Floats, media: Sequence[Medium]
    ) -> None:
        self._kind, self._energies, self._yields = kind, energies, yields
        per_metre = {
            "alpha": lambda medium: _stopping(medium) / _stopping(named("air")),
            "beta": lambda medium: 100 * medium.density,
            "neutron": removal_coefficient,
        }[kind]
        # A bare coefficient is the user's word for all radiation, and goes in a column of its own.
        self._per_metre = np.array(
            [(per_metre(m), 0.0) if isinstance(m, Substance) else (0.0, m) for m in media]
        )

    def along(self, paths: Paths) -> tuple[Floats, Floats]:
        sums = paths.sums(self._per_metre)
        amount, depth = np.maximum(sums[:, :1], 0.0), sums[:, 1]
        if self._kind == "alpha":
            passed = (amount < alpha_range(self._energies)).astype(np.float64)
        elif self._kind == "beta":
            fading = np.exp(-17 * (self._energies / 1000) ** -1.14 * amount)
            passed = fading * (amount < beta_range(self._energies))
        else:
            passed = np.exp(-amount) * np.ones(len(self._yields))
        return passed @ self._yields * np.exp(-depth), np.zeros(len(depth))
