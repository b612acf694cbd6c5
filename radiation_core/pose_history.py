"""Where each frame was at each time, whether odometry, /tf or a bag said so."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from radiation_core.transforms import from_quaternion, invert, to_quaternion

_SAME_TIME = 1e-6  # s. A float holds today's Unix time to a quarter of this.
_LATEST_ARRIVAL = 1.0  # s. A pose that is later than this means that the clock has gone back.
_LEAST_ANGLE = 1e-9  # rad. Here a sine equals its angle, and a turn of zero keeps its weights.


class MissingPoseError(LookupError):
    """The history cannot say where a frame was. Unless `final`, later poses may yet tell."""

    def __init__(self, cause: str, final: bool = False) -> None:
        super().__init__(cause)
        self.final = final


@dataclass
class _Joint:
    """The poses of one frame in its parent. A fixed frame has one pose and no times."""

    parent: str
    times: list[float] = field(default_factory=list)
    poses: list[NDArray[np.float64]] = field(default_factory=list)


class PoseHistory:
    """A tree of frames that move. It interpolates between poses, and does not extrapolate.

    Args:
        memory: For how long a pose is kept, in s.
        longest_gap: Between poses further apart than this, in s, the frame's place is unknown.
    """

    def __init__(self, memory: float = 30.0, longest_gap: float = 2.0) -> None:
        self._memory = memory
        self._longest_gap = longest_gap
        self._tracks: dict[str, _Joint] = {}

    def add(self, parent: str, child: str, time: float | None, pose: NDArray[np.float64]) -> None:
        """Record the 4x4 pose of `child` in `parent` at `time`, or for all time if that is None.

        A frame's earlier poses are dropped when its parent changes or the clock goes back.

        Raises:
            ValueError: A number is not finite, or the frame would be its own ancestor.
        """
        if not (np.isfinite(pose).all() and np.isfinite(time or 0.0)):
            raise ValueError(f"the pose of {child!r} in {parent!r} is not finite")
        if child in self._lineage(parent):
            raise ValueError(f"{child!r} cannot be a child of {parent!r}: that closes a loop")
        if time is None:
            self._tracks[child] = _Joint(parent, poses=[pose])
            return
        track = self._tracks.get(child)
        if (
            track is None
            or track.parent != parent
            or not track.times
            or time < track.times[-1] - _LATEST_ARRIVAL
        ):
            track = self._tracks[child] = _Joint(parent)
        # slam_toolbox repeats a stamp until its next scan, and the last word counts.
        same = slice(bisect.bisect_left(track.times, time), bisect.bisect_right(track.times, time))
        track.times[same], track.poses[same] = [time], [pose]
        expired = bisect.bisect_left(track.times, track.times[-1] - self._memory)
        del track.times[:expired], track.poses[:expired]

    def moves_with(self, frame: str) -> str | None:
        """Name the nearest frame at or above `frame` whose joint moves, if there is one.

        Its stamps are the robot's own clock. Those further up may not be: slam_toolbox and AMCL
        stamp `odom` ahead of time.
        """
        tracked = self._lineage(frame)[:-1]
        return next((name for name in tracked if self._tracks[name].times), None)

    def odometry_of(self, frame: str, within: str) -> tuple[str, str] | None:
        """Name the odometry's frame and the robot's, on the way from `within` down to `frame`.

        As in REP 105, the odometry's frame is a child of the map's, unless it is that frame itself.
        """
        frames = self._lineage(frame)
        if within not in frames[1:]:
            return None
        below = frames[: frames.index(within)][::-1]
        if len(below) > 1 and self._tracks[below[1]].times:
            return below[0], below[1]
        return (within, below[0]) if self._tracks[below[0]].times else None

    def latest(self, frame: str) -> NDArray[np.float64]:
        """Return the last 4x4 pose of a frame in its parent."""
        return self._tracks[frame].poses[-1]

    def pose(self, frame: str, within: str, time: float, hold: bool = False) -> NDArray[np.float64]:
        """Return the 4x4 pose that `frame` had in the frame `within` at `time`.

        Args:
            hold: Let a joint's first or last pose stand for up to the longest gap. This is for
                steering, which cannot wait until localisation has caught up with odometry.

        Raises:
            MissingPoseError: Nothing joins the frames, or a joint has no poses around `time`.
        """
        ours, theirs = self._lineage(frame), self._lineage(within)
        shared = next((name for name in ours if name in theirs), None)
        if shared is None:
            raise MissingPoseError(
                f"no odometry or transform joins {frame!r} to {within!r}"
                + (f"; it is known only in {ours[-1]!r}" if len(ours) > 1 else "")
            )
        up = self._chain(ours[: ours.index(shared)], time, hold)
        if shared == within:
            return up
        return invert(self._chain(theirs[: theirs.index(shared)], time, hold)) @ up

    def _lineage(self, frame: str) -> list[str]:
        frames = [frame]
        while frames[-1] in self._tracks:
            frames.append(self._tracks[frames[-1]].parent)
        return frames

    def _chain(self, frames: list[str], time: float, hold: bool) -> NDArray[np.float64]:
        pose = np.eye(4)
        for frame in frames:
            pose = self._in_parent(frame, time, hold) @ pose
        return pose

    def _in_parent(self, frame: str, time: float, hold: bool) -> NDArray[np.float64]:
        track = self._tracks[frame]
        times = track.times
        if not times:
            return track.poses[0]
        after = bisect.bisect_left(times, time - _SAME_TIME)
        if after < len(times) and times[after] <= time + _SAME_TIME:
            return track.poses[after]
        if after in (0, len(times)):
            nearest = 0 if after == 0 else -1
            if hold and abs(times[nearest] - time) <= self._longest_gap:
                return track.poses[nearest]
            raise MissingPoseError(
                f"{frame!r} is known from {times[0]:.3f} s to {times[-1]:.3f} s,"
                f" not at {time:.3f} s",
                final=after == 0,
            )
        start, end = times[after - 1], times[after]
        if end - start > self._longest_gap:
            cause = f"{frame!r} has no pose from {start:.3f} s to {end:.3f} s"
            raise MissingPoseError(cause, final=True)
        fraction = (time - start) / (end - start)
        return interpolate_pose(track.poses[after - 1], track.poses[after], fraction)


def interpolate_pose(
    start: NDArray[np.float64], end: NDArray[np.float64], fraction: float
) -> NDArray[np.float64]:
    """Return the 4x4 pose `fraction` of the way along a straight line and the shortest turn."""
    first, second = to_quaternion(start), to_quaternion(end)
    cosine = sum(a * b for a, b in zip(first, second, strict=True))
    # Shoemake's slerp. Its common factor 1 / sin(angle) goes when the quaternion is normalised.
    angle = max(math.acos(min(abs(cosine), 1.0)), _LEAST_ANGLE)
    early = math.sin((1 - fraction) * angle)
    late = math.sin(fraction * angle) * (-1 if cosine < 0 else 1)
    position = (1 - fraction) * start[:3, 3] + fraction * end[:3, 3]
    turn = [early * a + late * b for a, b in zip(first, second, strict=True)]
    return from_quaternion(position, turn)
