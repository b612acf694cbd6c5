import cv2
import numpy as np
import pytest
import yaml

from radiation_core.files import write_together
from radiation_core.grid import Grid, nav2_map_files


def random_grid(rng):
    origin = tuple(rng.uniform(-1, 1, 2) * rng.choice([1, 1e5]))
    return Grid(origin, float(rng.uniform(0.01, 2)), tuple(rng.integers(1, 40, 2).tolist()))


@pytest.mark.parametrize("seed", range(20))
def test_the_middle_of_every_cell_lies_in_that_cell(seed):
    grid = random_grid(np.random.default_rng(seed))

    np.testing.assert_array_equal(grid.cell_of(grid.centres()), np.indices(grid.shape))


@pytest.mark.parametrize("seed", range(20))
def test_a_window_holds_every_cell_within_the_radius_and_little_more(seed):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    point = grid.origin + rng.uniform(-10, 50, 2) * grid.resolution
    radius = rng.uniform(0, 15) * grid.resolution
    chosen = np.zeros(grid.shape, dtype=bool)

    chosen[grid.window(*point, radius)] = True

    offsets = np.abs(grid.centres() - point)
    assert chosen[np.linalg.norm(offsets, axis=-1) <= radius].all()
    assert (offsets[chosen] <= radius + grid.resolution).all()


@pytest.mark.parametrize("seed", range(20))
def test_a_covering_grid_reaches_the_far_corner_with_less_than_a_cell_to_spare(seed):
    rng = np.random.default_rng(seed)
    low, size, resolution = rng.uniform(-9, 9, 2), rng.uniform(0, 9, 2), rng.uniform(0.01, 1)

    _, right, _, top = Grid.covering(low, low + size, resolution).extent

    spare = np.array([right, top]) - (low + size)
    assert ((spare >= 0) & (spare < resolution)).all()


def test_rounding_adds_no_cell_to_a_whole_number_of_them():
    assert Grid.covering((0, 0), (0.07, 0.03), 0.01).shape == (3, 7)


@pytest.mark.parametrize("point", [(-0.01, 1), (1, 2), (3, 1), (np.nan, 1)])
def test_a_point_off_the_grid_has_no_cell(point):
    with pytest.raises(ValueError, match="outside the grid"):
        Grid((0, 0), 1.0, (2, 3)).cell_of(point)


@pytest.mark.parametrize("resolution", [0, -1, np.nan, np.inf])
def test_a_resolution_must_be_a_length(resolution):
    with pytest.raises(ValueError, match="resolution"):
        Grid.covering((0, 0), (1, 1), resolution)


@pytest.mark.parametrize("seed", range(5))
def test_a_nav2_map_keeps_every_value_and_its_place(seed, tmp_path):
    rng = np.random.default_rng(seed)
    grid = random_grid(rng)
    values = rng.integers(-1, 101, grid.shape)

    write_together(nav2_map_files(tmp_path / "a: map #1.yaml", grid, values))

    # As nav2_map_server's map_io.cpp reads raw mode: bytes as they are, from the bottom row up.
    description = yaml.safe_load((tmp_path / "a: map #1.yaml").read_text())
    pixels = cv2.imread(str(tmp_path / description["image"]), cv2.IMREAD_GRAYSCALE)
    np.testing.assert_array_equal(np.flipud(pixels).view(np.int8), values)
    assert description["mode"] == "raw"
    assert description["origin"] == [*grid.origin, 0]
    assert description["resolution"] == grid.resolution


@pytest.mark.parametrize("values", [[[101]], [[-2]], [[0.5]], [[1, 2]]])
def test_values_that_a_map_cannot_hold_are_refused(values, tmp_path):
    with pytest.raises(ValueError, match="values"):
        nav2_map_files(tmp_path / "map.yaml", Grid((0, 0), 1.0, (1, 1)), values)
    assert not list(tmp_path.iterdir())
