"""The bytes and fields of the one-point cloud that carries a reading, live or in a bag."""

import struct

from radiation_core.reading import Reading

CODES = dict(enumerate("bBhHiIfd", start=1))
"""The code of `struct` for each `datatype` of a `sensor_msgs/PointField`."""

# RViz and PCL take only float32 positions. The rest is float64, so nothing is rounded to zero.
_LAYOUT = "ffffffdddI"
_POINT = struct.Struct(f"<{_LAYOUT}4x")


def point_fields(unit: str) -> list[tuple[str, int, int]]:
    """Return each field's name, offset and datatype."""
    names = ["x", "y", "z", "ax", "ay", "az", unit, "counts", "duration", "flags"]
    types = {code: datatype for datatype, code in CODES.items()}
    return [
        (name, struct.calcsize(f"<{_LAYOUT[:index]}"), types[code])
        for index, (name, code) in enumerate(zip(names, _LAYOUT, strict=True))
    ]


def point_bytes(reading: Reading) -> bytes:
    values = reading.value, reading.counts, reading.duration, reading.flags
    return _POINT.pack(*reading.position, *reading.axis, *values)
