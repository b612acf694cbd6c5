"""A reading from a recorded message of any type, by the name of its field."""

import dataclasses
import numbers
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from radiation_analysis.logs.rate_units import RateUnit, settle_unit, stated_unit
from radiation_core.errors import InputError, Place, unknown
from radiation_core.reading import UNITS, Flag, Reading
from radiation_core.reading_points import CODES
from radiation_core.transforms import Floats
from radiation_layer.survey import dose_rate

CLOUD = "sensor_msgs/msg/PointCloud2"
_LONGEST_ARRAY = 16


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def fields_of(message: Any) -> dict[str, Any]:
    """Return a message's numbers and texts under names such as `dose.rate` and `data[0]`.

    Those of a point cloud are the fields of its one point. Any other cloud has none.
    """
    if message.__msgtype__ != CLOUD:
        return _flatten(message, "")
    if message.width * message.height != 1:
        return {}
    order = ">" if message.is_bigendian else "<"
    try:
        return {
            field.name: struct.unpack_from(
                order + CODES[field.datatype], message.data, field.offset
            )[0]
            for field in message.fields
        }
    except (KeyError, struct.error):
        return {}


def cloud_columns(message: Any, names: Sequence[str], place: Place) -> list[Floats]:
    """Return some fields of all of a cloud's points."""
    fields, order = {f.name: f for f in message.fields}, ">" if message.is_bigendian else "<"
    count, step = message.width * message.height, message.point_step
    try:
        return [
            np.ndarray(
                count,
                order + CODES[fields[name].datatype],
                message.data,
                fields[name].offset,
                step,
            ).astype(np.float64)
            for name in names
        ]
    except (KeyError, TypeError, ValueError):
        raise InputError(
            place, f"its clouds do not hold the fields {' and '.join(names)}"
        ) from None


def _flatten(value: Any, name: str) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        parts = {
            f"{name}.{field.name}".lstrip("."): getattr(value, field.name)
            for field in dataclasses.fields(value)
            if field.name not in ("header", "layout", "__msgtype__")
            and field.default is dataclasses.MISSING  # Only a constant has a default.
        }
    elif isinstance(value, (list, np.ndarray)):
        parts = {f"{name}[{i}]": item for i, item in enumerate(value[:_LONGEST_ARRAY])}
    else:
        return {name: value}
    return {key: leaf for path, part in parts.items() for key, leaf in _flatten(part, path).items()}


def choose_field(message: Any, wanted: str | None, place: Place) -> str:
    """Return the name of the field with the rate: the one wanted, or the only one possible."""
    names = [name for name, value in fields_of(message).items() if isinstance(value, numbers.Real)]
    if not names:
        raise InputError(place, "its messages hold no number, or are clouds of more than one point")
    if wanted is not None:
        if wanted not in names:
            raise unknown(place, "field", wanted, names)
        return wanted
    if dose_rate.is_dose_rate(message):
        return dose_rate.FIELD
    if message.__msgtype__ == CLOUD:
        names = [name for name in names if name in UNITS] or names
    if len(names) > 1:
        cause = f"several fields could hold the readings. Choose with --column: {', '.join(names)}"
        raise InputError(place, cause)
    return names[0]


def decode(message: Any, recorded: float, name: str, unit: str | None, place: Place) -> Reading:
    """Return the reading in the field `name`. With no stamp, its time is when it was `recorded`."""
    fields = fields_of(message)
    texts = [fields.get(key) for key in ("unit", "units")]
    stated = [stated_unit(text) for text in (name.split(".")[-1], *texts) if isinstance(text, str)]
    point = fields if message.__msgtype__ == CLOUD else {}
    if name == dose_rate.FIELD and dose_rate.is_dose_rate(message):
        if unit is None:
            stated.append(RateUnit(*dose_rate.unit_of(message, place)))
        point = {"duration": float(message.integration_time)}
    rate_unit = settle_unit(name, stated, unit, place) if name in fields else None
    header = getattr(message, "header", None)
    flags = point.get("flags", 0)
    return Reading(
        time=(seconds(header.stamp) if header else 0.0) or recorded,
        duration=point.get("duration", 0.0),
        value=float(fields[name]) * rate_unit.size if rate_unit else np.nan,
        unit=rate_unit.name if rate_unit else "",
        counts=point.get("counts", 0.0),
        frame=header.frame_id.lstrip("/") if header else "",
        position=(point.get("x", 0.0), point.get("y", 0.0), point.get("z", 0.0)),
        axis=(point.get("ax", 1.0), point.get("ay", 0.0), point.get("az", 0.0)),
        flags=Flag(int(flags)) if 0 <= flags < 2**32 else Flag.SATURATED,
    )
