"""A spectrum as a `sensor_msgs/PointCloud2`, with a point for each channel."""

import array

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from gazebo_radiation.sensing.spectra import Spectrum

_FIELDS = [
    PointField(name=name, offset=8 * index, datatype=PointField.FLOAT64, count=1)
    for index, name in enumerate(["energy_kev", "counts"])
]


def spectrum_to_message(spectrum: Spectrum, header: Header) -> PointCloud2:
    middles = (spectrum.edges[1:] + spectrum.edges[:-1]) / 2
    data = np.column_stack([middles, spectrum.counts]).astype("<f8").tobytes()
    return PointCloud2(
        header=header,
        height=1,
        width=len(middles),
        fields=_FIELDS,
        point_step=8 * len(_FIELDS),
        row_step=len(data),
        data=array.array("B", data),
        is_dense=True,
    )
