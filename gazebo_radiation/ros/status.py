"""What the sensor node tells people: its log, /diagnostics and the sources' markers."""

import logging

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from gazebo_radiation.description.sdf.tag_checks import LEGACY_ADVICE
from gazebo_radiation.scene.checks import buried_detectors, detector_errors, transparent_solids
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.scene.updates import SceneUpdates
from radiation_core.reading import Flag
from radiation_core.ros.node import to_stamp
from radiation_core.ros.qos import LATCHED


class RosLog(logging.Handler):
    """Passes what the plain objects log on to a node's logger."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        else:
            self._logger.warning(record.getMessage())


class Status:
    def __init__(self, node: Node, feed: SceneUpdates, world_frame: str) -> None:
        self._node = node
        self._feed = feed
        self._world_frame = world_frame
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._markers = node.create_publisher(MarkerArray, "radiation/sources", LATCHED)
        self._warned: set[str] = set()
        self._told_of_transparent = False
        self._unanswered: list[str] = []
        self._summary = ""
        self._shown: list[tuple[str, list[float]]] | None = None

    def scene_changed(self) -> None:
        """Log each warning once, for as long as it holds."""
        scene = self._feed.scene
        warnings = [*scene.warnings, *buried_detectors(scene)]
        self._unanswered = [str(error) for error in detector_errors(scene)]
        warnings += self._unanswered
        if not self._told_of_transparent and (transparent := transparent_solids(scene)):
            warnings += transparent
            self._told_of_transparent = True
        for warning in warnings:
            if warning not in self._warned:
                self._node.get_logger().warning(warning)
        self._warned = set(warnings)

    def report(
        self, time: float, flags: Flag, dosimeters: list[DiagnosticStatus], others: list[str]
    ) -> None:
        """Publish the state of things, with the readings' flags since the last report.

        Args:
            others: Errors that the feed does not know of.
        """
        scene, waiting, errors = self._feed.scene, self._feed.waiting_for(), self._feed.errors()
        errors = [*errors, *self._unanswered[:10], *filter(None, [scene.scatter.error]), *others]
        counts = {
            "detectors": len(scene.detectors),
            "sources": len(scene.sources),
            "shields": sum(solid.material is not None for solid in scene.solids),
        }
        listed = ", ".join(f"{name}: {count}" for name, count in counts.items())
        summary = waiting or f"following the world {scene.name} ({listed})"
        if not waiting and not counts["detectors"]:
            summary += '. Found no detector: add a <sensor type="custom" gz:type="radiation">.'
            summary += f" {LEGACY_ADVICE}"
        if (done := scene.scatter.share_done) is not None and not waiting:
            summary += ", and computing its scatter"
        if summary != self._summary:
            self._node.get_logger().info(summary)
            self._summary = summary
        level = DiagnosticStatus.WARN if waiting or not counts["detectors"] else DiagnosticStatus.OK
        if errors and not waiting:
            level, summary = DiagnosticStatus.ERROR, errors[0]
        elif flags & ~Flag.UNCERTAIN and not waiting:
            level, summary = DiagnosticStatus.WARN, f"readings are flagged: {flags.names()}"
        values = [KeyValue(key=name, value=str(count)) for name, count in counts.items()]
        values += [] if done is None else [KeyValue(key="scatter", value=f"{done:.0%} done")]
        values += [KeyValue(key="error", value=error) for error in errors]
        name = f"{self._node.get_fully_qualified_name()}: world"
        status = DiagnosticStatus(level=level, name=name, message=summary, values=values)
        array = DiagnosticArray(status=[status, *dosimeters])
        array.header.stamp = to_stamp(max(time, 0.0))
        self._diagnostics.publish(array)
        self._show_sources(scene)

    def _show_sources(self, scene: Scene) -> None:
        shown = [(s.name, scene.pose_of(s)[:3, 3].round(4).tolist()) for s in scene.sources]
        if shown == self._shown:
            return
        self._shown = shown
        markers = [Marker(action=Marker.DELETEALL)]
        for name, position in shown:
            marker = Marker(ns=name, type=Marker.SPHERE)
            marker.pose.position.x, marker.pose.position.y, marker.pose.position.z = position
            marker.scale.x = marker.scale.y = marker.scale.z = 0.2
            marker.color.r = marker.color.b = marker.color.a = 1.0
            markers.append(marker)
        for marker in markers:
            marker.header.frame_id = self._world_frame
        self._markers.publish(MarkerArray(markers=markers))
