"""The `radiation_layer` node."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from radiation_core.errors import InputError
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import spin
from radiation_layer.layer import Layer
from radiation_layer.prediction.registry import prepare
from radiation_layer.ros.diagnostics import LayerDiagnostics
from radiation_layer.ros.estimate import estimate_to_message
from radiation_layer.ros.inputs import Inputs
from radiation_layer.ros.legacy import accept_legacy_names
from radiation_layer.ros.parameters import declare_all, interpret
from radiation_layer.ros.speed import SpeedPublisher
from radiation_layer.survey.storage import Storage


class LayerNode(Node):
    """Publish a cost mask and an estimate from readings, poses and a map."""

    def __init__(self) -> None:
        super().__init__("radiation_layer")
        accept_legacy_names(self)
        self._values = declare_all(self)
        settings, self._wiring = interpret(self._values)
        self._health = LayerDiagnostics(self)
        prepare(settings, self.get_logger().info)
        self._layer = Layer(settings, self._health.warn)
        self._storage = Storage(self._layer, self._health.warn)
        self._autosave_to(self._wiring.autosave_file)
        self._published: object = None

        self._mask = self.create_publisher(OccupancyGrid, "radiation/mask", qos.LATCHED)
        self._estimate = self.create_publisher(PointCloud2, "radiation/estimate", qos.LATCHED)
        self._speed = SpeedPublisher(self, self._layer)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._inputs = Inputs(self, self._layer, self._after_input)
        self._serve("~/save", lambda: self._storage.save(self._wiring.save_file))
        self._serve("~/load", lambda: self._storage.load(self._wiring.load_file))
        self._serve("~/clear", self._storage.clear)
        self._wall = Clock(clock_type=ClockType.STEADY_TIME)  # goes on while a simulation is paused
        self.create_timer(0.25, self._inputs.match_publishers, clock=self._wall)
        self.create_timer(1.0, self._storage.autosave, clock=self._wall)
        self.create_timer(1.0, self._diagnose, clock=self._wall)
        self._publishing: Any = None
        self._connect()
        self.add_on_set_parameters_callback(self._on_parameters)

    def destroy_node(self) -> None:
        self._storage.autosave()
        self._storage.autosave_to("none")
        super().destroy_node()

    def _connect(self) -> None:
        self._inputs.connect(self._wiring)
        if self._publishing is not None:
            self.destroy_timer(self._publishing)
        period = self._wiring.publish_period
        self._publishing = (
            self.create_timer(period, self._publish, clock=self._wall) if period else None
        )
        self._after_input()

    def _autosave_to(self, name: str) -> None:
        self._storage.autosave()
        self._storage.autosave_to(name)
        if path := self._storage.autosave_path:
            self.get_logger().info(f"Saving to {path}, from {len(self._layer.survey)} readings")

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = self._values | {parameter.name: parameter.value for parameter in parameters}
        before = self._layer.settings
        try:
            settings, wiring = interpret(values)
            if settings != before:
                self._layer.configure(settings)
            if wiring.autosave_file != self._wiring.autosave_file:
                self._autosave_to(wiring.autosave_file)
        except InputError as error:
            if self._layer.settings != before:
                self._layer.configure(before)
            self._health.warn(f"change refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        self._values, self._wiring = values, wiring
        self._connect()
        return SetParametersResult(successful=True)

    def _serve(self, name: str, act: Callable[[], str]) -> None:
        def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = act(), True
            except InputError as error:
                response.message, response.success = str(error), False
            self._after_input()
            return response

        self.create_service(Trigger, name, respond)

    def _after_input(self) -> None:
        if not self._wiring.publish_period:
            self._publish()

    def _publish(self) -> None:
        layer, wiring = self._layer, self._wiring
        self._speed.publish(round(wiring.unsurveyed_speed) if wiring.speed_mask else None)
        costmaps = self._inputs.costmaps
        if layer.estimate is None or (layer.revision, costmaps.shape) == self._published:
            return
        self._published = layer.revision, costmaps.shape
        padded = costmaps.padded(layer.estimate.grid, layer.mask())
        mask = grid_to_message(*padded, layer.settings.frame, layer.stamp)
        self._mask.publish(mask)
        unit = layer.thresholds.unit
        self._estimate.publish(estimate_to_message(layer.estimate, unit, mask.header))

    def _diagnose(self) -> None:
        problems = self._inputs.problems(self._wiring.silence_timeout)
        message = DiagnosticArray(status=[self._health.status(self._layer, problems)])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def main() -> None:
    spin(LayerNode)


if __name__ == "__main__":
    main()
