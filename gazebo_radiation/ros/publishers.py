"""Each detector's topics."""

import time
from dataclasses import dataclass, replace

from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float64, Header

from gazebo_radiation.description.records import Detector, Dosimeter
from gazebo_radiation.description.tags.detectors import topic_word
from gazebo_radiation.ros.dosimeters import DosimeterPublishers
from gazebo_radiation.sensing.sampler import Sample
from gazebo_radiation.sensing.spectra import Spectrum
from radiation_core.ros.clouds import cloud_to_message
from radiation_core.ros.qos import READINGS
from radiation_core.ros.readings import reading_to_message

_LINGER = 10.0  # s: a topic outlives its detector, so subscribers lose nothing if that comes back


class _Topics:
    """The reading always goes out. The rest costs as much, so only if someone listens."""

    def __init__(self, node: Node, topic: str) -> None:
        self.reading = node.create_publisher(PointCloud2, topic, READINGS)
        self.truth = node.create_publisher(PointCloud2, f"{topic}/truth", READINGS)
        self.rate = node.create_publisher(Float64, f"{topic}/rate", READINGS)
        self.dose = node.create_publisher(Float64, f"{topic}/dose", READINGS)
        self.spectrum: Publisher | None = None
        self.released: float | None = None

    def destroy(self, node: Node) -> None:
        for publisher in filter(
            None, (self.reading, self.truth, self.rate, self.dose, self.spectrum)
        ):
            node.destroy_publisher(publisher)


@dataclass
class _Publisher:
    topic: str
    topics: _Topics
    dose: float = 0.0


class DetectorPublishers:
    """Publishers that come and go with the detectors."""

    def __init__(self, node: Node, frame_prefix: str, dosimeters: DosimeterPublishers) -> None:
        self._dosimeters = dosimeters
        self._spectrometers: dict[Detector, Publisher] = {}
        self._node = node
        self._prefix = frame_prefix
        self._publishers: dict[Detector, _Publisher] = {}
        self._topics: dict[str, _Topics] = {}

    def __len__(self) -> int:
        return len(self._publishers)

    def update(self, detectors: list[Detector]) -> None:
        """Advertise the detectors that are new, and log their settings."""
        for detector in self._publishers.keys() - set(detectors):
            publisher = self._publishers.pop(detector)
            publisher.topics.released = time.monotonic()
            self._spectrometers.pop(detector, None)
            if isinstance(detector, Dosimeter):
                self._dosimeters.close(publisher.topic)
            self._node.get_logger().info(f"detector {detector.name} is gone")
        for detector in detectors:
            if detector not in self._publishers:
                self._open(detector)

    def sweep(self) -> None:
        """Withdraw the topics that have long had no detector."""
        for name, topics in list(self._topics.items()):
            if topics.released is not None and time.monotonic() - topics.released > _LINGER:
                self._topics.pop(name).destroy(self._node)

    def wanted_spectra(self) -> set[Detector]:
        return {d for d, out in self._spectrometers.items() if out.get_subscription_count()}

    def restart(self) -> None:
        self._dosimeters.restart()
        for publisher in self._publishers.values():
            publisher.dose = 0.0

    def publish(self, sample: Sample) -> None:
        publisher, reading = self._publishers[sample.detector], sample.reading
        topics = publisher.topics
        if self._prefix and reading.frame != sample.truth.frame:
            reading = replace(reading, frame=self._prefix + reading.frame)
        if topics.truth.get_subscription_count():
            topics.truth.publish(reading_to_message(sample.truth))
        if isinstance(sample.detector, Dosimeter):
            publisher.dose = self._dosimeters.add(publisher.topic, reading)
        elif self._dosimeters.silences(sample.detector):
            return
        else:
            publisher.dose += reading.dose
        topics.reading.publish(message := reading_to_message(reading))
        if sample.spectrum is not None and topics.spectrum is not None:
            topics.spectrum.publish(spectrum_to_message(sample.spectrum, message.header))
        if topics.rate.get_subscription_count():
            topics.rate.publish(Float64(data=reading.value))
        if topics.dose.get_subscription_count():
            topics.dose.publish(Float64(data=publisher.dose))

    def _open(self, detector: Detector) -> None:
        taken = {publisher.topic for publisher in self._publishers.values()}
        scopes = [topic_word(name) for name in detector.name.split("::")]
        name = detector.topic.lstrip("/")
        choices = [detector.topic, f"{scopes[0]}/{name}", f"{'/'.join(scopes)}/{name}"]
        choices += [f"{choices[-1]}_{number}" for number in range(len(taken))]
        resolved = map(self._node.resolve_topic_name, choices)
        topic, written = next(
            pair for pair in zip(resolved, choices, strict=True) if pair[0] not in taken
        )
        logger = self._node.get_logger()
        if written != detector.topic:
            logger.warning(
                f"another detector has {detector.topic}, so {detector.name} gets {topic}"
            )
        topics = self._topics[topic] = self._topics.get(topic) or _Topics(self._node, written)
        topics.released = None
        self._publishers[detector] = _Publisher(topic, topics)
        if detector.channels:
            topics.spectrum = topics.spectrum or self._node.create_publisher(
                PointCloud2, f"{written}/spectrum", READINGS
            )
            self._spectrometers[detector] = topics.spectrum
        if isinstance(detector, Dosimeter):
            self._dosimeters.open(detector, topic)
        logger.info(f"detector {detector.name} on {topic}: {detector.describe()}")


def spectrum_to_message(spectrum: Spectrum, header: Header) -> PointCloud2:
    return cloud_to_message({"energy_kev": spectrum.energies, "counts": spectrum.counts}, header, 8)
