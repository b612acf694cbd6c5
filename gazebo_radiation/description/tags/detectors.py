"""Reading a detector from its <sensor> and its YAML entries."""

import math
import re

from gazebo_radiation.description.records import Detector, Part, View
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags import responses
from gazebo_radiation.description.tags.sensitivities import read_collimator, read_sensitivity
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.description.tags.yaml_config import Config
from radiation_core.detector.sensitivity import Collimated
from radiation_core.errors import InputError
from radiation_core.units import LENGTH

KEYS = (
    *("name", "pose", "update_rate", "topic", "frame_id", "range", "noise"),
    *("sensitivity", "collimator", *responses.KEYS),
)
MAX_UPDATE_RATE = 10_000.0
_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def topic_word(name: str) -> str:
    """Turn any name into one that ROS takes as part of a topic."""
    word = re.sub(r"[\W_]+", "_", name, flags=re.ASCII)
    return f"_{word}" if word[0].isdigit() else word


def sensor_settings(sensor: Element) -> TagSettings:
    settings = TagSettings("detector", KEYS, sensor.place)
    standard = sensor.find_all("update_rate", "topic", "pose")
    # Gazebo writes `__default__` where a topic was not given.
    given = [tag for tag in standard if tag.tag == "pose" or tag.text not in ("", "__default__")]
    if frame := sensor.value("frame_id") or sensor.value("gz_frame_id"):
        given.append(sensor.make("frame_id", frame))
    settings.update(sensor.make("sensor", "", given))
    for detector in sensor.find_all("rad:detector"):
        settings.update(detector)
    return settings


def read_detector(part: Part, settings: TagSettings, config: Config) -> Detector:
    instrument, sensitivity = responses.Instrument(settings), None
    if "sensitivity" in (given := instrument.settings_for("sensitivity")):
        # Only the user's own YAML file may name code. A tag can claim any file as its place.
        element = given["sensitivity"]
        is_yaml = any(element in rule.element.children for rule in config.detectors)
        sensitivity = read_sensitivity(element, may_run_code=is_yaml)
    if "collimator" in settings and (collimator := read_collimator(settings["collimator"])):
        sensitivity = Collimated(sensitivity, collimator) if sensitivity else collimator
    reach = settings.positive("range", LENGTH, math.inf)
    return Detector(
        **vars(part),
        topic=read_topic(settings, f"radiation/{topic_word(part.name.rpartition('::')[2])}"),
        frame_id=read_frame(part, settings),
        update_rate=read_update_rate(settings),
        noise=settings.choice("noise", ["poisson", "none"]) == "poisson",
        view=View(instrument.response(), sensitivity, reach),
        meter=instrument.meter(),
        channels=instrument.channels(),
    )


def read_topic(settings: TagSettings, default: str) -> str:
    topic = settings.text("topic", default)
    if not _TOPIC.fullmatch(topic) or len(topic) > 200:
        raise InputError(
            settings.place_of("topic"),
            f"{topic!r} is not a ROS topic. Use letters, digits and _, parted by /.",
        )
    return topic


def read_frame(part: Part, settings: TagSettings) -> str:
    return settings.text("frame_id", part.body.rpartition("::")[2] or "world")


def read_update_rate(settings: TagSettings) -> float:
    rate = settings.number("update_rate", 0.0)
    if rate and not 1e-6 <= rate <= MAX_UPDATE_RATE:
        cause = f"update_rate is {rate:g} Hz, and must lie from 1e-06 to {MAX_UPDATE_RATE:g}"
        raise InputError(settings["update_rate"].place, cause)
    return rate or 1.0  # SDF's default of 0 means every step, which no counter does
