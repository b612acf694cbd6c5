"""A Grid and its values as a `nav_msgs/OccupancyGrid`."""

import array

from nav_msgs.msg import OccupancyGrid
from numpy.typing import ArrayLike

from radiation_core.grid import Grid, check_occupancy
from radiation_core.ros.node import to_stamp


def grid_to_message(grid: Grid, occupancy: ArrayLike, frame: str, time: float) -> OccupancyGrid:
    """Encode integers from 0 to 100, or -1 for unknown, in the shape of the grid."""
    message = OccupancyGrid()
    message.header.frame_id = frame
    message.header.stamp = to_stamp(time)
    message.info.resolution = float(grid.resolution)
    message.info.height, message.info.width = map(int, grid.shape)
    message.info.origin.position.x, message.info.origin.position.y = map(float, grid.origin)
    message.info.origin.orientation.w = 1.0
    # rclpy takes an array.array as it is, and checks anything else cell by cell.
    message.data = array.array("b", check_occupancy(grid, occupancy).tobytes())
    return message
