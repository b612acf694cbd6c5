"""The estimate as a `sensor_msgs/PointCloud2`, with a point for each cell that has a rate."""

import array

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from radiation_layer.interpolation import Interpolation


def estimate_to_message(estimate: Interpolation, unit: str, header: Header) -> PointCloud2:
    """Encode the fields x, y, z, the rate under the name of its unit, and `uncertainty`."""
    rates = estimate.rates()
    cells = np.nonzero(~np.isnan(rates))
    columns = [*estimate.grid.centre_of(*cells).T, np.zeros(len(cells[0]))]
    points = np.column_stack([*columns, rates[cells], estimate.uncertainties()[cells]])
    names = ["x", "y", "z", unit, "uncertainty"]
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
            for index, name in enumerate(names)
        ],
        point_step=4 * len(names),
        row_step=4 * points.size,
        data=array.array("B", points.astype("<f4").tobytes()),
    )
