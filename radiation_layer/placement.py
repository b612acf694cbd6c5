"""Holding each reading until it is known where its detector was."""

from collections import deque
from collections.abc import Callable, Iterator

from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.reading import Reading
from radiation_layer.survey import Measurement

_PATIENCE = 5.0  # s, by the readings' own stamps
_OUT_OF_ORDER = 1.0  # s. A stamp that is further back than this means that the clock was reset.
_LONGEST_QUEUE = 10_000  # for a detector whose stamps stand still


class Placement:
    """Places readings in `frame`. Each one that has to be given up is told to `on_loss`."""

    def __init__(self, poses: PoseHistory, frame: str, on_loss: Callable[[str], None]) -> None:
        self._poses = poses
        self._frame = frame
        self._on_loss = on_loss
        # A queue for each frame, so that a detector with no transform holds up no other.
        self._queues: dict[str, deque[Reading]] = {}

    @property
    def waiting(self) -> int:
        """The number of readings whose pose has not arrived."""
        return sum(map(len, self._queues.values()))

    def add(self, reading: Reading) -> None:
        queue = self._queues.setdefault(reading.frame, deque())
        while queue and queue[-1].time > reading.time + _OUT_OF_ORDER:
            self._on_loss(f"the clock went back before the pose at {queue.pop().middle:.3f} s came")
        queue.append(reading)

    def ready(self) -> Iterator[Measurement]:
        """Take out the readings that can be placed now."""
        for queue in self._queues.values():
            while queue:
                reading = queue[0]
                try:
                    pose = self._poses.pose(reading.frame, self._frame, reading.middle)
                except MissingPoseError as error:
                    overdue = queue[-1].time - reading.time > _PATIENCE
                    if not (error.final or overdue or len(queue) > _LONGEST_QUEUE):
                        break
                    queue.popleft()
                    self._on_loss(str(error))
                else:
                    yield Measurement.placed(queue.popleft(), pose)
