"""The path of a ray through a map's walls."""

import numpy as np
import pytest

from radiation_core.grid import Grid
from radiation_layer.inference.forward_model import ATTENUATION, Walls

GRID = Grid((-5.05, -5.05), 0.1, (101, 101))  # Cells have their middles at whole tenths.


@pytest.mark.parametrize("start", [(-3, 0), (-3, -4), (-300, 2)])
def test_a_ray_crosses_a_slab_by_its_thickness_over_the_cosine(start):
    occupied = np.zeros(GRID.shape, dtype=bool)
    occupied[:, 50:60] = True
    ends = np.array([[4.0, 1.0, 0.0], [-1.0, 1.0, 0.0]])

    paths = -np.log(Walls(GRID, occupied)(np.array([[*start, 0.0]]), ends)[0]) / ATTENUATION

    slant = np.hypot(4 - start[0], 1 - start[1]) / (4 - start[0])
    assert paths == pytest.approx([slant, 0], abs=GRID.resolution)


@pytest.mark.parametrize("seed", range(3))
def test_a_known_wall_is_crossed_by_exactly_its_thickness_over_the_cosine(seed):
    grid, rng = Grid((-5.0, -5.0), 0.1, (100, 100)), np.random.default_rng(seed)
    occupied = np.abs(grid.centres()[..., 0] - 0.1) < 0.1
    starts, ends = (
        rng.uniform((-8, -4, 0), (-1, 4, 0), (5, 3)),
        rng.uniform((1, -4, 0), (8, 4, 0), (9, 3)),
    )

    paths = -np.log(Walls(grid, occupied, 14.0)(starts, ends)) / 14

    rays = ends - starts[:, None]
    assert paths == pytest.approx(0.2 * np.linalg.norm(rays, axis=-1) / rays[..., 0], abs=1e-5)
