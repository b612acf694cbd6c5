"""A Reading as a `sensor_msgs/PointCloud2` of one point, which RViz and bags understand."""

import array
import functools
import struct

from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from radiation_core.errors import InputError
from radiation_core.reading import UNITS, Flag, Reading
from radiation_core.reading_points import CODES, point_bytes, point_fields
from radiation_core.ros.node import from_stamp, to_stamp


@functools.cache
def _fields(unit: str) -> list[PointField]:
    return [
        PointField(name=name, offset=offset, datatype=datatype, count=1)
        for name, offset, datatype in point_fields(unit)
    ]


def reading_to_message(reading: Reading) -> PointCloud2:
    point = point_bytes(reading)
    return PointCloud2(
        header=Header(stamp=to_stamp(reading.time), frame_id=reading.frame),
        height=1,
        width=1,
        fields=_fields(reading.unit),
        point_step=len(point),
        row_step=len(point),
        data=array.array("B", point),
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
                order + CODES[field.datatype], message.data, field.offset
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
