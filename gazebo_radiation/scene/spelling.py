"""Catching tags that are misspelt or misplaced, and so would lose a source or a shield."""

import functools

from gazebo_radiation.scene.elements import Element
from radiation_core.errors import InputError, nearest, unknown

NAMESPACE = "urn:gazebo-radiation:1"

# Where each of our tags may stand.
_PARENTS = {
    "rad:air": ("world",),
    "rad:detector": ("sensor",),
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
_OUR_WORDS = {"mu", "rate_at_1m", "nuclide", "activity"}
_LEGACY_SENSORS = ("radiation_sensor", "radiation_source")


def is_detector(sensor: Element) -> bool:
    return "radiation" in (sensor.attributes.get("gz:type"), sensor.attributes.get("ignition:type"))


def check_spelling(element: Element, warnings: list[str]) -> None:
    """Check an element's descendants."""
    for name, value in element.attributes.items():
        if value.startswith("urn:gazebo-radiation") and (name, value) != ("xmlns:rad", NAMESPACE):
            raise InputError(element.place, f'write xmlns:rad="{NAMESPACE}", not {name}="{value}"')
    if element.tag == "sensor":
        _check_sensor(element, warnings)
    for child in element.children:
        if child.tag.startswith("rad:"):
            _check_ours(child, element, warnings)
        elif child.tag != "plugin":
            _check_other(child, element)
            check_spelling(child, warnings)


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
    elif child.tag != "rad:source" and parent.find(child.tag) is not child:
        raise InputError(child.place, f"this <{parent.tag}> has a second <{child.tag}>")


def _check_other(child: Element, parent: Element) -> None:
    ours = "rad:" + child.tag.rpartition(":")[2]
    if ours in _PARENTS:
        words = {*child.attributes, *(grandchild.tag for grandchild in child.children)}
        unprefixed = ":" not in child.tag and parent.tag in ("model", "link", "collision", "sensor")
        mistyped = nearest(child.tag.partition(":")[0], ["rad", "radiation"]) and ":" in child.tag
        if words & _OUR_WORDS or mistyped or (unprefixed and child.tag != "material"):
            raise InputError(child.place, f"unknown tag {child.tag!r}. Did you mean {ours!r}?")
    if match := _resembles(child.tag, parent.tag):
        raise InputError(child.place, f"unknown tag {child.tag!r}. Did you mean {match!r}?")


@functools.lru_cache(maxsize=1024)
def _resembles(tag: str, parent: str) -> str | None:
    known = _READ.get(parent, ())
    if tag in known or ":" in tag or tag in ("state", "frame_id"):
        return None
    return nearest(tag, known, cutoff=0.75)


def _check_sensor(sensor: Element, warnings: list[str]) -> None:
    kind = sensor.attributes.get("type", "")
    if kind in _LEGACY_SENSORS:
        instead = "<rad:source>" if kind == "radiation_source" else "a custom sensor"
        warnings.append(
            f'{sensor.place}: type="{kind}" is for the Gazebo Classic plugins, and is ignored. '
            f'Write {instead}; a detector is <sensor type="custom" gz:type="radiation">.'
        )
    elif not is_detector(sensor):
        written = sensor.attributes.get("gz:type", kind)
        if sensor.find("rad:detector") or nearest(written, ["radiation"], cutoff=0.8):
            raise InputError(
                sensor.place,
                f'a detector needs type="custom" gz:type="radiation", and this has {written!r}',
            )
