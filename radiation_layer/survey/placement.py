"""Holding each reading until it is known where its detector was."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.reading import Reading
from radiation_core.readings import Measurement, fault_of

_PATIENCE = 5.0  # s, by the readings' own stamps
_OUT_OF_ORDER = 1.0  # s. A stamp that is further back than this means that the clock was reset.
_LONGEST_QUEUE = 10_000  # for a detector whose stamps stand still


class Placement:
    """Places readings of one `unit` in `frame`. `report` hears each problem's kind and cause."""

    def __init__(self, frame: str, unit: str, report: Callable[[str, str], None]) -> None:
        self.frame, self.unit = frame, unit
        self.poses = PoseHistory()
        self.count_problem = report
        # A queue for each detector, so that one with no transform holds up no other.
        self._queues: dict[str, deque[Reading]] = {}
        self._placed_up_to: dict[str, float] = {}
        self._posed_up_to: dict[str, float] = {}

    @property
    def waiting(self) -> int:
        """The number of readings whose pose has not arrived."""
        return sum(map(len, self._queues.values()))

    def discard_waiting(self) -> None:
        for _ in range(self.waiting):
            self.count_problem("unplaced", "the survey was replaced before its pose came")
        self._queues.clear()

    def add_pose(
        self, parent: str, child: str, time: float | None, pose: NDArray[np.float64]
    ) -> None:
        self.poses.add(parent, child, time, pose)
        if time is None:
            return
        newest = self._posed_up_to.get(child, time)
        if time < newest - _OUT_OF_ORDER:
            self.count_problem(
                "times reset", f"{child!r} went from {newest:.3f} s back to {time:.3f} s"
            )
            self._placed_up_to.clear()
            for queue in self._queues.values():
                self._drop_after(queue, time)
            newest = time
        self._posed_up_to[child] = max(newest, time)

    def add_reading(self, reading: Reading, detector: str) -> None:
        if fault := fault_of(reading, self.unit):
            self.count_problem("refused", fault)
            return
        behind = self._placed_up_to.get(detector, -math.inf) - reading.time
        if behind > _OUT_OF_ORDER and reading.frame != self.frame:
            # After a reset, the poses of the run before would put it in the wrong place.
            self.count_problem(
                "late", f"it is {behind:.3f} s older than the last from {detector!r}"
            )
            return
        queue = self._queues.setdefault(detector, deque())
        self._drop_after(queue, reading.time)
        if behind > 0 or (queue and queue[-1].time > reading.time):
            self.count_problem("out of order", f"{detector!r} went back to {reading.time:.3f} s")
        queue.append(reading)

    def ready(self) -> Iterator[Measurement]:
        """Take out the readings that can be placed now."""
        for detector, queue in self._queues.items():
            while queue:
                reading = queue[0]
                try:
                    pose = self.poses.pose(reading.frame, self.frame, reading.middle)
                except MissingPoseError as error:
                    overdue = queue[-1].time - reading.time > _PATIENCE
                    if not (error.final or overdue or len(queue) > _LONGEST_QUEUE):
                        break
                    queue.popleft()
                    self.count_problem("unplaced", str(error))
                else:
                    self._placed_up_to[detector] = reading.time
                    yield self._with_odometry(Measurement.placed(queue.popleft(), pose, detector))

    def _with_odometry(self, placed: Measurement) -> Measurement:
        if not (frames := self.poses.odometry_of(placed.reading.frame, self.frame)):
            return placed
        (odometry, robot), time = frames, placed.reading.middle
        own, shift = (
            self.poses.pose(robot, odometry, time),
            self.poses.pose(odometry, self.frame, time),
        )
        numbers = *own[:2, 3].tolist(), *shift[:2, 3].tolist(), math.atan2(shift[1, 0], shift[0, 0])
        return dataclasses.replace(placed, robot=robot, odometry=numbers)

    def _drop_after(self, queue: deque[Reading], time: float) -> None:
        while queue and queue[-1].time > time + _OUT_OF_ORDER:
            cause = f"the clock went back before the pose at {queue.pop().middle:.3f} s came"
            self.count_problem("unplaced", cause)
