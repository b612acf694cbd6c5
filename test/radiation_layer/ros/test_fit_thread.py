"""The node while its fit runs. The real fit is held at a gate, so nothing here is timed."""

import threading

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2

from layer_sessions import LayerSession
from layers import at
from radiation_core.grid import Grid, grid_from_message
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.readings import reading_to_message
from radiation_layer.inference.particles import Particles
from simulated_fields import flask, simulated

FIRST, SECOND, THIRD = (Grid((-3.0, -3.0), 0.1, (60, columns)) for columns in (60, 70, 80))
# No reading is within 1.4 m of the source at the origin, so only the prediction gives it a cost.
RING = [(r * np.cos(a), r * np.sin(a)) for r in (1.5, 2.5) for a in np.linspace(0, 6, 15)]


class Session(LayerSession):
    def __init__(self, ros, period):
        super().__init__(ros)
        self.masks, self.placed = [], [0]
        assert self.layer.set_parameters([Parameter("publish_period", value=period)])[0].successful
        self.user.create_subscription(OccupancyGrid, "radiation/mask", self._on_mask, qos.LATCHED)
        self.user.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)
        self.maps = self.user.create_publisher(OccupancyGrid, "map", qos.LATCHED)
        self.readings = self.user.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)

    def _on_mask(self, message):
        grid, mask = grid_from_message(message)
        self.masks.append((grid, mask[grid.cell_of((0, 0))]))

    def _on_report(self, message):
        self.placed += [int(v.value) for v in message.status[0].values if v.key == "placed"]

    def send_map(self, grid):
        self.maps.publish(grid_to_message(grid, np.zeros(grid.shape, dtype=int), "map", 0.0))

    def send_readings(self, field, places):
        wanted = self.placed[-1] + len(places)
        for x, y in places:
            self.readings.publish(reading_to_message(at(x, y, float(field(x, y)))))
        self.until(lambda: self.placed[-1] == wanted)


@pytest.mark.parametrize("period", [0.0, 0.1])
def test_input_is_taken_during_a_fit_and_no_mask_lacks_the_prediction(
    env, ros, monkeypatch, period
):
    field, session = simulated(flask(0, 0, -0.3, 200)), Session(ros, period)
    gate, is_fitting, update = threading.Event(), threading.Event(), Particles.update

    def held(*arguments):
        is_fitting.set()
        gate.wait()
        update(*arguments)

    try:
        session.send_map(FIRST)
        session.until(lambda: session.masks and session.readings.get_subscription_count())
        session.send_readings(field, RING)
        session.until(lambda: session.masks[-1] == (FIRST, 99))

        monkeypatch.setattr(Particles, "update", held)
        session.send_map(SECOND)  # A new map calls for a new fit.
        session.until(is_fitting.is_set)
        session.send_map(THIRD)  # The fit that is held is now for a grid that is gone.
        session.send_readings(field, RING[:3])
        while_held = {grid for grid, _ in session.masks}
        gate.set()
        session.until(lambda: session.masks[-1][0] == THIRD)
    finally:
        gate.set()
        session.layer.destroy_node()
        session.user.destroy_node()

    assert session.placed[-1] == len(RING) + 3
    assert while_held == {FIRST}
    assert {mask for mask in session.masks if mask[0] != FIRST} == {(THIRD, 99)}
