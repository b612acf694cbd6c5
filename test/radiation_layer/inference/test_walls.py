"""The path of a ray through a map's walls."""

import numpy as np
import pytest

from radiation_core.grid import Grid
from radiation_layer.inference.containers import containers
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


@pytest.mark.parametrize("count", [300, 3000], ids=["rays", "fans"])
def test_a_source_in_a_round_tank_shines_all_round_and_the_wall_beyond_still_shields(count):
    grid = Grid((-5.0, -5.0), 0.05, (200, 200))
    x, y = grid.centres().transpose(2, 0, 1)
    occupied = (np.hypot(x, y) < 0.8) | (np.abs(x - 2.2) < 0.2)
    angles = np.random.default_rng(0).uniform(-0.8, 0.8, count) + np.pi * (np.arange(count) % 2)
    ends = 4.5 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])

    paths = Walls(grid, occupied).depths(np.zeros((1, 3)), ends)[0] / ATTENUATION

    assert paths == pytest.approx((0.4 / np.cos(angles)).clip(0), abs=0.07)


def test_drums_and_stacks_are_containers_even_as_outlines_and_walls_and_rooms_are_not():
    occupied = np.zeros((120, 200), dtype=bool)
    outlines = {"drum": np.s_[5:11, 5:11], "stack": np.s_[20:32, 5:50], "room": np.s_[50:110, 5:65]}
    for box in outlines.values():
        occupied[box] = True
        occupied[box][1:-1, 1:-1] = False
    occupied[10:60, 100:102] = True

    marked = containers(occupied, 0.1)

    assert marked[outlines["drum"]].all() and marked[outlines["stack"]].all()
    assert marked.sum() == 6 * 6 + 12 * 45
