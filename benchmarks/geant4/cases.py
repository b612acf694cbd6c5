"""The validation's cases. Each is written once for Geant4, and once as a world for the product."""

import math
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.physics.emission import Emission
from gazebo_radiation.physics.quantities import h10_per_fluence
from gazebo_radiation.physics.substances import named

# The line at which a nuclide's mean free path is taken, in keV.
NUCLIDES = {"Cs-137": 661.7, "Co-60": 1252.9, "Ir-192": 316.5, "Am-241": 59.5}
MATERIALS = ["water", "concrete", "steel", "lead"]
DEPTHS = [0.5, 1.8, 4, 8]
DISTANCE, DISC, BAND, SIDE = 2.0, 0.3, 0.3, 4.0  # m
DRUM_RADIUS, DRUM_LENGTH = 0.29, 0.88


@dataclass(frozen=True)
class Case:
    """`layers` are materials and thicknesses in m, from the source on. `angle` is in degrees."""

    nuclide: str
    form: str
    layers: tuple
    angle: float = 0.0

    @property
    def label(self):
        layers = ", then ".join(
            f"{1000 * size:.3g} mm {name}" if size < 1 else f"{size:.3g} m {name}"
            for name, size in self.layers
        )
        return f"{self.nuclide}, {self.form} of {layers}" + (
            f" at {self.angle:g}°" if self.angle else ""
        )

    @property
    def depth(self):
        mu = [named(name).mu([NUCLIDES[self.nuclide]])[0] * size for name, size in self.layers]
        return sum(mu) / math.cos(math.radians(self.angle))

    def walls(self):
        """Yield each slab's material, middle on the x axis and thickness. They centre half-way."""
        start = -sum(size for _, size in self.layers) / 2
        for name, size in self.layers:
            yield name, DISTANCE / 2 + (start + size / 2) / math.cos(math.radians(self.angle)), size
            start += size

    def shells(self):
        """Return each material with its outer radius, outermost first."""
        radii = np.cumsum([size for _, size in self.layers]).tolist()
        return [(name, radius) for (name, _), radius in zip(self.layers, radii, strict=True)][::-1]

    def points(self):
        """Return points that are spread evenly over what Geant4 scores."""
        index = np.arange(60) + 0.5
        if self.form == "wall":
            radii, turns = DISC * np.sqrt(index / len(index)), index * math.pi * (3 - 5**0.5)
            return np.column_stack(
                [DISTANCE + 0 * index, radii * np.cos(turns), radii * np.sin(turns)]
            )
        heights = np.array([-2, 0, 2]) * BAND / 3
        return np.column_stack([np.sqrt(DISTANCE**2 - heights**2), 0 * heights, heights])

    def typical_point(self):
        """Return the one point whose value is their mean, to second order."""
        height = {"wall": DISC / 2**0.5, "drum": BAND / 3**0.5, "sphere": 0}[self.form]
        return [DISTANCE if self.form == "wall" else math.sqrt(DISTANCE**2 - height**2), 0, height]

    def world(self):
        """Return the SDF of the case, with a source of 1 Bq."""

        def solid(number, name, geometry, pose="0 0 0 0 0 0"):
            return (
                f'<collision name="c{number}"><pose>{pose}</pose><geometry>{geometry}</geometry>'
                f"<rad:material>{name}</rad:material></collision>"
            )

        if self.form == "wall":
            solids = [
                solid(
                    i,
                    name,
                    f"<box><size>{size} {SIDE} {SIDE}</size></box>",
                    f"{x} 0 0 0 0 {math.radians(self.angle)}",
                )
                for i, (name, x, size) in enumerate(self.walls())
            ]
        elif self.form == "sphere":
            solids = [
                solid(i, name, f"<sphere><radius>{radius}</radius></sphere>")
                for i, (name, radius) in enumerate(self.shells())
            ]
        else:
            (filling, _), (skin, wall) = self.layers
            tube = f"<radius>{DRUM_RADIUS}</radius><length>{DRUM_LENGTH}</length>"
            inside = (
                f"<name>{skin}</name><thickness>{wall} m</thickness><filling>{filling}</filling>"
            )
            solids = [solid(0, inside, f"<cylinder>{tube}</cylinder>")]
        extent = "<volume/><tolerance>1%</tolerance>" if self.form == "drum" else ""
        return (
            '<sdf version="1.9"><world name="case"><rad:air>none</rad:air><model name="m">'
            f'<link name="l">{"".join(solids)}<rad:source><nuclide>{self.nuclide}</nuclide>'
            f"<activity>1 Bq</activity>{extent}</rad:source></link></model></world></sdf>"
        )

    def geant4(self, histories, seed):
        """Return the case as photons.cc reads it. Its tallies are for 1 Bq."""
        thickness = sum(size for _, size in self.layers)
        if self.form == "wall":
            turn = math.radians(self.angle)
            text = [f"wall {name} {x} {size} {SIDE} {turn}" for name, x, size in self.walls()]
            text.append(f"score disc {DISTANCE} {DISC}")
        elif self.form == "sphere":
            text = [f"sphere {name} {radius}" for name, radius in self.shells()]
            text.append(f"score sphere {DISTANCE}")
        else:
            (filling, radius), (skin, wall) = self.layers
            inner = f"{radius} {DRUM_LENGTH - 2 * wall}"
            text = [f"tube {skin} {DRUM_RADIUS} {DRUM_LENGTH} tube {filling} {inner} fill {inner}"]
            text.append(f"score band {DISTANCE} {BAND}")
        if self.form != "drum" and self.depth > 2:
            # Splitting starts at even depths in mean free paths.
            paths = [
                0,
                *np.cumsum([named(n).mu([NUCLIDES[self.nuclide]])[0] * s for n, s in self.layers]),
            ]
            edges = [0, *np.cumsum([size for _, size in self.layers])]
            levels = np.interp(np.linspace(0, paths[-1], int(self.depth) + 2)[1:-1], paths, edges)
            text.append(
                f"levels {len(levels)} {' '.join(map(str, levels))} step {thickness / self.depth}"
            )
        grid = np.geomspace(15, 3000, 400)
        worths = np.column_stack([grid, h10_per_fluence(grid)]).ravel()
        text.append(f"worth {len(grid)} {' '.join(map(str, worths))}")
        return " ".join([*text, *self._lines(), f"run {histories} {seed}"])

    def _lines(self):
        """Emit more often the lines that get through. Each one's factor undoes that."""
        emission = Emission(1.0, "activity", ("gamma",), ((self.nuclide, 1.0),))
        energies, yields = emission.radiation("gamma", None)
        depth = sum(named(name).mu(energies) * size for name, size in self.layers)
        passing = yields * np.exp(-0.8 * depth * (self.form != "drum"))
        dose = passing * h10_per_fluence(energies)
        chances = 0.5 * passing / passing.sum() + 0.5 * dose / dose.sum() + 1e-9
        chances /= chances.sum()
        return [f"line {e} {c} {y / c}" for e, c, y in zip(energies, chances, yields, strict=True)]


def plain(nuclide, form, material, depth, angle=0.0):
    thickness = depth * math.cos(math.radians(angle)) / named(material).mu([NUCLIDES[nuclide]])[0]
    return Case(nuclide, form, ((material, float(f"{thickness:.3g}")),), angle)


def validation_cases():
    return [
        *(
            plain(nuclide, form, material, depth)
            for nuclide in NUCLIDES
            for material in MATERIALS
            for form in ("sphere", "wall")
            for depth in DEPTHS
        ),
        Case("Cs-137", "wall", (("concrete", 0.15), ("lead", 0.02))),
        Case("Cs-137", "wall", (("lead", 0.02), ("water", 0.3))),
        Case("Co-60", "sphere", (("steel", 0.05), ("concrete", 0.3))),
        Case("Co-60", "sphere", (("water", 0.5), ("steel", 0.03))),
        Case("Cs-137", "wall", (("concrete", 0.2),), 45),
        Case("Co-60", "wall", (("steel", 0.06),), 55),
        Case("Cs-137", "drum", (("concrete", DRUM_RADIUS - 0.0015), ("steel", 0.0015))),
        Case("Co-60", "drum", (("water", DRUM_RADIUS - 0.0015), ("steel", 0.0015))),
    ]
