"""A Grid and its values as a `nav_msgs/OccupancyGrid`."""

import array
import math

import numpy as np
from nav_msgs.msg import OccupancyGrid
from numpy.typing import ArrayLike, NDArray

from radiation_core.errors import InputError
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


def grid_from_message(message: OccupancyGrid) -> tuple[Grid, NDArray[np.int8]]:
    """Decode a map. One that is turned is refused: Nav2 would ignore the turn, and misplace it."""
    info = message.info
    turn = info.origin.orientation
    if not math.hypot(turn.x, turn.y, turn.z) < 1e-6:
        raise InputError(None, "the map's origin is rotated. Give it a yaw of zero.")
    # The resolution travels as a float32. Its shortest decimal form is what the sender meant.
    resolution = float(str(np.float32(info.resolution)))
    origin = (info.origin.position.x, info.origin.position.y)
    try:
        grid = Grid(origin, resolution, (info.height, info.width))
    except ValueError as error:
        raise InputError(None, str(error)) from None
    if len(message.data) != info.height * info.width:
        size = f"{info.width} by {info.height}"
        raise InputError(None, f"the map is {size} cells, but has {len(message.data)} values")
    return grid, np.array(message.data, dtype=np.int8).reshape(grid.shape)
