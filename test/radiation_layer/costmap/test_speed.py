import numpy as np

from layers import FREE, GRID, at, make_layer
from radiation_core.grid import Grid
from radiation_layer.costmap import speed


def speed_mask(layer):
    def values(percent):
        layer.mask()
        return speed.speed_mask(layer.latest_costs(), percent)

    return values


def within(radius, x, y, grid=GRID):
    return np.linalg.norm(grid.centres() - (x, y), axis=-1) <= radius


def test_only_ground_that_no_reading_reaches_is_limited_however_hot_the_rest():
    layer, _ = make_layer(np.full_like(FREE, -1), estimator="interpolation")
    speeds = speed_mask(layer)
    assert (speeds(30) == 30).all()

    layer.add_reading(at(-1, 0, 0.0))
    speeds(30)
    layer.add_reading(at(1, 1, 500.0))

    measured = within(0.5, -1, 0) | within(0.5, 1, 1)
    np.testing.assert_array_equal(speeds(25), np.where(measured, 0, 25))


def test_the_limits_follow_a_new_map_and_a_cleared_survey():
    layer, _ = make_layer(estimator="interpolation")
    speeds, grid = speed_mask(layer), Grid((-3.0, -3.0), 0.2, (40, 35))
    layer.add_reading(at(1, 1, 5.0))
    speeds(30)

    layer.set_map(grid, np.zeros(grid.shape, dtype=np.int8))
    np.testing.assert_array_equal(speeds(30), np.where(within(0.5, 1, 1, grid), 0, 30))
    layer.replace_survey()
    assert (speeds(30) == 30).all()


def test_a_prediction_lifts_the_limit_only_where_it_is_hot():
    layer, _ = make_layer(estimator="sources", source_height="0.2 m")
    for time, x in enumerate(np.linspace(1.9, 0.8, 20)):
        for y in (0.0, 1.0):
            rate = 45 / (x**2 + 0.5**2 + 0.2**2)
            layer.add_reading(at(x, y, rate, time=60.0 * time, duration=60.0, counts=60 * rate))

    mask = speed_mask(layer)(30)

    assert mask[GRID.cell_of((-0.05, 0.55))] == 0  # over the source, 0.9 m from any reading
    assert mask[GRID.cell_of((-1.95, 1.95))] == 30
    assert layer.estimate.rates()[GRID.cell_of((-1.95, 1.95))] < 50
