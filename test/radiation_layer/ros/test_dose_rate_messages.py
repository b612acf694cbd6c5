"""A live `radiation_msgs/DoseRate` is read in its own unit, and over its own window."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

from std_msgs.msg import Header

from radiation_core.ros.node import to_stamp
from radiation_layer.ros.reading_subscriber import ReadingSubscriber
from radiation_layer.survey.topics import DetectorTopic


@dataclass
class DoseRate:
    """The message's fields. No registry has its package."""

    header: Header
    units: int
    integration_time: float
    rate: float


@pytest.fixture
def hear(ros, monkeypatch):
    node = ros.create_node("listener")

    def run(entry, units):
        heard = SimpleNamespace(readings=[], problems=[], warnings=[])
        heard.add_reading = lambda reading, _: heard.readings.append(reading)
        heard.count_problem = lambda _, cause: heard.problems.append(cause)
        monkeypatch.setattr(node.get_logger(), "warning", heard.warnings.append)
        feed = ReadingSubscriber(node, DetectorTopic.parse(entry), heard, lambda: None)
        for _ in range(2):
            feed._on_message(DoseRate(Header(stamp=to_stamp(9), frame_id="probe"), units, 2, 0.5))
        return heard

    yield run
    node.destroy_node()


@pytest.mark.parametrize(
    ("entry", "units", "value", "unit"),
    [("g", 0, 0.5, "cps"), ("g", 2, 5e5, "usv_h"), ("g field=rate unit=cps", 0, 0.5, "cps")],
)
def test_its_own_unit_and_window_are_used(hear, entry, units, value, unit):
    heard = hear(entry, units)

    assert [(r.value, r.unit, r.middle) for r in heard.readings] == [(value, unit, 8)] * 2
    assert heard.warnings == []


def test_a_unit_that_overrules_its_own_is_warned_of_once(hear):
    heard = hear("g field=rate unit=uSv/h", 0)

    assert (heard.readings[0].value, heard.readings[0].unit) == (0.5, "usv_h")
    assert len(heard.warnings) == 1 and "units = 0, which is cps" in heard.warnings[0]


@pytest.mark.parametrize(("units", "cause"), [(1, "in Gy/h"), (3, "units = 3")])
def test_grays_and_becquerels_are_not_taken_for_sieverts(hear, units, cause):
    heard = hear("g", units)

    assert heard.readings == [] and cause in heard.problems[0]
