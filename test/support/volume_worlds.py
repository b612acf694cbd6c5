"""Random yards of volume sources, and their field by a brute-force sum with no code of ours."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

from sdf_text import box, collision, model, mu, world


class Body(NamedTuple):
    """A box, or a cylinder or an ellipsoid within one. `rate` is that of its source at 1 m."""

    kind: str
    half: np.ndarray
    centre: np.ndarray
    angles: np.ndarray
    per_metre: float
    rate: float

    @property
    def axes(self):
        return Rotation.from_euler("xyz", self.angles).as_matrix()

    @property
    def round_axes(self):
        return {"box": 0, "cylinder": 2, "ellipsoid": 3}[self.kind]

    def sdf(self, name):
        x, y, z = self.half
        geometry = {
            "box": box(2 * x, 2 * y, 2 * z),
            "cylinder": f"<cylinder><radius>{x}</radius><length>{2 * z}</length></cylinder>",
            "ellipsoid": f"<ellipsoid><radii>{x} {y} {z}</radii></ellipsoid>",
        }[self.kind]
        held = f"<rad:source><rate_at_1m>{self.rate} cps</rate_at_1m><volume/></rad:source>"
        shape = collision(geometry, mu(self.per_metre))
        return model(name, shape, held if self.rate else "", at=(*self.centre, *self.angles))

    def points(self, power):
        cube = 2 * qmc.Sobol(3, seed=0).random_base2(power) - 1
        inside = cube[(cube[:, : self.round_axes] ** 2).sum(axis=1) < 1]
        return self.centre + (inside * self.half) @ self.axes.T

    def shares(self, eye, points):
        """Return the share of the way from `eye` to each point that lies in this body."""
        start = (eye - self.centre) @ self.axes / self.half
        steps, n = (self.axes / self.half).T @ (points - eye).T, self.round_axes
        enter, leave = np.zeros(len(points)), np.ones(len(points))
        for axis in range(n, 3):
            one, other = (-1 - start[axis]) / steps[axis], (1 - start[axis]) / steps[axis]
            enter = np.maximum(enter, np.minimum(one, other))
            leave = np.minimum(leave, np.maximum(one, other))
        if n:
            a, b, c = (steps[:n] ** 2).sum(axis=0), start[:n] @ steps[:n], start[:n] @ start[:n] - 1
            root = np.sqrt(np.maximum(b * b - a * c, 0))
            enter, leave = np.maximum(enter, (-b - root) / a), np.minimum(leave, (root - b) / a)
        return np.maximum(leave - enter, 0)


def yard(seed, side=3, active=0.5):
    """Return side² bodies on a grid of 1.4 m, of which some are turned, and a share are active."""
    random, bodies = np.random.default_rng(seed), []
    for i, rank in enumerate(random.permutation(side * side)):
        kind, half = random.choice(["box", "cylinder", "ellipsoid"]), random.uniform(0.1, 0.4, 3)
        half[1] = half[0] if kind == "cylinder" else half[1]
        centre = np.array([i % side * 1.4, i // side * 1.4, random.uniform(-0.2, 0.2)])
        angles = random.uniform(-1.5, 1.5, 3) * random.integers(2)
        rate = 10 ** random.uniform(2, 4) * (rank < active * side * side)
        bodies.append(Body(kind, half, centre, angles, random.choice([0.5, 9, 18]), rate))
    return bodies


def sdf_of(bodies, *more):
    return world(*(body.sdf(f"b{i}") for i, body in enumerate(bodies)), *more)


def places_in(bodies, count, seed):
    """Return random places among the bodies, at least 10 cm from each."""
    high = np.max([body.centre for body in bodies], axis=0)
    places = np.random.default_rng(seed).uniform([-1, -1, -0.5], high + 1, (20 * count, 3))
    for body in bodies:
        places = places[(np.abs((places - body.centre) @ body.axes) > body.half + 0.1).any(axis=1)]
    return places[:count]


def brute_force(bodies, places, power=16):
    """Return the rate at each place, from 2^power points in the box round each source."""
    rates = np.zeros(len(places))
    for held in (body for body in bodies if body.rate):
        points, reach = held.points(power), np.linalg.norm(held.half)
        for row, eye in enumerate(places):
            distances, depths = np.linalg.norm(points - eye, axis=1), 0.0
            for body in bodies:
                way, to_body = held.centre - eye, body.centre - eye
                nearest = way * np.clip(way @ to_body / (way @ way), 0, 1)
                if np.linalg.norm(to_body - nearest) < reach + np.linalg.norm(body.half):
                    depths += body.per_metre * distances * body.shares(eye, points)
            # Wright et al. 2021, equation 1: the solid angle of a disc of 1 cm.
            spread = (1 - distances / np.hypot(distances, 0.01)) / (1 - 1 / np.hypot(1, 0.01))
            rates[row] += held.rate * np.mean(np.exp(-depths) * spread)
    return rates
