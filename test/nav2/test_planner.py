"""Nav2's own planner server, keepout filter and planners, reading the layer's mask."""

import numpy as np
import pytest

from nav2_install import CONTROL, PLANNING, require

require(*PLANNING)

from nav2_msgs.msg import SpeedLimit  # noqa: E402
from nav2_msgs.srv import ClearEntireCostmap  # noqa: E402
from sensor_msgs.msg import PointCloud2  # noqa: E402
from std_srvs.srv import Trigger  # noqa: E402

from nav2_rig import GRID, MONITOR, PROBE, Rig  # noqa: E402

START, GOAL = (-4.0, 0.0), (4.0, 0.0)
RADIUS = 0.3  # of the robot


def source(points):
    """A source at the room's middle, 0.2 m below the probe. It gives 50 cps at 0.98 m."""
    return 50.0 / (np.sum(np.square(points), axis=-1) + 0.2**2)


def exposure(path):
    """The integral of the rate along a path."""
    return np.sum(source(path[1:]) * np.linalg.norm(np.diff(path, axis=0), axis=1))


def clearance(points, cells):
    """The distance from each point to the nearest edge of any of the cells."""
    gaps = np.abs(points[:, None] - GRID.centres()[cells]) - GRID.resolution / 2
    return np.linalg.norm(gaps.clip(0), axis=-1).min(axis=1)


def joins(path, start, goal):
    return len(path) > 1 and np.allclose(path[[0, -1]], [start, goal], atol=0.1)


@pytest.fixture
def rig(env, tmp_path):
    with Rig(env, tmp_path) as running:
        yield running


@pytest.fixture(params=["navfn.yaml", "smac_2d.yaml"])
def planner(request):
    if request.param == "smac_2d.yaml":
        require("nav2_smac_planner")
    return [request.param]


def test_the_path_bends_after_readings_arrive(rig):
    rig.start(START)
    before = rig.plan(GOAL)

    rig.drive((0.5, 0.0), source)
    rig.drive(START)
    rig.settle()
    after = rig.plan(GOAL)

    assert joins(before, START, GOAL)
    assert joins(after, START, GOAL)
    assert np.abs(before[:, 1]).max() < 0.1
    assert np.linalg.norm(after, axis=1).min() > 0.35
    assert exposure(after) < exposure(before) / 2
    rows = np.flatnonzero((rig.mask() > 0).any(axis=1))
    assert GRID.centre_of(rows, 0)[:, 1].mean() == pytest.approx(PROBE[1], abs=0.03)


def test_with_fitted_sources_the_path_bends_round_a_source_that_the_robot_never_came_near(rig):
    rig.start(START, estimator="sources")
    for corner in [(-4.0, 1.5), (-2.5, 1.5), (-2.5, -1.5), START]:
        rig.drive(corner, source)
    rig.settle()

    path = rig.plan(GOAL)

    assert joins(path, START, GOAL)
    assert np.linalg.norm(path, axis=1).min() > 1.0


def test_with_the_robot_still_a_far_cells_cost_goes_up_and_then_down(rig):
    rig.start(START)
    assert rig.cost_at(MONITOR) == 0

    rig.read(90, "monitor")
    rig.until("the highest cost", lambda: rig.cost_at(MONITOR) == 251)  # 99% of 254
    for _ in range(3):
        rig.read(10, "monitor")
    rig.until("the cost of a mean of 30 cps", lambda: rig.cost_at(MONITOR) in (124, 127))
    assert rig.call(Trigger, "radiation_layer/clear").success
    rig.until("no cost", lambda: rig.cost_at(MONITOR) == 0)


def test_with_no_map_a_far_cells_cost_goes_up_and_then_down(env, tmp_path):
    with Rig(env, tmp_path, has_map=False) as rig:
        rig.start(START)
        rig.until("the costmap", lambda: rig.cost_at(MONITOR) == 0)

        rig.read(90, "monitor")
        rig.until("the highest cost", lambda: rig.cost_at(MONITOR) == 251)
        for _ in range(3):
            rig.read(10, "monitor")
        rig.until("the cost of a mean of 30 cps", lambda: rig.cost_at(MONITOR) in (124, 127))
        assert rig.call(Trigger, "radiation_layer/clear").success
        rig.until("no cost", lambda: rig.cost_at(MONITOR) == 0)


def test_clearing_the_costmap_as_a_recovery_does_loses_no_radiation(rig):
    rig.start(START)
    rig.drive((0.5, 0.0), source)
    rig.drive(START)
    rig.settle()

    rig.call(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap")
    path = rig.plan(GOAL)

    assert joins(path, START, GOAL)
    assert np.linalg.norm(path, axis=1).min() > 0.35


def hot_cells(rig):
    """The cells whose estimate is at or over the upper threshold."""
    cloud = rig.latched(PointCloud2, "radiation/estimate")
    cells = np.frombuffer(cloud.data, [(field.name, "<f4") for field in cloud.fields])
    cells = cells[cells["cps"] >= 50]
    return GRID.cell_of(np.column_stack([cells["x"], cells["y"]]))


def test_a_robot_in_a_lethal_zone_plans_out_by_the_way_it_came(rig, planner):
    rig.start(START, files=planner, lethal=True, robot_radius=RADIUS)
    rig.drive((0.0, 0.0), source)
    rig.settle()

    path = rig.plan(GOAL)

    assert clearance(rig.place[None], hot_cells(rig))[0] == 0
    assert rig.cost_at((0.6, 0.0)) == 254
    assert joins(path, rig.place, GOAL)
    assert path[:, 0].min() < -1.0


def test_a_path_from_outside_a_lethal_zone_keeps_the_whole_footprint_clear(rig, planner):
    # With no graded cost around the zone, the best path runs along its very edge.
    rig.start(START, files=planner, lethal=True, robot_radius=RADIUS, lower_threshold="49 cps")
    rig.drive((0.0, 0.0), source)
    rig.drive(START)
    rig.until("the lane to close", lambda: rig.cost_at((0.0, 0.0)) == 254)
    rig.settle()
    hot = hot_cells(rig)

    for angle in np.linspace(-np.pi, np.pi, 40, endpoint=False):
        start = np.array([2.6 * np.cos(angle), 1.9 * np.sin(angle)])
        rig.drive(start)
        path = rig.plan(-start)

        assert joins(path, start, -start)
        assert RADIUS <= clearance(path, hot).min() < RADIUS + 0.2


def test_the_local_costmap_shows_the_mask_from_its_own_frame(rig):
    require(*CONTROL)
    rig.start((3.5, 1.5), "controller_server", ["local_costmap.yaml"])
    monitor = rig.in_odom(MONITOR)
    assert rig.cost_at(monitor, "local_costmap") == 0

    rig.read(90, "monitor")

    rig.until("the highest cost", lambda: rig.cost_at(monitor, "local_costmap") == 251)
    assert rig.cost_at(rig.in_odom((3.0, 1.0)), "local_costmap") == 0


def test_the_speed_filter_limits_the_speed_until_the_ground_is_measured(rig):
    rig.start(START, files=["speed_filter.yaml"], speed_mask="true", unsurveyed_speed=40.0)
    limits = []
    heard = rig.node.create_subscription(SpeedLimit, "speed_limit", limits.append, 10)
    rig.wait("the filter", heard.get_publisher_count)
    # This costmap has no sensor, so only a new mask makes it run its filters. The speed filter
    # publishes only changes, so each limit has to be reached before the robot moves on.
    rig.read(30, "monitor")
    rig.settle()
    rig.read(1)
    rig.wait("no limit at the start", lambda: limits and limits[-1].speed_limit == 0)

    rig.drive((-2.0, 0.0))
    rig.read(30, "monitor")
    rig.wait("a limit", lambda: limits[-1].speed_limit == 40)
    assert limits[-1].percentage
    rig.read(1)
    rig.wait("no limit", lambda: limits[-1].speed_limit == 0)
