"""The `radiation_layer` node as a mission sees it."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from sensor_msgs.msg import PointCloud2

from radiation_core.grid import Grid, grid_from_message
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import from_stamp
from radiation_core.transforms import Floats
from radiation_missions.robot.records import Observation
from radiation_missions.simulation.ros.lockstep import Lockstep


class RemoteLayer:
    """A `LayerLink`. It gives the node the map; odometry and readings reach the node directly."""

    def __init__(
        self, lockstep: Lockstep, grid: Grid, occupancy: NDArray[np.int8], frame: str
    ) -> None:
        self._lockstep = lockstep
        self._grid = grid
        self._mask = OccupancyGrid()
        self._estimate = PointCloud2()
        node = lockstep.node
        node.create_subscription(OccupancyGrid, "radiation/mask", self._on_mask, qos.LATCHED)
        node.create_subscription(PointCloud2, "radiation/estimate", self._on_estimate, qos.LATCHED)
        self._frame = frame
        self._map = node.create_publisher(OccupancyGrid, "map", qos.LATCHED)
        self._plan = node.create_publisher(Path, "plan", 1)
        self.set_map(occupancy)
        lockstep.wait(
            "the first mask from radiation_layer",
            lambda: (
                (self._mask.info.height, self._mask.info.width) == grid.shape
                and self._estimate.fields
            ),
        )

    def set_map(self, occupancy: NDArray[np.int8]) -> None:
        """Publish a map. The masks follow it from the next reading on, at the latest."""
        self._map.publish(grid_to_message(self._grid, occupancy, self._frame, 0.0))

    def set_route(self, start: tuple[float, float], goal: tuple[float, float]) -> None:
        """Publish a plan with only its ends. The masks follow it as they do a map."""
        plan = Path(poses=[PoseStamped(), PoseStamped()])
        plan.header.frame_id = self._frame
        for end, (x, y) in zip(plan.poses, (start, goal), strict=True):
            end.pose.position.x, end.pose.position.y = float(x), float(y)
        self._plan.publish(plan)

    def update(self, observation: Observation) -> None:
        # Both are stamped with the newest reading that they include.
        for reading in observation.readings:
            self._wait_for(reading.time)

    def mask(self) -> NDArray[np.int8]:
        return grid_from_message(self._mask)[1]

    def rates(self) -> Floats:
        fields = len(self._estimate.fields)
        points = np.frombuffer(self._estimate.data, dtype="<f4").reshape(-1, fields)
        rates = np.full(self._grid.shape, np.nan)
        rates[self._grid.cell_of(points[:, :2])] = points[:, 3]
        return rates

    def _wait_for(self, time: float) -> None:
        self._lockstep.wait(
            f"radiation_layer to place the reading at {time:g} s",
            lambda: all(from_stamp(m.header.stamp) >= time for m in (self._mask, self._estimate)),
        )

    def _on_mask(self, message: OccupancyGrid) -> None:
        self._mask = message

    def _on_estimate(self, message: PointCloud2) -> None:
        self._estimate = message
