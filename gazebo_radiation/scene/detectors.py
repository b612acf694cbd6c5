"""Reading a detector from its <sensor> and its YAML entries."""

import itertools
import math
import re
from collections.abc import Sequence

from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.scene.elements import Element
from gazebo_radiation.scene.parts import Detector, Part, View
from gazebo_radiation.scene.settings import Settings
from radiation_core.errors import InputError
from radiation_core.sensitivity import Gaussian, Sensitivity, Tabulated
from radiation_core.units import ANGLE, LENGTH

KEYS = ("name", "pose", "update_rate", "topic", "frame_id", "range", "noise", "sensitivity")
MAX_UPDATE_RATE = 10_000.0
_SENSITIVITY_KEYS = {
    "uniform": [],
    "gaussian": ["fwhm", "sigma", "centre"],
    "table": ["angles", "factors"],
}
_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def topic_word(name: str) -> str:
    """Turn any name into one that ROS takes as part of a topic."""
    word = re.sub(r"[\W_]+", "_", name, flags=re.ASCII)
    return f"_{word}" if word[0].isdigit() else word


def sensor_settings(sensor: Element) -> Settings:
    settings = Settings("detector", KEYS, sensor.place)
    standard = sensor.find_all("update_rate", "topic", "pose")
    # Gazebo writes `__default__` where a topic was not given.
    given = [tag for tag in standard if tag.tag == "pose" or tag.text not in ("", "__default__")]
    if frame := sensor.value("frame_id") or sensor.value("gz_frame_id"):
        given.append(sensor.make("frame_id", frame))
    settings.update(sensor.make("sensor", "", given))
    for detector in sensor.find_all("rad:detector"):
        settings.update(detector)
    return settings


def read_detector(part: Part, settings: Settings) -> Detector:
    topic = settings.text("topic", f"radiation/{topic_word(part.name.rpartition('::')[2])}")
    if not _TOPIC.fullmatch(topic) or len(topic) > 200:
        raise InputError(
            settings.place_of("topic"),
            f"{topic!r} is not a ROS topic. Use letters, digits and _, parted by /.",
        )
    return Detector(
        **vars(part),
        topic=topic,
        frame_id=settings.text("frame_id", part.carrier.rpartition("::")[2] or "world"),
        update_rate=_update_rate(settings),
        noise=settings.choice("noise", ["poisson", "none"]) == "poisson",
        view=View(
            Response(particles=("gamma",)),
            _sensitivity(settings["sensitivity"]) if "sensitivity" in settings else None,
            settings.positive("range", LENGTH, math.inf),
        ),
    )


def _update_rate(settings: Settings) -> float:
    rate = settings.number("update_rate", 0.0)
    if rate and not 1e-6 <= rate <= MAX_UPDATE_RATE:
        cause = f"update_rate is {rate:g} Hz, and must lie from 1e-06 to {MAX_UPDATE_RATE:g}"
        raise InputError(settings["update_rate"].place, cause)
    return rate or 1.0  # SDF's default of 0 means every step, which no counter does


def _sensitivity(element: Element) -> Sensitivity | None:
    every_key = ["type", *itertools.chain(*_SENSITIVITY_KEYS.values())]
    settings = Settings.of(element, "sensitivity", every_key, text_key="type")
    settings.text("type")
    kind = settings.choice("type", list(_SENSITIVITY_KEYS))
    for key in every_key[1:]:
        if key in settings and key not in _SENSITIVITY_KEYS[kind]:
            raise InputError(settings[key].place, f"a {kind} sensitivity takes no {key!r}")
    if kind == "gaussian":
        return _gaussian(settings)
    if kind == "table":
        return _table(settings, settings.series("angles", ANGLE), settings.series("factors"))
    return None


def _gaussian(settings: Settings) -> Gaussian:
    if ("fwhm" in settings) == ("sigma" in settings):
        raise InputError(settings.place, "a gaussian sensitivity needs either 'fwhm' or 'sigma'")
    if "sigma" in settings:
        sigma = settings.positive("sigma", ANGLE)
    else:
        sigma = settings.positive("fwhm", ANGLE) / math.sqrt(8 * math.log(2))
    return Gaussian(sigma, settings.quantity("centre", ANGLE, 0.0))


def _table(settings: Settings, angles: Sequence[float], factors: Sequence[float]) -> Tabulated:
    if len(angles) != len(factors):
        raise InputError(settings.place, f"{len(angles)} angles have {len(factors)} factors")
    rising = all(a < b for a, b in itertools.pairwise(angles))
    if not rising or angles[0] != 0 or abs(angles[-1] - math.pi) > 0.01:
        raise InputError(settings["angles"].place, "the angles must rise from 0 to 180 deg")
    if min(factors) < 0:
        raise InputError(settings["factors"].place, "a factor is negative")
    return Tabulated(tuple(angles), tuple(factors))
