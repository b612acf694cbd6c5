"""Each dosimeter's alarms on /diagnostics, its fault topic and its reset service."""

import functools
import threading
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Bool

from gazebo_radiation.description.records import Detector, Dosimeter
from gazebo_radiation.sensing.accumulated_dose import AccumulatedDose
from radiation_core.reading import Flag, Reading
from radiation_core.ros.node import serve
from radiation_core.ros.qos import LATCHED


@dataclass
class _Watch:
    dosimeter: Dosimeter
    exposure: AccumulatedDose
    fault: Publisher
    is_present: bool = True
    logged: set[str] = field(default_factory=set)


class DosimeterPublishers:
    """The worker thread adds readings, and the executor serves resets.

    A record outlives its dosimeter, because a robot whose poses lapse comes back with its dose.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._lock = threading.Lock()
        self._watches: dict[str, _Watch] = {}  # by topic

    def open(self, dosimeter: Dosimeter, topic: str) -> None:
        with self._lock:
            old = self._watches.get(topic)
            if old is None:
                fault = self._node.create_publisher(Bool, f"{topic}/fault", LATCHED)
                reset = functools.partial(self._on_reset, topic)
                serve(self._node, f"{topic}/reset", reset)
            else:
                fault = old.fault
            exposure = (
                old.exposure if old and old.dosimeter is dosimeter else AccumulatedDose(dosimeter)
            )
            self._watches[topic] = _Watch(dosimeter, exposure, fault)
            fault.publish(Bool(data=exposure.has_failed))

    def close(self, topic: str) -> None:
        self._watches[topic].is_present = False

    def restart(self) -> None:
        with self._lock:
            for watch in self._watches.values():
                _reset(watch)

    def add(self, topic: str, reading: Reading) -> float:
        """Take a dosimeter's reading, and return its dose so far."""
        with self._lock:
            watch = self._watches[topic]
            had_failed = watch.exposure.has_failed
            watch.exposure.add(reading)
            if watch.exposure.has_failed and not had_failed:
                watch.fault.publish(Bool(data=True))
            return watch.exposure.dose

    def silences(self, detector: Detector) -> bool:
        return any(w.is_present and w.exposure.silences(detector) for w in self._watches.values())

    def statuses(self) -> list[DiagnosticStatus]:
        with self._lock:
            return [self._status(watch) for watch in self._watches.values() if watch.is_present]

    def _status(self, watch: _Watch) -> DiagnosticStatus:
        exposure, name = watch.exposure, watch.dosimeter.name
        alarms = exposure.take_alarms()
        if doubts := [str(flag.name).lower() for flag in Flag if flag & exposure.flags]:
            alarms.append(f"the dose may be wrong: readings were {' and '.join(doubts)}")
        kinds = {alarm.partition(":")[0]: alarm for alarm in alarms}
        for kind in kinds.keys() - watch.logged:
            self._node.get_logger().warning(f"{name}: {kinds[kind]}")
        watch.logged = set(kinds)
        level = DiagnosticStatus.WARN if alarms else DiagnosticStatus.OK
        if exposure.has_failed or exposure.dose >= watch.dosimeter.dose_alarm:
            level = DiagnosticStatus.ERROR
        unit, rate_key = watch.dosimeter.dose_unit, watch.dosimeter.meter.unit
        values = {
            f"dose_{rate_key.removesuffix('_h')}": exposure.dose,
            f"rate_{rate_key}": exposure.rate,
            f"peak_rate_{rate_key}": exposure.peak_rate,
        }
        return DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name()}: {name}",
            hardware_id=watch.dosimeter.body,
            message="; ".join(alarms) or f"{exposure.dose:.4g} {unit} so far",
            values=[KeyValue(key=key, value=f"{value:.9g}") for key, value in values.items()],
        )

    def _on_reset(self, topic: str) -> str:
        with self._lock:
            watch = self._watches[topic]
            dosimeter = watch.dosimeter
            message = f"{dosimeter.name} had {watch.exposure.dose:.6g} {dosimeter.dose_unit}"
            _reset(watch)
        return message


def _reset(watch: _Watch) -> None:
    watch.exposure.reset()
    watch.fault.publish(Bool(data=False))
