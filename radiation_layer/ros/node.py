"""The `radiation_layer` node."""

import dataclasses
import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from radiation_core.errors import InputError, Place, nearest, unknown
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_from_message, grid_to_message
from radiation_core.ros.node import declare, spin
from radiation_core.ros.poses import PoseListener
from radiation_core.ros.readings import reading_from_message
from radiation_core.transforms import Floats
from radiation_layer.layer import Layer
from radiation_layer.ros.estimate import estimate_to_message
from radiation_layer.settings import LayerSettings

_RECENT = 10.0  # s of wall time, for which a problem keeps the diagnostics at WARN


class LayerNode(Node):
    """Publish a cost mask and an estimate from readings, poses and a map."""

    def __init__(self) -> None:
        super().__init__("radiation_layer")
        self._layer = Layer(self._declare_settings(), self._warn)
        topics = declare(self, "readings", ["radiation/gamma"], "The topics of the detectors.")
        self._period = declare(
            self, "publish_period", 0.2, "Least wall time between masks, in s. 0 sends each change."
        )
        if not 0 <= self._period < math.inf:
            raise InputError(Place("parameter publish_period"), f"{self._period} is not 0 or more")
        self._refuse_misspelt_parameters()
        self._problem, self._problem_time = "", -math.inf
        self._map_problem = ""
        self._map_changed = False
        self._published = 0

        self._mask = self.create_publisher(OccupancyGrid, "radiation/mask", qos.LATCHED)
        self._estimate = self.create_publisher(PointCloud2, "radiation/estimate", qos.LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_subscription(OccupancyGrid, "map", self._on_map, qos.LATCHED)
        PoseListener(self, self._on_pose)
        for topic in dict.fromkeys(topics):
            heard = self.create_subscription(PointCloud2, topic, self._on_reading, qos.READINGS)
            self.get_logger().info(f"Listening for readings on {heard.topic_name}")
        wall = Clock(clock_type=ClockType.STEADY_TIME)  # goes on while a simulation is paused
        self.create_timer(1.0, self._diagnose, clock=wall)
        if self._period:
            self.create_timer(self._period, self._publish, clock=wall)

    def _declare_settings(self) -> LayerSettings:
        values: dict[str, Any] = {}
        for field in dataclasses.fields(LayerSettings):
            name, description = field.name, field.metadata["description"]
            if name.endswith("_threshold"):
                # Of any type, so that a bare number is told that it lacks its unit.
                free = ParameterDescriptor(
                    description=description, read_only=True, dynamic_typing=True
                )
                values[name] = str(self.declare_parameter(name, field.default, free).value)
            else:
                values[name] = declare(self, name, field.default, description)
        return LayerSettings(**values)

    def _refuse_misspelt_parameters(self) -> None:
        # ROS ignores what is not declared, so a slip would leave a threshold at its default.
        known = list(self.get_parameters_by_prefix(""))
        for name in self._parameter_overrides:
            if name not in known and nearest(name, known, cutoff=0.8):
                raise unknown(None, "parameter", name, known)

    def _on_map(self, message: OccupancyGrid) -> None:
        frame, wanted = message.header.frame_id.lstrip("/"), self._layer.settings.frame
        try:
            if frame != wanted:
                raise InputError(None, f"it is in {frame!r}, but the parameter frame is {wanted!r}")
            self._layer.set_map(*grid_from_message(message))
        except InputError as error:
            self._map_problem = f"map refused: {error}"
            self.get_logger().error(self._map_problem, throttle_duration_sec=5.0)
        else:
            self._map_problem, self._map_changed = "", True
            self._after_input()

    def _on_pose(self, parent: str, child: str, time: float | None, pose: Floats) -> None:
        self._layer.add_pose(parent, child, time, pose)
        self._after_input()

    def _on_reading(self, message: PointCloud2) -> None:
        message.header.frame_id = message.header.frame_id.lstrip("/")
        try:
            self._layer.add_reading(reading_from_message(message))
        except InputError as error:
            self._layer.count_problem("refused", str(error))
        self._after_input()

    def _after_input(self) -> None:
        if not self._period:
            self._publish()

    def _publish(self) -> None:
        layer = self._layer
        changed = self._map_changed or len(layer.survey) != self._published
        if layer.estimate is None or not changed:
            return
        self._map_changed, self._published = False, len(layer.survey)
        newest = layer.survey[-1].reading.time if layer.survey else 0.0
        mask = grid_to_message(layer.estimate.grid, layer.mask(), layer.settings.frame, newest)
        self._mask.publish(mask)
        unit = layer.thresholds.unit
        self._estimate.publish(estimate_to_message(layer.estimate, unit, mask.header))

    def _warn(self, problem: str) -> None:
        self._problem, self._problem_time = problem, time.monotonic()
        self.get_logger().warning(problem, throttle_duration_sec=5.0)

    def _diagnose(self) -> None:
        layer = self._layer
        level, text = DiagnosticStatus.WARN, self._map_problem
        if not text and time.monotonic() - self._problem_time < _RECENT:
            text = self._problem
        if not text and not layer.survey:
            text = "readings are waiting for a pose" if layer.waiting else "no reading yet"
        if not text:
            level, text = DiagnosticStatus.OK, "placing readings"
        counts = {"placed": len(layer.survey), "waiting": layer.waiting, **layer.problems}
        values = [KeyValue(key=key, value=str(count)) for key, count in counts.items()]
        status = DiagnosticStatus(level=level, name=self.get_name(), message=text, values=values)
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def main() -> None:
    spin(LayerNode)


if __name__ == "__main__":
    main()
