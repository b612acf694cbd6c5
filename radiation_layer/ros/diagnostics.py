"""The layer's diagnostics."""

import time
from collections.abc import Iterable

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from radiation_layer.layer import Layer

_RECENT = 10.0  # s of wall time, for which a problem keeps the diagnostics at WARN
_REPEAT = 5.0  # s between two lines in the log about one kind of problem


class LayerDiagnostics:
    """Keeps the latest problem of each kind, so that a frequent one hides no other."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._problems: dict[str, tuple[float, str]] = {}
        self._logged: dict[str, float] = {}

    def warn(self, problem: str) -> None:
        """Note a problem, whose kind is what stands before its first colon."""
        kind, now = problem.partition(":")[0], time.monotonic()
        self._problems[kind] = now, problem
        if kind not in self._logged or now - self._logged[kind] > _REPEAT:
            self._logged[kind] = now
            self._node.get_logger().warning(problem)

    def status(self, layer: Layer, standing: Iterable[str]) -> DiagnosticStatus:
        """Report the recent problems, and those in `standing` that are not empty."""
        now = time.monotonic()
        texts = [*filter(None, standing), *layer.doubts]
        texts += [text for when, text in self._problems.values() if now - when < _RECENT]
        if layer.lost_robots:
            texts.append(f"nothing is lethal until {', '.join(layer.lost_robots)} has a pose")
        if layer.waiting and not layer.survey:
            texts.append("readings are waiting for a pose")
        counts = {"placed": len(layer.survey), "waiting": layer.waiting, **layer.problems}
        return DiagnosticStatus(
            level=DiagnosticStatus.WARN if texts else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(texts) or "placing readings",
            values=[KeyValue(key=key, value=str(count)) for key, count in counts.items()],
        )
