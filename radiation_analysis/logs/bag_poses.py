"""The transforms and odometry of a bag, gathered into one pose history."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from radiation_analysis.logs.messages import seconds
from radiation_core.errors import InputError, Place, unknown
from radiation_core.pose_history import PoseHistory
from radiation_core.transforms import from_quaternion

TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
ODOMETRY = "nav_msgs/msg/Odometry"
_RESET = 1.0  # s. A stamp that is further back than this means that the clock was reset.


class BagPoses:
    """Poses by frame. As in the layer, a transform wins over odometry.

    Attributes:
        history: The poses of the frames that were passed to `common_frame`, and of their ancestors.
        lag: The most, in s, by which one of those frames' stamps typically miss the bag's clock.
    """

    def __init__(self, file: str) -> None:
        self.history = PoseHistory(memory=math.inf)
        self.lag = 0.0
        self._place = Place(file)
        self._parents: dict[str, str] = {}
        # By child, and then by (is odometry, topic, parent): time recorded, stamp, and the pose.
        self._tracks: dict[str, dict[tuple[bool, str, str], list[tuple[float, ...]]]] = defaultdict(
            dict
        )

    def add(self, topic: str, recorded: float, message: Any) -> None:
        if odometry := message.__msgtype__ == ODOMETRY:
            joints = [(message, message.pose.pose.position, message.pose.pose.orientation)]
        else:
            joints = [
                (j, j.transform.translation, j.transform.rotation) for j in message.transforms
            ]
        for joint, p, q in joints:
            key = odometry, topic, joint.header.frame_id.lstrip("/")
            track = self._tracks[joint.child_frame_id.lstrip("/")].setdefault(key, [])
            track.append((recorded, seconds(joint.header.stamp), p.x, p.y, p.z, q.x, q.y, q.z, q.w))

    def frames(self) -> list[str]:
        parents = {parent for tracks in self._tracks.values() for _, _, parent in tracks}
        return sorted(parents | set(self._tracks))

    def common_frame(self, detectors: Iterable[str], wanted: str | None) -> str:
        """Load what places the detectors, and return `wanted`, else `map`, else their root."""
        lineages = [self._lineage(frame) for frame in detectors]
        if wanted is not None:
            known = sorted({*self.frames(), *(lineage[0] for lineage in lineages)})
            if wanted not in known:
                raise unknown(self._place, "frame", wanted, known)
            self._lineage(wanted)
            return wanted
        if any("map" in lineage for lineage in lineages):
            return "map"
        longest = max(lineages, key=len)
        if len(longest) == 1 and longest[0] not in ("odom", "world"):
            cause = (
                f"no transform or odometry places the readings' frame, {longest[0]!r}. Give "
                f"--detector-frame, or --frame if that one stands still. Frames: {self.frames()}"
            )
            raise InputError(self._place, cause)
        return longest[-1]

    def _lineage(self, frame: str) -> list[str]:
        lineage = [frame]
        while (child := lineage[-1]) in self._tracks:
            if child not in self._parents:
                self._parents[child] = self._load(child)
            if self._parents[child] in lineage:
                raise InputError(self._place, f"the transforms of {child!r} make a loop")
            lineage.append(self._parents[child])
        return lineage

    def _load(self, child: str) -> str:
        tracks = self._tracks[child]
        keys = [key for key in tracks if not key[0]] or list(tracks)
        if len(keys) > 1:
            sources = " and ".join(f"{topic} (in {parent!r})" for _, topic, parent in keys)
            advice = "Choose with --odometry." if keys[0][0] else "Filter one out of the bag."
            raise InputError(self._place, f"{child!r} is placed by {sources}. {advice}")
        _, topic, parent = keys[0]
        rows = np.array(tracks[keys[0]])
        rows = rows[np.isfinite(rows).all(axis=1) & rows[:, 5:].any(axis=1)]
        if not len(rows):
            raise InputError(self._place, f"{topic} has no valid pose of {child!r}")
        poses, stamps = from_quaternion(rows[:, 2:5], rows[:, 5:]), rows[:, 1]
        fixed = topic.endswith("tf_static")
        if fixed and not np.allclose(poses, poses[0], atol=1e-3):
            raise InputError(self._place, f"{topic} moves {child!r}. Split the bag there.")
        if not fixed:
            _refuse_reset(stamps, Place(f"{self._place}: {topic}"))
            self.lag = max(self.lag, abs(float(np.median(rows[:, 0] - stamps))))
        try:
            for stamp, pose in zip([None] if fixed else stamps.tolist(), poses, strict=False):
                self.history.add(parent, child, stamp, pose)
        except ValueError as error:
            raise InputError(self._place, str(error)) from None
        return parent


def _refuse_reset(stamps: Any, place: Place) -> None:
    """Refuse a clock that goes back: one time would then stand for two places."""
    latest = np.maximum.accumulate(stamps)
    if (back := np.flatnonzero(stamps < latest - _RESET)).size:
        times = f"from {latest[back[0]]:.3f} s to {stamps[back[0]]:.3f} s"
        raise InputError(place, f"the clock goes back {times}. Split the bag there.")
