from types import SimpleNamespace

import numpy as np
import pytest

from radiation_core.grid import Grid
from radiation_missions.missions.exploration.mission import Exploration
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Observation, Pose2D, Scan

GRID = Grid((0.0, 0.0), 0.1, (100, 100))
LOOK = Observation(0.0, Pose2D(2, 5), scan=Scan(np.linspace(-3, 3, 30), np.full(30, np.inf), 0.5))


def explorer_with_a_pocket(side, mask, aware=True):
    layer = SimpleNamespace(set_map=lambda _: None, update=lambda _: None, mask=lambda: mask)
    explorer = Exploration(GRID, NavigatorSettings(), layer, aware)
    explorer.mapper.occupancy[:] = 0
    explorer.mapper.occupancy[-side:, -side:] = -1
    return explorer


@pytest.mark.parametrize(
    ("side", "cost", "aware", "is_left"),
    [(20, 50, True, True), (20, -1, True, False), (50, 50, True, False), (20, 50, False, False)],
)
def test_only_a_small_pocket_with_an_exposed_way_is_left_unseen(side, cost, aware, is_left):
    explorer = explorer_with_a_pocket(side, np.full(GRID.shape, cost, np.int8), aware)

    explorer.step(LOOK)

    assert explorer.done == is_left


def test_a_pocket_that_was_given_up_does_not_call_the_robot_back_when_the_mask_falls():
    mask = np.full(GRID.shape, 50, np.int8)
    explorer = explorer_with_a_pocket(20, mask)
    explorer.step(LOOK)

    mask[:] = -1
    explorer.step(LOOK)

    assert explorer.done
