import numpy as np
import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import deserialize_message, serialize_message

from radiation_core.errors import InputError
from radiation_core.grid import Grid, grid_from_message
from radiation_core.ros.grids import grid_to_message


@pytest.mark.parametrize("seed", range(10))
def test_a_grid_comes_back_from_the_wire_as_it_went(seed):
    rng = np.random.default_rng(seed)
    resolution = round(rng.uniform(0.01, 1), 3)
    grid = Grid(tuple(rng.normal(size=2) * 1e5), resolution, tuple(rng.integers(1, 30, 2)))
    values = rng.integers(-1, 101, grid.shape)

    wire = serialize_message(grid_to_message(grid, values, "map", 1.5))

    back, back_values = grid_from_message(deserialize_message(wire, OccupancyGrid))
    assert back == grid
    np.testing.assert_array_equal(back_values, values)


def test_x_runs_fastest_in_the_message():
    message = grid_to_message(Grid((0, 0), 1.0, (2, 3)), [[1, 2, 3], [4, 5, 6]], "map", 0)

    assert (message.info.width, list(message.data)) == (3, [1, 2, 3, 4, 5, 6])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda info: setattr(info.origin.orientation, "z", 0.1), "rotated"),
        (lambda info: setattr(info, "width", 2), "has 1 values"),
        (lambda info: setattr(info, "resolution", 0.0), "resolution"),
    ],
)
def test_a_map_that_would_be_misplaced_is_refused(spoil, cause):
    message = grid_to_message(Grid((0, 0), 1.0, (1, 1)), [[0]], "map", 0)
    spoil(message.info)

    with pytest.raises(InputError, match=cause):
        grid_from_message(message)
