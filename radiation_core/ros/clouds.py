"""A table of numbers as a `sensor_msgs/PointCloud2`."""

import array
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header


def cloud_to_message(columns: Mapping[str, ArrayLike], header: Header, size: int) -> PointCloud2:
    """Encode a point for each row, and a field of floats of `size` bytes for each column."""
    points = np.column_stack(list(columns.values())).astype(f"<f{size}")
    kind = PointField.FLOAT32 if size == 4 else PointField.FLOAT64
    fields = [
        PointField(name=name, offset=size * index, datatype=kind, count=1)
        for index, name in enumerate(columns)
    ]
    message = PointCloud2(header=header, height=1, width=len(points), fields=fields)
    message.point_step, message.row_step = size * len(fields), points.nbytes
    message.data, message.is_dense = array.array("B", points.tobytes()), not np.isnan(points).any()
    return message
