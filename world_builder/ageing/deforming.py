"""Dents, bulges and roughness. A point's shift depends only on where it is, so seams stay shut."""

import math

import numpy as np

from radiation_core.transforms import Floats
from world_builder.ageing.wear import Bump, Wear

_WAVES = 6


def shifts(points: Floats, wear: Wear, edge: float) -> Floats:
    """Return how far points (n, 3) have moved, on a surface whose vertices are `edge` apart."""
    random = np.random.default_rng(wear.pattern)
    waves = random.normal(size=(3, 3 * _WAVES)) * math.tau / (12 * edge)
    ripples = np.sin(points @ waves + random.uniform(0, math.tau, 3 * _WAVES))
    noise = ripples.reshape(-1, 3, _WAVES).sum(axis=2) / 3
    total = wear.roughness * noise / np.maximum(np.linalg.norm(noise, axis=1, keepdims=True), 1)
    for bump in wear.bumps:
        total += bump_shifts(points, bump)
    return total


def bump_shifts(points: Floats, bump: Bump) -> Floats:
    """Return h cos²(π d / 2 r), for a distance d from the centre that is under the radius r.

    A ring's d is along the axis. It swells from the axis, on its far side by half as much.
    """
    offsets, direction = points - bump.centre, np.array(bump.normal)
    distances = np.abs(offsets[:, 2]) if bump.ring else np.linalg.norm(offsets, axis=1)
    heights = bump.height * np.cos(np.minimum(distances / bump.radius, 1) * math.pi / 2) ** 2
    if bump.ring:
        outward = points * [1, 1, 0] / math.hypot(*bump.centre[:2])
        direction = outward * (0.75 + 0.25 * outward @ direction)[:, None]
    return heights[:, None] * direction


def sag(bump: Bump, edge: float) -> float:
    """Return the most by which flat faces can miss a bump: curvature × diagonal² / 8."""
    return abs(bump.height) * (math.pi * edge / bump.radius) ** 2 / 8
