"""What a source gives off, and how that answers a question."""

import datetime
import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazebo_radiation.physics import nuclides
from gazebo_radiation.physics.elements import HIGHEST_ENERGY, LOWEST_ENERGY
from gazebo_radiation.physics.particles import H10_PER_NEUTRON
from gazebo_radiation.physics.quantities import LABELS, UNITS, Response, kerma_per_fluence
from gazebo_radiation.physics.substances import named
from radiation_core.errors import InputError
from radiation_core.transforms import Floats
from radiation_core.units import activity_text

FLUENCE_AT_1M = 1 / (4 * np.pi * 100**2)  # in 1/(cm² s), for one particle a second
USUAL_CUTOFF = 20.0  # keV, as in the published tables of air kerma constants


class Lines(NamedTuple):
    """One kind of radiation: energies in keV, and each one's share. Hashable, to share work."""

    particle: str
    energies: tuple[float, ...] = ()  # none: the energy is not known
    shares: tuple[float, ...] = ()


@dataclass(frozen=True)
class Emission:
    """A source's radiation.

    Attributes:
        strength: In Bq if `quantity` is `activity`; else that quantity's unshielded value at 1 m.
        mixture: Nuclides with their shares of the activity on `date`.
        energy: In keV, for a source of one particle in each decay, in place of nuclides.
        particles: The kinds that leave the source. Without nuclides there is one.
        cutoff: Photons below this, in keV, are taken not to leave it.
    """

    strength: float
    quantity: str
    particles: tuple[str, ...]
    mixture: tuple[tuple[str, float], ...] = ()
    energy: float | None = None
    date: datetime.datetime | None = None
    cutoff: float = USUAL_CUTOFF

    def __str__(self) -> str:
        if self.quantity == "activity":
            text = activity_text(self.strength, 4)
        else:
            text = f"{self.strength:g} {UNITS[self.quantity]} at 1 m"
        names = [name if share == 1 else f"{name} {share:.3%}" for name, share in self.mixture]
        if self.energy:
            names = [f"{self.energy:g} keV {self.particles[0]}"]
        text += f" of {', '.join(names)}" if names else ""
        return text + (f" on {self.date:%Y-%m-%d}" if self.date else "")

    def radiation(self, particle: str, today: datetime.datetime | None) -> Floats:
        """Return energies in keV and particles a second, for 1 Bq on the source's own date."""
        if particle not in self.particles:
            return np.empty((2, 0))
        if self.energy:
            return np.array([[self.energy], [1.0]])
        age = (today - self.date).total_seconds() if today and self.date else 0.0
        lines = _radiation(self.mixture, age, particle)
        if particle == "gamma":
            return lines[:, (lines[0] >= self.cutoff) & (lines[0] <= HIGHEST_ENERGY)]
        return lines

    def answers(
        self, response: Response, today: datetime.datetime | None
    ) -> list[tuple[Lines, float]]:
        """Return each kind of radiation that counts, with the factor that its shares need at 1 m.

        Photons are still to be weighed by energy. For the other kinds, the factor is complete.

        Raises:
            InputError: The source does not say enough to answer. The cause says what to add.
        """
        if not (self.mixture or self.energy):
            if response.quantity != self.quantity:
                raise InputError(
                    None, self._lacks(response, "Give it a <nuclide> and an <activity>.")
                )
            counted = self.particles[0] in response.particles or response.quantity != "cps"
            return [(Lines(self.particles[0]), self.strength)] if counted else []
        activity = self._activity(response)
        answers = []
        for particle in self.particles:
            energies, rates = self.radiation(particle, today)
            if rates.sum() > 0 and (worth := self._worth(particle, response)):
                lines = Lines(particle, tuple(energies), tuple((rates / rates.sum()).tolist()))
                answers.append((lines, activity * rates.sum() * FLUENCE_AT_1M * worth))
        return answers

    def _lacks(self, response: Response, advice: str) -> str:
        wanted = LABELS[response.quantity]
        return f"a source of {self} gives no answer in {wanted}. {advice}"

    def _activity(self, response: Response) -> float:
        """Return the activity in Bq that gives `strength`."""
        if self.quantity == "activity":
            return self.strength
        if self.quantity == "cps" and response.quantity != "cps":
            advice = "Give its <activity>, or its rate_at_1m in µSv/h."
            raise InputError(None, self._lacks(response, advice))
        # Counts are those of the detector that asks, whichever it is.
        given = response if self.quantity == "cps" else Response(self.quantity)
        per_becquerel = 0.0
        for particle in self.particles:
            energies, rates = self.radiation(particle, None)
            weights = given.per_photon(energies) if particle == "gamma" else 1.0
            per_becquerel += np.sum(rates * weights) * FLUENCE_AT_1M * self._worth(particle, given)
        if not per_becquerel and self.quantity != "cps":
            raise InputError(None, f"a source of {self} emits nothing that gives that quantity")
        return self.strength / per_becquerel if per_becquerel else 0.0

    def _worth(self, particle: str, response: Response) -> float:
        if response.quantity != "cps":
            is_dose = particle == "neutron" and response.quantity == "h10"
            return H10_PER_NEUTRON if is_dose else float(particle == "gamma")
        if particle not in response.particles:
            return 0.0
        known = response.efficiency if particle == "gamma" else response.particle_area
        if known is None and self.quantity != "cps":
            advice = "Counts need a detector with a <preset> or an <effective_area>."
            raise InputError(None, self._lacks(response, advice))
        return 1.0 if particle == "gamma" else response.particle_area or 1.0

    def doubts(self, today: datetime.datetime | None) -> list[str]:
        """Say what the data leave out of this source, where it could matter by 1%."""
        notes = []
        if self.date and not today and self.mixture:
            notes.append("it has a date and the world has none, so it does not decay")
        for name, _ in self.mixture:
            notes += _nuclide_doubts(name, self.particles, bool(self.date and today))
        if self.mixture and "gamma" in self.particles:
            notes += _photon_doubts(self.mixture, self.cutoff)
        return notes


@functools.lru_cache(maxsize=256)
def _radiation(mixture: tuple[tuple[str, float], ...], age: float, particle: str) -> Floats:
    energies, rates = nuclides.radiation(nuclides.decayed(dict(mixture), age), particle)
    distinct, which = np.unique(energies, return_inverse=True)
    return np.array([distinct, np.bincount(which, rates, len(distinct))])


def _nuclide_doubts(name: str, particles: tuple[str, ...], decays: bool) -> list[str]:
    notes = []
    if isomers := nuclides.unknown_isomers(name):
        notes.append(f"{name} may feed {', '.join(isomers)}, which is left out. List it if so.")
    # Only a daughter that is the shorter-lived can catch up with its parent.
    later = [n for n, share in nuclides.family(name)[1].items() if share > 0.05]
    later = [n for n in later if nuclides.half_life(n) < min(nuclides.half_life(name), 3e8)]
    if later and not decays:
        notes.append(
            f"{', '.join(later)} grows in from {name}, and is left out. List it, or give dates."
        )
    if name == "Cf-252" and "gamma" in particles:
        notes.append("the photons of Cf-252's fissions are left out, about 5% of its dose")
    return notes


@functools.lru_cache(maxsize=256)
def _photon_doubts(mixture: tuple[tuple[str, float], ...], cutoff: float) -> list[str]:
    energies, rates = _radiation(mixture, 0.0, "gamma")
    energies, rates = energies[energies >= 1], rates[energies >= 1]
    if (rates * energies)[energies >= cutoff].sum() < 0.1:  # keV in a decay
        return ["it emits next to no photons. Bremsstrahlung from its betas is not modelled."]
    kerma = rates * kerma_per_fluence(energies) * np.exp(-named("air").mu(energies))
    kept = (energies >= cutoff) & (energies <= HIGHEST_ENERGY)
    if (lost := kerma[~kept].sum() / kerma[kept].sum()) < 0.01:
        return []
    advice = f" <cutoff> goes down to {LOWEST_ENERGY:g} keV." if cutoff > LOWEST_ENERGY else ""
    return [
        f"its photons outside {cutoff:g} keV to 10 MeV are left out. From a bare source they would "
        f"add {lost:.0%} to the air kerma at 1 m.{advice}"
    ]
