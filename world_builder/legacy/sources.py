"""Their sources: a sensor gives the place and the kind, and a YAML entry the strength."""

from collections import Counter

from gazebo_radiation.description.sdf.frames import IDENTITY, read_pose
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.physics.quantities import PARTICLES
from radiation_core.errors import InputError, Place
from world_builder.legacy.notes import Notes, listed
from world_builder.legacy.settings import LegacyEntries, number
from world_builder.recipe.entries import Section
from world_builder.site.sdf import sdf_name

_LIFT = 0.1  # m, by which their script raises a loose source


class SourceConverter:
    """Turns sensors of the type `radiation_source` into <rad:source>, in one `unit`."""

    def __init__(
        self, table: LegacyEntries, unit: str, notes: Notes, self_shielding: bool = True
    ) -> None:
        self._table, self._unit, self._notes = table, unit, notes
        self._self_shielding = self_shielding
        self._used: Counter[str] = Counter()

    def convert(self, sensor: Element) -> Element | None:
        """Return the tag that takes the sensor's place, if the source has a strength."""
        topic = sensor.require("topic")
        name, _, kind = topic.text.partition("/")
        if not name or not kind:
            cause = f"a source's topic is NAME/KIND, such as source_0/gamma, not {topic.text!r}"
            raise InputError(topic.place, cause)
        if self._table.path is None:
            cause = f"{name} needs a YAML file with `sources`. None lies beside it: give --sources."
            raise InputError(sensor.place, cause)
        if (rate := self.rate(name)) is None:
            self._notes.add(sensor.place, f"{name} has no entry in {self._table.path}: LEFT OUT")
            return None
        if self._used[name] > 1:
            self._notes.add(sensor.place, f"{name} is in the world again. Each emits in full.")
        if len(kind) > len(name):
            text = f"their plugin cut the kind of {name} to {kind[: len(name)]!r}. It is {kind!r}."
            self._notes.add(topic.place, text)
        pose = sensor.find("pose")
        is_moved = (read_pose(pose) != IDENTITY)[:3, 3].any()
        if is_moved and sensor.attributes.get("name") != "radiation_source":
            text = f"{name} now stands at its sensor's <pose>. Their plugin used the link's origin."
            self._notes.add(sensor.place, text)
        self._notes.add(
            sensor.place,
            "the source is now a <rad:source>. It shows on radiation/sources, and has no topic "
            "of its own.",
        )
        return self._tag(sensor, name, pose, rate, particle(kind, topic.place, self._notes))

    def rate(self, name: str) -> str | None:
        """Return an entry's value at 1 m, with the unit."""
        if name not in self._table.entries:
            return None
        given = self._entry(name)
        self._used[name] += 1
        if (value := number(given, "value")) < 0:
            raise given.error("value", "cannot be negative")
        if "units" in given and (label := given["units"].value) not in ("", self._unit):
            self._notes.add(
                given["units"].place,
                f"the label {label!r} never changed their readings. The value keeps its number, "
                f"and is taken as {self._unit}.",
            )
        if number(given, "noise", 0.0):
            text = "a source's `noise` is dropped. It never reached their readings."
            self._notes.add(given["noise"].place, text)
        return f"{value!r} {self._unit}"

    def loose(self, world: Element) -> list[Element]:
        """Return a source at its own x, y and z for each entry that has not been used."""
        tags = []
        for name in self._unused():
            given = self._entry(name)
            x, y, z = (number(given, axis) for axis in "xyz")
            pose = world.make("pose", f"{x!r} {y!r} {z + _LIFT!r} 0 0 0")
            kind = particle(given.text("type"), given["type"].place, self._notes)
            tags.append(self._tag(world, name, pose, self.rate(name) or "", kind))
            self._notes.add(given.place, f"{name} is put at x {x:g}, y {y:g}, z {z + _LIFT:g}")
        return tags

    def report(self) -> None:
        if unused := self._unused():
            self._notes.add(
                Place(str(self._table.path)),
                f"these sources are not in the world, and do not emit: {listed(unused, 20)}. "
                "If their x, y and z are real, add --loose-sources.",
            )

    def _unused(self) -> list[str]:
        return [name for name in self._table.entries if name not in self._used]

    def _entry(self, name: str) -> Section:
        return Section(self._table.entries[name], f"the source {name!r}", None)

    def _tag(self, at: Element, name: str, pose: Element | None, rate: str, kind: str) -> Element:
        settings = [at.make("rate_at_1m", rate), at.make("particles", kind)]
        if not self._self_shielding:
            settings.append(at.make("self_shielding", "false"))
        return at.make(
            "rad:source", "", [pose, *settings] if pose else settings, name=sdf_name(name)
        )


def particle(kind: str, place: Place, notes: Notes) -> str:
    """Return ours for their kind of radiation, which could be any word."""
    known = kind.lower() if kind.lower() in PARTICLES else "gamma"
    if known != kind:
        text = f"the kind {kind!r} is taken as {known!r}, which their detectors told apart from it"
        notes.add(place, text)
    return known
