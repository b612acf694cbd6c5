"""Catching tags that are misspelt or misplaced, and so would lose a source or a shield."""

import functools
import re

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError, nearest, unknown

NAMESPACE = "urn:gazebo-radiation:1"

PLACED = ("rad:source", "rad:dosimeter")  # these have a pose, and may stand several times
# Where each of our tags may stand.
_PARENTS = {
    "rad:air": ("world",),
    "rad:date": ("world",),
    "rad:detector": ("sensor",),
    "rad:dosimeter": ("link",),
    "rad:material": ("model", "link", "collision", "visual"),
    "rad:source": ("world", "model", "link"),
}
# The tags of SDF that we read, by parent. Another tag is left alone unless it resembles one.
_READ = {
    "world": ("model", "include", "frame", "population"),
    "model": ("pose", "link", "model", "include", "frame", "joint", "static"),
    "include": ("uri", "name", "pose", "placement_frame"),
    "link": ("pose", "collision", "visual", "sensor"),
    "collision": ("pose", "geometry"),
    "visual": ("pose", "geometry"),
    "sensor": ("pose", "update_rate", "topic"),
    "frame": ("pose",),
    "joint": ("pose", "child"),
}
# Which tags lead on to ours.
_HOLDS = {
    "sdf": ("world", "model", "include"),
    "gazebo": ("world", "model"),
    "world": ("model", "include", "frame", "joint", "population", "state"),
    "population": ("model",),
    "state": ("insertions", "model"),
    "insertions": ("model",),
    "model": ("model", "include", "link", "frame", "joint"),
    "include": ("experimental:params",),
    "experimental:params": ("link", "collision", "visual", "sensor"),
    "link": ("collision", "visual", "sensor"),
    "collision": (),
    "visual": (),
    "sensor": (),
}
_SOURCE_WORDS = {"rate_at_1m", "nuclide", "activity"}
_LEGACY_SENSORS = ("radiation_sensor", "radiation_source")
LEGACY_ADVICE = (
    'Gazebo refuses a world or a model that has Classic\'s type="radiation_sensor" or '
    '"radiation_source". Write <sensor type="custom" gz:type="radiation"> or <rad:source> instead, '
    "or run gzrad import-legacy."
)


def is_detector(sensor: Element) -> bool:
    return "radiation" in (sensor.attributes.get("gz:type"), sensor.attributes.get("ignition:type"))


def is_ours(element: Element) -> bool:
    return element.tag.startswith("rad:") or (element.tag == "sensor" and is_detector(element))


def check_tags(element: Element, warnings: list[str]) -> None:
    """Check an element's descendants."""
    for name, value in element.attributes.items():
        if value.startswith("urn:gazebo-radiation") and (name, value) != ("xmlns:rad", NAMESPACE):
            raise InputError(element.place, f'write xmlns:rad="{NAMESPACE}", not {name}="{value}"')
        if name.startswith("rad:"):
            raise InputError(element.place, f"{name} is a tag, not an attribute. Write <{name}>.")
    if element.tag == "sensor":
        _check_sensor(element, warnings)
    for child in element.children:
        if child.tag.startswith("rad:"):
            _check_ours(child, element, warnings)
            continue
        check_lookalike(child, element)
        if child.tag in _HOLDS.get(element.tag, ()):
            check_tags(child, warnings)
            continue
        if ours := next(filter(is_ours, child.walk()), None):
            cause = f"<{ours.tag}> has no effect in a <{child.tag}> inside <{element.tag}>"
            raise InputError(ours.place, cause)
        if element.tag in _READ:
            _warn_if_ignored(child, element, warnings)


def _warn_if_ignored(child: Element, parent: Element, warnings: list[str]) -> None:
    if child.tag in ("origin", "position") or child.tag in _HOLDS:
        if child.tag != "sensor":
            warnings.append(f"{child.place}: SDF ignores <{child.tag}> in <{parent.tag}>")
    elif child.tag in ("pose", "geometry") and parent.find(child.tag) is not child:
        warnings.append(f"{child.place}: a second <{child.tag}> is ignored")


def _check_ours(child: Element, parent: Element, warnings: list[str]) -> None:
    if child.tag not in _PARENTS:
        raise unknown(child.place, "tag", child.tag, _PARENTS)
    if parent.tag == "include":
        warnings.append(
            f"{child.place}: <{child.tag}> is ignored, because Gazebo drops it from an <include>. "
            "Put it in the model, or in the YAML file."
        )
    elif parent.tag not in _PARENTS[child.tag]:
        allowed = " or ".join(f"<{tag}>" for tag in _PARENTS[child.tag])
        raise InputError(child.place, f"<{child.tag}> belongs in {allowed}, not in <{parent.tag}>")
    elif child.tag not in PLACED and parent.find(child.tag) is not child:
        raise InputError(child.place, f"this <{parent.tag}> has a second <{child.tag}>")


def check_lookalike(child: Element, parent: Element) -> None:
    """Refuse a tag that is not ours or SDF's, but was meant to be."""
    meant = _resembles(child.tag, parent.tag)
    if child.tag != "plugin" and child.tag not in _HOLDS:
        words = {child.tag, *child.attributes, *(inner.tag for inner in child.children)}
        if "mu" in child.attributes:
            meant = "rad:material"
        elif words & _SOURCE_WORDS:
            meant = "rad:source"
    if meant:
        raise InputError(child.place, f"unknown tag {child.tag!r}. Did you mean {meant!r}?")
    if child.tag in _READ and "pose" in child.attributes:
        raise InputError(child.place, "a pose is a tag, not an attribute. Write <pose>.")


@functools.lru_cache(maxsize=1024)
def _resembles(tag: str, parent: str) -> str | None:
    if re.match(r"(?i)(rad|rda|radiation)[:_-]", tag):
        return nearest("rad:" + re.split("[:_-]", tag, maxsplit=1)[1], _PARENTS)
    if parent in _PARENTS.get(f"rad:{tag}", ()) and parent != "visual":
        return f"rad:{tag}"
    known = _READ.get(parent, ())
    if tag in known or ":" in tag or tag in ("state", "frame_id"):
        return None
    return nearest(tag, known, cutoff=0.75)


def _check_sensor(sensor: Element, warnings: list[str]) -> None:
    kind = sensor.attributes.get("type", "")
    if kind in _LEGACY_SENSORS:
        warnings.append(f"{sensor.place}: this sensor is ignored. {LEGACY_ADVICE}")
    elif not is_detector(sensor):
        written = sensor.attributes.get("gz:type", kind)
        if sensor.find("rad:detector") or nearest(written, ["radiation"], cutoff=0.8):
            raise InputError(
                sensor.place,
                f'a detector needs type="custom" gz:type="radiation", and this has {written!r}',
            )
