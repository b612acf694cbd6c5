"""A Reading as a `sensor_msgs/PointCloud2` of one point, which RViz and bags understand."""

import array
import functools
import struct

from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from radiation_core.errors import InputError
from radiation_core.reading import UNITS, Flag, Reading
from radiation_core.ros.node import from_stamp, to_stamp

_CODES = dict(enumerate("bBhHiIfd", start=PointField.INT8))
# RViz and PCL take only float32 positions. The rest is float64, so nothing is rounded to zero.
_LAYOUT = "ffffffdddI"
_POINT = struct.Struct(f"<{_LAYOUT}4x")


def _names(unit: str) -> list[str]:
    return ["x", "y", "z", "ax", "ay", "az", unit, "counts", "duration", "flags"]


@functools.cache
def _fields(unit: str) -> list[PointField]:
    types = {code: datatype for datatype, code in _CODES.items()}
    return [
        PointField(
            name=name, offset=struct.calcsize(f"<{_LAYOUT[:i]}"), datatype=types[code], count=1
        )
        for i, (name, code) in enumerate(zip(_names(unit), _LAYOUT, strict=True))
    ]


def reading_to_message(reading: Reading) -> PointCloud2:
    values = (reading.value, reading.counts, reading.duration, reading.flags)
    return PointCloud2(
        header=Header(stamp=to_stamp(reading.time), frame_id=reading.frame),
        height=1,
        width=1,
        fields=_fields(reading.unit),
        point_step=_POINT.size,
        row_step=_POINT.size,
        data=array.array("B", _POINT.pack(*reading.position, *reading.axis, *values)),
        is_dense=True,
    )


def reading_from_message(message: PointCloud2) -> Reading:
    """Decode a reading by its fields' names. Only the value's field is required."""
    if (points := message.width * message.height) != 1:
        raise InputError(None, f"a reading is a cloud of one point, and this has {points}")
    order = ">" if message.is_bigendian else "<"
    try:
        point = {
            field.name: struct.unpack_from(
                order + _CODES[field.datatype], message.data, field.offset
            )[0]
            for field in message.fields
        }
        flags = Flag(int(point.get("flags", 0)))
    except (KeyError, ValueError, OverflowError, struct.error):
        raise InputError(None, "the cloud's fields do not fit its data") from None
    units = [unit for unit in UNITS if unit in point]
    if len(units) != 1:
        raise InputError(None, f"a reading needs exactly one of the fields {', '.join(UNITS)}")
    return Reading(
        time=from_stamp(message.header.stamp),
        duration=point.get("duration", 0.0),
        value=point[units[0]],
        unit=units[0],
        counts=point.get("counts", 0.0),
        frame=message.header.frame_id,
        position=(point.get("x", 0.0), point.get("y", 0.0), point.get("z", 0.0)),
        axis=(point.get("ax", 1.0), point.get("ay", 0.0), point.get("az", 0.0)),
        flags=flags,
    )
