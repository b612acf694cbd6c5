"""The lane, judged by a planner with NavFn's charges."""

import numpy as np
import pytest

from layers import at
from radiation_core.grid import Grid
from radiation_core.planner import Planner
from radiation_layer import Layer, LayerSettings

GRID = Grid((-6.0, -6.0), 0.1, (120, 120))
START, GOAL = (-4.0, 0.0), (4.0, 0.0)
X, Y = GRID.centres().transpose(2, 0, 1)
# A wall across the way, with a door on the straight line and another 5 m to each side.
WALL = (np.abs(X) < 0.2) & (np.abs(Y) > 0.6) & (np.abs(Y) < 4.4)


def with_hot_door(lane):
    settings = LayerSettings(estimator="interpolation", cost_curve="proportional", lane=lane)
    layer = Layer(settings, [].append)
    layer.set_map(GRID, (100 * WALL).astype(np.int8))
    for y in (-0.4, 0, 0.4):
        layer.add_reading(at(0, y, 1000))
    layer.set_route(START, GOAL)
    return layer


def door(layer):
    """Return the y at which NavFn's cheapest way passes the wall."""
    charges = np.where(WALL, np.inf, 50 + 0.8 * 2.54 * layer.mask().clip(0))
    path = Planner(GRID, charges, GOAL).path_from(*START, 0.3)
    return path[np.abs(path[:, 0]).argmin(), 1]


def test_navfn_goes_through_a_hot_door_without_the_lane_and_round_with_it():
    assert abs(door(with_hot_door(False))) < 0.6
    assert abs(door(with_hot_door(True))) > 4.4


@pytest.mark.parametrize(("rate", "is_left"), [(12, False), (250, True)])
def test_a_lane_is_left_only_for_a_clear_gain(rate, is_left):
    layer = with_hot_door(True)
    first = door(layer)

    for y in (4.6, 5.2, 5.8):
        layer.add_reading(at(0, np.sign(first) * y, rate))

    assert (np.sign(door(layer)) != np.sign(first)) == is_left


def test_with_no_way_to_the_goal_the_mask_is_the_plain_one():
    layer, plain = with_hot_door(True), with_hot_door(False)

    for each in (layer, plain):
        each.set_map(GRID, (100 * (np.abs(X) < 0.2)).astype(np.int8))

    np.testing.assert_array_equal(layer.mask(), plain.mask())
