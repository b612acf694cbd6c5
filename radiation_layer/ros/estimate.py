"""The estimate as a `sensor_msgs/PointCloud2`, with a point for each cell that has a rate."""

import array

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from radiation_layer.estimator import Cells, Estimator


def estimate_to_message(
    estimate: Estimator, cells: Cells, unit: str, header: Header
) -> PointCloud2:
    """Encode x, y, z, the rate under the name of its unit, `uncertainty`, `saturated`."""
    indices, rates, uncertainties = cells
    places = estimate.grid.centre_of(*np.unravel_index(indices, estimate.grid.shape))
    saturated = estimate.saturated.take(indices)
    points = np.column_stack([places, np.zeros(len(places)), rates, uncertainties, saturated])
    names = ["x", "y", "z", unit, "uncertainty", "saturated"]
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
