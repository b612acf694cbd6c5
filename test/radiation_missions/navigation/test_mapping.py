import math

import numpy as np
import pytest
from scipy.sparse import lil_matrix
from scipy.sparse.csgraph import dijkstra

from radiation_core.grid import Grid
from radiation_core.planner import Planner
from radiation_missions.navigation.costmap import charges
from radiation_missions.navigation.mapping import Mapper, frontiers, pockets
from radiation_missions.robot.records import Pose2D, Scan

GRID = Grid((-5.0, -5.0), 0.05, (200, 200))
BEARINGS = np.linspace(-math.pi, math.pi, 720)


@pytest.mark.parametrize("seed", range(3))
def test_a_round_room_is_mapped_where_it_is_and_leaves_no_frontier(seed):
    x, y, yaw = np.random.default_rng(seed).uniform(-1.5, 1.5, 3)
    along = x * np.cos(BEARINGS + yaw) + y * np.sin(BEARINGS + yaw)
    ranges = np.sqrt(along**2 + 16 - x * x - y * y) - along
    mapper, radii = Mapper(GRID), np.linalg.norm(GRID.centres(), axis=-1)

    mapper.add(Pose2D(x, y, yaw), Scan(BEARINGS, ranges, 10.0))

    assert (mapper.occupancy[radii < 3.9] == 0).all()
    assert (mapper.occupancy[radii > 4.1] == -1).all()
    assert np.abs(radii[mapper.occupancy == 100] - 4).max() < 0.06
    assert not frontiers(GRID, mapper.occupancy, 0.5).any()


def test_open_ground_has_its_frontier_at_the_lidar_s_reach_and_a_bad_beam_clears_nothing():
    mapper, radii = Mapper(GRID), np.linalg.norm(GRID.centres(), axis=-1)

    mapper.add(Pose2D(0, 0), Scan(BEARINGS, np.where(BEARINGS > 0, np.inf, np.nan), 3.0))

    upper = GRID.centres()[..., 1] > 0.2
    assert np.abs(radii[frontiers(GRID, mapper.occupancy, 0.5) & upper] - 3).max() < 0.1
    assert (mapper.occupancy[GRID.centres()[..., 1] < -0.1] == -1).all()
    assert not (mapper.occupancy == 100).any()


def test_a_pocket_s_area_leaves_out_the_inside_of_a_wall():
    occupancy = np.zeros(GRID.shape, np.int8)
    occupancy[20:60, 20:40] = occupancy[30:33, 40:150] = -1

    labels, areas = pockets(GRID, occupancy)

    assert areas[labels[19, 25]] == pytest.approx(2.0)
    assert labels[31, 100] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_way_to_the_cheapest_of_many_goals_costs_what_scipy_s_search_finds(seed):
    rng, grid = np.random.default_rng(seed), Grid((0.0, 0.0), 1.0, (15, 20))
    costs = rng.integers(0, 200, grid.shape).astype(np.uint8)
    prices, goals = np.floor(10 + 0.8 * costs), rng.integers((10, 0), (20, 15), (4, 2))

    def price(a, b):
        middle = np.add(a, b) / 2
        sides = [tuple(np.floor(middle).astype(int)), tuple(np.ceil(middle).astype(int))]
        return math.dist(a, b) * np.mean([prices[cell] for cell in (a, b, *sides)])

    cells, graph = list(np.ndindex(grid.shape)), lil_matrix((300, 300))
    for i, a in enumerate(cells):
        for j, b in enumerate(cells):
            if math.dist(a, b) < 2.5 and math.gcd(a[0] - b[0], a[1] - b[1]) == 1:
                # Floor and ceiling of a diagonal's middle are its ends, or else its two sides.
                is_diagonal = abs(a[0] - b[0]) == abs(a[1] - b[1])
                corners = prices[np.ix_([a[0], b[0]], [a[1], b[1]])]
                graph[i, j] = math.sqrt(2) * corners.mean() if is_diagonal else price(a, b)

    path = Planner(grid, charges(costs, 10), goals + 0.5).path_from(0.5, 0.5, 0.1)

    numbers = np.ravel_multi_index(grid.cell_of(path), grid.shape)
    best = dijkstra(graph.tocsr(), indices=0)[goals[:, 1] * 20 + goals[:, 0]].min()
    assert graph.tocsr()[numbers[:-1], numbers[1:]].sum() == pytest.approx(best)
