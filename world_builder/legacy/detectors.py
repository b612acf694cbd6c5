"""Their detectors: a sensor gives the place, topic and rate, and a YAML entry the rest."""

import math

from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags.detectors import MAX_UPDATE_RATE, topic_word
from gazebo_radiation.physics.quantities import PARTICLES
from radiation_core.errors import nearest
from radiation_core.yaml_files import Entry
from world_builder.legacy.notes import Notes
from world_builder.legacy.settings import LegacyEntries, number
from world_builder.legacy.sources import particle
from world_builder.recipe.entries import Section

_NAMESPACE = "radiation_sensor_plugin"
_USUAL_RATE = 10.0  # Hz
_KEYS = (
    *("type", "range", "poisson", "sensitivity_function", "mu", "sigma", "collimated"),
    *("angle_limit", "azimuth_limit", "elevation_limit", "collimation_attenuation"),
)
_TRUE, _FALSE = ("true", "yes", "on"), ("false", "no", "off", "")


class DetectorConverter:
    """Turns sensors of the type `radiation_sensor` into ours, as counters or as dose meters."""

    def __init__(self, table: LegacyEntries, counts: bool, notes: Notes) -> None:
        self._table, self._counts, self._notes = table, counts, notes
        self._used: set[str] = set()

    def convert(self, sensor: Element) -> Element:
        name = sensor.value("topic")
        if not name:
            name = "sensor_0"
            self._notes.add(sensor.place, f"this detector has no <topic>, and is given {name}")
        if sensor.attributes.get("name") != "radiation_sensor":
            text = "their plugin gave no values for a sensor not named radiation_sensor. This does."
            self._notes.add(sensor.place, text)
        (rate,) = sensor.numbers("update_rate", 0)
        if not 0 < rate <= MAX_UPDATE_RATE:
            rate = MAX_UPDATE_RATE if rate > 0 else _USUAL_RATE
            self._notes.add(sensor.place, f"this detector's <update_rate> is set to {rate:g} Hz")
        detector = self._detector(sensor, name, rate)
        detector.children += sensor.find_all("pose")
        return detector

    def spare(self, at: Element) -> list[Element]:
        """Return a static model for each entry that no sensor has used."""
        models = []
        for name in [name for name in self._table.entries if name not in self._used]:
            sensor = self._detector(at, name, _USUAL_RATE)
            link = at.make("link", "", [sensor], name="link")
            models.append(at.make("model", "", [at.make("static", "true"), link], name=sensor.name))
        return models

    def _detector(self, at: Element, name: str, rate: float) -> Element:
        self._used.add(name)
        entry = self._table.entries.get(name)
        if entry is None:
            text = f"{name} has no entry under `sensors`, so it counts all, from every direction"
            self._notes.add(at.place, text)
        given = Section(entry if entry and entry.value else Entry({}, at.place), name, None)
        for key in [key for key in given.entries if key not in _KEYS]:
            advice = f" Did you mean {meant!r}?" if (meant := nearest(key, _KEYS)) else ""
            self._notes.add(given[key].place, f"{key!r} is ignored, as by their plugin.{advice}")
        words = [topic_word(word) for word in name.split("/") if word] or ["sensor"]
        topic = "/".join([_NAMESPACE, *words])
        self._notes.add(
            given.place,
            f"{name} publishes on {topic}, as a PointCloud2 in its link's frame. The plain number "
            f"is on {topic}/rate, and the true pose on {topic}/truth.",
        )
        settings = [*self._counting(at, given, rate), *self._sensitivity(at, given)]
        settings += self._collimator(at, given)
        if "range" in given:
            settings.append(at.make("range", f"{_positive(given, 'range')!r} m"))
        children = [at.make("update_rate", repr(rate)), at.make("topic", topic)]
        children.append(at.make("rad:detector", "", settings))
        attributes = {"name": "_".join(words), "type": "custom", "gz:type": "radiation"}
        return at.make("sensor", "", children, **attributes)

    def _counting(self, at: Element, given: Section, rate: float) -> list[Element]:
        kind, poisson = _word(given, "type"), _word(given, "poisson").lower()
        if poisson not in _TRUE + _FALSE:
            raise given.error("poisson", "must be true or false")
        if not self._counts:
            if kind or poisson in _TRUE:
                text = f"{given.what} is now a dose meter: it counts every `type`, with no noise"
                self._notes.add(given.place, text)
            return [at.make("unit", "uSv/h"), at.make("noise", "none")]
        if poisson in _TRUE and rate != 1:
            self._notes.add(
                given["poisson"].place,
                f"{given.what} now counts for {1 / rate:g} s a reading, where theirs drew a "
                f"second's counts for each. Its noise is {math.sqrt(rate):.3g} times theirs.",
            )
        kinds = [particle(kind, given["type"].place, self._notes)] if kind else PARTICLES
        noise = "poisson" if poisson in _TRUE else "none"
        return [at.make("particles", " ".join(kinds)), at.make("noise", noise)]

    def _sensitivity(self, at: Element, given: Section) -> list[Element]:
        if (function := _word(given, "sensitivity_function")) != "gaussian":
            if function:
                text = f"{function!r} is not 'gaussian', so all directions count alike, as before"
                self._notes.add(given["sensitivity_function"].place, text)
            return []
        sigma, centre = abs(number(given, "sigma", 1.0)), number(given, "mu", 0.0)
        if not sigma:
            text = "a Gaussian of `sigma` 0 read 0 or NaN. All directions now count alike."
            self._notes.add(given["sigma"].place, text)
            return []
        if centre < 0:
            raise given.error("mu", "is an angle off the detector's axis, and cannot be negative")
        angles = {"sigma": f"{sigma!r} rad", "centre": f"{centre!r} rad"}
        return [at.make("sensitivity", "", None, type="gaussian", **angles)]

    def _collimator(self, at: Element, given: Section) -> list[Element]:
        if (kind := _word(given, "collimated")) not in ("pinhole", "slot"):
            if kind.lower() not in _FALSE:
                self._notes.add(
                    given["collimated"].place,
                    f"`collimated: {kind}` gives NO collimator, as in their plugin since February "
                    "2021. If one is meant, write `collimated: pinhole` and import again.",
                )
            return []
        if not 0 <= (leakage := number(given, "collimation_attenuation", 0.0)) <= 1:
            raise given.error("collimation_attenuation", "must be a share from 0 to 1")
        limits = {"half_angle": ("angle_limit", math.pi)}
        if kind == "slot":
            limits = {
                "half_width": ("azimuth_limit", math.pi),
                "half_height": ("elevation_limit", math.pi / 2),
            }
            text = "a slot's edges are now at true azimuth and elevation, so its corners differ"
            self._notes.add(given["collimated"].place, text)
        angles = {
            ours: f"{min(_positive(given, theirs), most)!r} rad"
            for ours, (theirs, most) in limits.items()
        }
        return [at.make("collimator", "", None, type=kind, leakage=f"{100 * leakage!r}%", **angles)]


def _word(given: Section, key: str) -> str:
    return given.text(key) if key in given and given[key].value != "" else ""


def _positive(given: Section, key: str) -> float:
    if (value := number(given, key)) <= 0:
        raise given.error(key, "must be more than 0, or the detector sees nothing")
    return value
