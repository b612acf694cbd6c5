import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import PointCloud2

from radiation_core.grid import Grid, grid_from_message
from radiation_core.processes import Child
from radiation_core.reading import Reading
from radiation_core.resources import share_path
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import to_stamp
from radiation_core.ros.readings import reading_to_message
from radiation_missions.simulation.ros.lockstep import join_ros

COMMAND = [sys.executable, "-m", "radiation_layer.ros.node", "--ros-args"]
GRID = Grid((-1.0, -2.0), 0.05, (80, 100))


def odometry(time, x):
    message = Odometry(child_frame_id="base_link")
    message.header.frame_id, message.header.stamp = "map", to_stamp(time)
    message.pose.pose.position.x = x
    return message


def test_the_node_latches_a_mask_on_the_maps_grid_and_goes_on_after_a_bad_reading(env):
    with Child("layer", COMMAND, env) as layer, join_ros(env, layer.check) as ros:
        node, masks, clouds, reports = ros.node, [], [], []
        node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 10)
        node.create_subscription(PointCloud2, "radiation/estimate", clouds.append, qos.LATCHED)
        node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(
            grid_to_message(GRID, np.zeros(GRID.shape, dtype=int), "map", 0.0)
        )
        poses = node.create_publisher(Odometry, "odom", 10)
        readings = node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        ros.wait("the map to be taken", lambda: clouds and reports)
        ros.wait("listeners", lambda: all(p.get_subscription_count() for p in (poses, readings)))

        readings.publish(PointCloud2())
        reading = Reading(1.0, 1.0, 36.0, counts=36.0, frame="base_link", position=(0, 1, 0))
        readings.publish(reading_to_message(reading))
        poses.publish(odometry(0.0, 1.0))
        poses.publish(odometry(1.0, 3.0))
        ros.wait("an estimate", lambda: clouds[-1].width)
        ros.wait("a warning", lambda: "refused" in reports[-1].status[0].message)
        node.create_subscription(OccupancyGrid, "radiation/mask", masks.append, qos.LATCHED)
        ros.wait("the latched mask", lambda: masks)

    grid, mask = grid_from_message(masks[0])
    points = np.frombuffer(clouds[-1].data, [(field.name, "<f4") for field in clouds[-1].fields])
    rates = np.full(GRID.shape, np.nan)
    rates[GRID.cell_of(np.column_stack([points["x"], points["y"]]))] = points["cps"]
    surest = points[points["uncertainty"].argmin()]
    assert grid == GRID
    assert not np.isnan(rates).any()  # The prediction reaches past the reading's own 0.5 m.
    assert rates[GRID.cell_of((2, 1))] == pytest.approx(36, abs=6)  # the noise of 36 counts
    assert (surest["x"], surest["y"]) == pytest.approx((2, 1), abs=0.5)
    # The square of the mean root, by which it steers, is at most the mean.
    assert (mask <= 99 * np.clip((rates - 10) / (50 - 10), 0, 1) + 1).all()
    assert mask[GRID.cell_of((2, 1))] == pytest.approx(99 * (36 - 10) / (50 - 10), abs=15)
    assert reports[-1].status[0].level == DiagnosticStatus.WARN


def test_with_no_map_the_mask_has_as_many_cells_as_nav2_must_redraw(env):
    costmap = Grid((-20.0, -30.0), 0.05, (900, 100))
    with Child("layer", COMMAND, env) as layer, join_ros(env, layer.check) as ros:
        node, masks = ros.node, []
        node.create_subscription(OccupancyGrid, "radiation/mask", masks.append, qos.LATCHED)
        readings = node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        ros.wait("a listener", readings.get_subscription_count)
        readings.publish(reading_to_message(Reading(1.0, 1.0, 36.0, frame="map")))
        ros.wait("a mask", lambda: masks)
        node.create_publisher(OccupancyGrid, "global_costmap/costmap", qos.LATCHED).publish(
            grid_to_message(costmap, np.zeros(costmap.shape, dtype=int), "map", 0.0)
        )
        ros.wait("a larger mask", lambda: masks[-1].info.height == 900, 20)

    (before, small), (after, large) = map(grid_from_message, (masks[0], masks[-1]))
    assert after.shape == (900, before.shape[1])
    assert (small > 0).any()
    np.testing.assert_allclose(after.centres()[large >= 0], before.centres()[small >= 0])


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("upper_threshold:=5 cps", "parameter upper_threshold: '5 cps' is not above"),
        ("upper_treshold:=90 cps", "Did you mean 'upper_threshold'?"),
        ("upper_threshold:=90", "parameter upper_threshold: '90' has no unit"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_one_message(parameter, cause, env):
    result = subprocess.run(
        [*COMMAND, "-p", parameter], env=env, capture_output=True, text=True, timeout=60
    )

    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("namespace", ["/", "/fleet/robot"])
def test_the_shipped_parameter_file_reaches_the_node_in_any_namespace(namespace, env, tmp_path):
    file = tmp_path / "layer.yaml"
    file.write_text(share_path("config/layer.yaml").read_text().replace("50 cps", "5 cps"))
    command = [*COMMAND, "--params-file", file, "-r", f"__ns:={namespace}"]

    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)

    assert "'5 cps' is not above" in result.stderr
