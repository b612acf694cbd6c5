import math

import numpy as np
import pytest

from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.planner import Planner
from radiation_missions.navigation.costmap import charges, inflate, with_mask
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command, Pose2D
from radiation_missions.simulation.kinematic import drive

GRID = Grid((0.0, 0.0), 0.05, (120, 160))
X, Y = np.moveaxis(GRID.centres(), -1, 0)


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def test_inflation_follows_nav2s_formula():
    obstacles = np.arange(12)[None] == 0

    costs = inflate(obstacles, resolution=0.1, robot_radius=0.25, reach=0.75, decay=3.0)

    falling = [int(252 * math.exp(-3 * (cell / 10 - 0.25))) for cell in range(3, 8)]
    assert costs[0].tolist() == [254, 253, 253, *falling, 0, 0, 0, 0]


def test_a_mask_is_merged_as_nav2s_keepout_filter_does():
    costs = np.array([7, 7, 7, 7, 7, 254], dtype=np.uint8)
    mask = np.array([-1, 1, 25, 75, 99, 50], dtype=np.int8)

    # 25 and 75 give 63.5 and 190.5, which std::round takes up.
    assert with_mask(costs, mask).tolist() == [7, 7, 64, 191, 251, 254]


@pytest.mark.parametrize("seed", range(5))
def test_a_path_over_open_ground_is_within_three_percent_of_straight(seed):
    start, goal = GRID.centre_of(*np.random.default_rng(seed).integers(0, 120, (2, 2)))

    path = Planner(GRID, charges(np.zeros(GRID.shape, np.uint8), 10), goal).path_from(*start, 0.1)

    np.testing.assert_allclose(path[[0, -1]], [start, goal])
    # The worst heading is half-way between two moves that are atan(1/2) apart.
    assert length(path) <= math.dist(start, goal) / math.cos(math.atan(0.5) / 2) + 1e-9


@pytest.mark.parametrize(("neutral_cost", "goes_round"), [(10, True), (50, False)])
def test_a_costly_strip_is_crossed_only_if_that_is_cheaper_than_the_way_round(
    neutral_cost, goes_round
):
    # The way round is 2 sqrt(3² + 3²) - 6 = 2.5 m longer. Crossing 0.5 m of cost 100 is charged
    # as 0.5 × 80 / neutral_cost more: 4 m, or 0.8 m.
    costs = np.where((abs(X - 4) < 0.25) & (Y < 4), 100, 0).astype(np.uint8)

    path = Planner(GRID, charges(costs, neutral_cost), (7, 1)).path_from(1, 1, 0.1)

    assert (path[:, 1].max() > 4) == goes_round


def test_no_path_jumps_a_wall_that_is_one_cell_thick():
    costs = np.zeros(GRID.shape, np.uint8)
    costs[:, 80] = 254

    assert Planner(GRID, charges(costs, 10), (7, 1)).path_from(1, 1, 0.1) is None


@pytest.mark.parametrize("seed", range(5))
def test_the_robot_reaches_its_goal_round_random_pillars_without_touching_one(seed):
    rng = np.random.default_rng(seed)
    pillars = rng.uniform((2.5, 1.5), (5.5, 4.5), (5, 2))
    occupied = (np.linalg.norm(GRID.centres()[:, :, None] - pillars, axis=-1) < 0.3).any(axis=-1)
    navigator = Navigator(GRID, occupied * np.int8(100), (7, 3), NavigatorSettings())
    track = [Pose2D(1, 3, rng.uniform(-math.pi, math.pi))]

    for _ in range(300):
        track.append(drive(track[-1], navigator.steer(track[-1]), 0.2))

    assert math.dist(track[-1][:2], (7, 3)) <= 0.15
    assert np.linalg.norm(np.array(track)[:, None, :2] - pillars, axis=-1).min() > 0.3 + 0.25


def test_a_robot_whose_goal_is_in_unknown_space_stands_still():
    occupancy = np.where(X > 4, -1, 0).astype(np.int8)
    navigator = Navigator(GRID, occupancy, (7, 3), NavigatorSettings())

    assert navigator.steer(Pose2D(1, 3)) == Command(0, 0)
    assert (navigator.path, navigator.arrived) == (None, False)


def test_a_goal_off_the_map_is_refused():
    with pytest.raises(InputError, match="off the map"):
        Navigator(GRID, np.zeros(GRID.shape, np.int8), (9, 3), NavigatorSettings())


def test_a_steady_turn_describes_a_circle():
    # A quarter of a circle of radius speed / turn = 2 m.
    assert drive(Pose2D(0, 0), Command(1.0, 0.5), math.pi) == pytest.approx((2, 2, math.pi / 2))
