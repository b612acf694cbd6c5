"""The `radiation_layer` node."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.timer import Timer

from radiation_core.errors import InputError
from radiation_core.grid import OCCUPIED, Grid
from radiation_core.reading import Reading
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import every, serve, spin
from radiation_core.ros.parameters import declare_settings, present_values
from radiation_layer.layer import Layer
from radiation_layer.ros.diagnostics import LayerDiagnostics
from radiation_layer.ros.estimate import EstimatePublisher
from radiation_layer.ros.inputs import Inputs
from radiation_layer.ros.legacy import accept_legacy_names
from radiation_layer.ros.parameters import LayerNodeSettings
from radiation_layer.ros.speed import SpeedPublisher
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.storage import Storage

_READINGS_A_TURN = 25


class LayerNode(Node):
    """Publish a cost mask and an estimate from readings, poses and a map.

    A fit runs on a thread of its own, so that input is still taken. The mask waits for it, since
    one without the prediction would show a hot zone as free.
    """

    def __init__(self) -> None:
        super().__init__("radiation_layer")
        accept_legacy_names(self)
        self._settings = settings = declare_settings(self, LayerNodeSettings, strict=True)
        self._health = LayerDiagnostics(self)
        if settings.estimator != "interpolation" or settings.lane:
            self.get_logger().info("Loading the compiled code")
            _rehearse(settings.part(LayerSettings))
        self._layer = Layer(settings.part(LayerSettings), self._health.warn)
        self._storage = Storage(self._layer, self._health.warn)
        self._autosave_to(settings.autosave_file)
        self._published: object = None
        self._fitter = ThreadPoolExecutor(1, "fit")
        self._fit: tuple[Future[None], object] | None = None  # with the estimate that it is for
        self._unpublished_fits = 0
        self._fit_ended = self.create_guard_condition(self._after_fit)

        self._mask = self.create_publisher(OccupancyGrid, "radiation/mask", qos.LATCHED)
        self._estimate = EstimatePublisher(self)
        self._speed = SpeedPublisher(self, self._layer)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._inputs = Inputs(self, self._layer, self._after_input)
        self._serve("~/save", lambda: self._storage.save(self._settings.save_file))
        self._serve("~/load", lambda: self._storage.load(self._settings.load_file))
        self._serve("~/clear", self._storage.clear)
        every(self, 1.0, self._storage.autosave)
        every(self, 1.0, self._diagnose)
        every(self, 0.25, self._serve_newcomers)
        self._behind = self.create_guard_condition(self._catch_up)
        self._publishing: Timer | None = None
        self._connect()
        self.add_on_set_parameters_callback(self._on_parameters)

    def destroy_node(self) -> None:
        self._storage.autosave()
        self._storage.autosave_to("none")
        self._fitter.shutdown()
        super().destroy_node()

    def _connect(self) -> None:
        self._inputs.connect(self._settings)
        if self._publishing is not None:
            self.destroy_timer(self._publishing)
        period = self._settings.publish_period
        self._publishing = every(self, period, self._update) if period else None
        self._after_input()

    def _autosave_to(self, name: str) -> None:
        self._storage.autosave()
        self._storage.autosave_to(name)
        if path := self._storage.autosave_path:
            self.get_logger().info(f"Saving to {path}, from {len(self._layer.survey)} readings")

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = present_values(self) | {each.name: each.value for each in parameters}
        before = self._layer.settings
        try:
            settings = LayerNodeSettings.parse(values)
            if settings.part(LayerSettings) != before:
                self._layer.configure(settings.part(LayerSettings))
            if settings.autosave_file != self._settings.autosave_file:
                self._autosave_to(settings.autosave_file)
        except InputError as error:
            if self._layer.settings != before:
                self._layer.configure(before)
            self._health.warn(f"change refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = settings
        self._connect()
        return SetParametersResult(successful=True)

    def _serve(self, name: str, act: Callable[[], str]) -> None:
        def act_and_publish() -> str:
            message = act()
            self._after_input()
            return message

        serve(self, name, act_and_publish)

    def _serve_newcomers(self) -> None:
        if self._estimate.is_owed():
            self._published = None
            self._after_input()

    def _catch_up(self) -> None:
        """Draw a corrected survey in short turns, between which all input is taken."""
        self._layer.catch_up(_READINGS_A_TURN)
        self._after_input()

    def _after_input(self) -> None:
        if self._layer.catch_up(0):
            self._behind.trigger()
        if not self._settings.publish_period:
            self._update()

    def _update(self) -> None:
        if self._fit is not None:
            return
        if fit := self._layer.begin_fit():
            self._fit = self._fitter.submit(fit), self._layer.estimate
            self._fit[0].add_done_callback(lambda _: self._fit_ended.trigger())
        else:
            self._publish()

    def _after_fit(self) -> None:
        assert self._fit is not None
        (future, estimate), self._fit = self._fit, None
        future.result()  # A bug in the fit ends the node, with its traceback.
        self._published, self._unpublished_fits = None, self._unpublished_fits + 1
        is_current, period = estimate is self._layer.estimate, self._settings.publish_period
        # With no period, a caller in lock-step counts on a mask whose fit has all of its step.
        if is_current and (period or self._unpublished_fits > 2):
            self._publish()
        if not (is_current and period):
            self._update()

    def _publish(self) -> None:
        layer, settings, costmaps = self._layer, self._settings, self._inputs.costmaps
        percent = round(settings.unsurveyed_speed) if settings.speed_mask else None
        state = layer.revision, costmaps.shape, percent
        if layer.estimate is None or state == self._published:
            return
        self._published, self._unpublished_fits = state, 0
        self._speed.publish(percent)
        padded = costmaps.padded(layer.estimate.grid, layer.latest_mask())
        mask = grid_to_message(*padded, settings.frame, layer.stamp)
        self._mask.publish(mask)
        self._estimate.publish(layer, mask.header)

    def _diagnose(self) -> None:
        problems = self._inputs.problems(self._settings.silence_timeout)
        message = DiagnosticArray(status=[self._health.status(self._layer, problems)])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def _rehearse(settings: LayerSettings) -> None:
    """Make a small mask. The first on a machine compiles, which a robot must not wait for."""
    layer, unit = Layer(settings, lambda _: None), settings.thresholds().unit
    layer.set_map(Grid((0.0, 0.0), 1.0, (12, 12)), OCCUPIED * np.eye(12, k=6, dtype=np.int8))
    layer.set_route((1.5, 1.5), (2.5, 8.5))
    layer.add_reading(Reading(0.0, 1.0, 1.0, unit, frame=settings.frame, position=(1.0, 1.0, 0.0)))
    layer.mask()


def main() -> None:
    spin(LayerNode)


if __name__ == "__main__":
    main()
