"""A detector's topic, and how to get a reading out of a message of any type."""

import numbers
import re
import shlex
from dataclasses import dataclass
from typing import Any

from radiation_core.errors import InputError, Place, unknown
from radiation_core.reading import Flag, Reading
from radiation_core.units import COUNT_RATE, DOSE_RATE, TIME, parse_any, parse_quantity

_KEYS = ("field", "unit", "frame", "duration", "limit")


def split_options(
    entry: str, keys: tuple[str, ...], place: Place | None
) -> tuple[str, dict[str, str]]:
    """Read `TOPIC key=value key=value`."""
    try:
        topic, *words = shlex.split(entry)
    except ValueError:
        raise InputError(place, f"{entry!r} has no topic, or an open quote") from None
    options: dict[str, str] = {}
    for key, _, value in (word.partition("=") for word in words):
        if key not in keys:
            raise unknown(place, "option", key, keys)
        if not value or key in options:
            raise InputError(place, f"{topic}: give {key} once, as {key}=VALUE")
        options[key] = value
    return topic, options


@dataclass(frozen=True)
class DetectorTopic:
    """A topic with its options, such as an entry of the parameter `readings`.

    Attributes:
        field: The path to the rate in a message, such as `channels[0].rate`. If it is empty, the
            messages are the suite's own readings, and no other attribute applies.
        unit: The unit of the readings, in which one of the field's units is `factor`.
        frame: The detector's frame. If it is empty, the header's.
        duration: The counting window, in s. Zero if it is not known.
        limit: The rate at which the instrument's range ends, in `unit`.
    """

    topic: str
    field: str = ""
    unit: str = ""
    factor: float = 1.0
    frame: str = ""
    duration: float = 0.0
    limit: float = float("inf")

    @classmethod
    def parse(cls, entry: str, place: Place | None = None) -> "DetectorTopic":
        """Read `TOPIC`, or `TOPIC field=data unit=cpm frame=base_link duration=1s limit=9kcps`."""
        topic, options = split_options(entry, _KEYS, place)
        if not options:
            return cls(topic)
        if not {"field", "unit"} <= options.keys():
            raise InputError(place, f"{topic} needs a field and its unit: field=data unit=cpm")
        factor, kind = parse_any(f"1 {options['unit']}", [COUNT_RATE, DOSE_RATE], place)
        return cls(
            topic,
            options["field"],
            "cps" if kind is COUNT_RATE else "usv_h",
            factor,
            options.get("frame", ""),
            parse_quantity(options.get("duration", "0 s"), TIME, place),
            parse_quantity(options["limit"], kind, place) if "limit" in options else cls.limit,
        )

    def reading(self, message: Any, now: float) -> Reading:
        """Return the reading in a message. One with no stamp is taken to end at `now`, in s."""
        value = self._number(message) * self.factor
        time, frame = now, self.frame
        if hasattr(header := getattr(message, "header", None), "stamp"):
            time = message.header.stamp.sec + message.header.stamp.nanosec / 1e9 or now
            frame = frame or getattr(header, "frame_id", "")
        if not frame:
            raise InputError(Place(self.topic), "its messages name no frame. Add frame=FRAME.")
        flags = Flag.SATURATED if value >= self.limit * (1 - 1e-6) else Flag.NONE  # for float32
        return Reading(time, self.duration, value, self.unit, frame=frame.lstrip("/"), flags=flags)

    def _number(self, message: Any) -> float:
        part = message
        for step in re.split(r"[.\[]", self.field.replace("]", "")):
            try:
                part = part[int(step)] if step.isdecimal() else getattr(part, step)
            except (AttributeError, IndexError, TypeError):
                names: Any = getattr(part, "get_fields_and_field_types", dict)()
                raise unknown(Place(self.topic), "field", step, names) from None
        if isinstance(part, bool) or not isinstance(part, numbers.Real):
            cause = f"the field {self.field!r} is of the type {type(part).__name__}, not a number"
            raise InputError(Place(self.topic), cause)
        return float(part)
