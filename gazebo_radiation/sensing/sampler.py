"""Readings over time: each detector counts along its path, window by window."""

import math
from collections.abc import Container
from dataclasses import dataclass, field, replace

import numpy as np

from gazebo_radiation.description.records import Detector, Part
from gazebo_radiation.description.sdf.frames import IDENTITY
from gazebo_radiation.geometry.shapes import Box
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.sensing.counting import random_stream
from gazebo_radiation.sensing.display import Display
from gazebo_radiation.sensing.spectra import Spectrum, channel_rates, share_out
from gazebo_radiation.transport.attached_parts import STILL
from gazebo_radiation.transport.efficiency_range import beyond_table, within_table
from gazebo_radiation.transport.field import Field
from gazebo_radiation.transport.pose_tree import interpolate
from gazebo_radiation.transport.world import World
from radiation_core.reading import Flag, Reading, Vector
from radiation_core.transforms import Floats, invert

LONGEST_SLICE = 0.05  # s: a window is summed from the rates in the middles of slices this short
TELEPORT_SPEED = 100.0  # m/s: what moves faster was put there, and did not pass the places between
_ROUNDING = 1e-7  # s


@dataclass(frozen=True)
class Sample:
    """One window of one detector: `reading` in the frame that it names, `truth` in the world's."""

    detector: Detector
    reading: Reading
    truth: Reading
    spectrum: Spectrum | None = None


@dataclass
class _Counter:
    """One detector's progress. Windows and slices are numbered from time zero."""

    detector: Detector
    display: Display
    body: int
    frame: Part  # the one that its readings name
    frame_body: int
    window: int
    rates: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    frame_poses: list[Floats] = field(default_factory=list)  # if that is another body
    flags: Flag = Flag.NONE
    doubts: list[int] = field(default_factory=list)  # the flags of each slice
    traced: tuple[object, Floats, float, int] | None = None  # the field's state, and last slice
    spectra: list[Floats | None] = field(default_factory=list)  # of each slice, if asked for
    spectrum: Floats | None = None  # the last slice's

    def __post_init__(self) -> None:
        self.within_table = within_table(self.detector.view)
        self.scale = self.detector.scale
        self.into_frame = invert(self.frame.pose)
        self.period = 1 / self.detector.update_rate
        self.slices = math.ceil(self.period / LONGEST_SLICE - 1e-9)

    def due(self, time: float) -> list[float]:
        """Return the middles of the slices that are not yet counted, up to `time`."""
        length = self.period / self.slices
        first = self.window * self.slices + len(self.rates)
        return [(k + 0.5) * length for k in range(first, math.floor(time / length + 0.5))]


class Sampler:
    """Turns a scene's motion into readings. Call `advance` after each change of poses.

    A detector's windows end at multiples of its period. The first starts at the first such
    multiple from when the detector is seen.

    Attributes:
        spectra_for: The detectors whose spectra are wanted. Each starts with its next whole window.
    """

    def __init__(
        self, scene: World, seed: int = 0, noise: bool = True, world_frame: str = "world"
    ) -> None:
        self.spectra_for: Container[Detector] = ()
        self._world_frame = world_frame
        self._scene = scene
        self._seed = seed
        self._noise = noise
        self._counters: dict[Detector, _Counter] = {}
        self._streams: dict[str, np.random.Generator] = {}  # a detector that comes back goes on
        self._version = -1
        self._time = math.inf
        self._world = scene.bodies.world()

    @staticmethod
    def warm_up() -> None:
        """Load or compile the kernels now, so that the first reading does not wait for them."""
        tracer = Tracer([Box((1.0, 1.0, 1.0))], np.eye(4)[None])
        tracer.move([0], np.eye(4)[None])
        tracer.crossings([[0.0, 0.0, 0.0]], [[1.0, 1.0, 1.0]])

    def rehearse(self) -> None:
        """Trace once for each detector, so that no reading waits for tables or compiled code."""
        if detectors := self._scene.detectors:
            poses = np.array([self._scene.pose_of(detector) for detector in detectors])
            self._scene.placed_field().rates(poses, [detector.view for detector in detectors])

    def restart(self) -> None:
        """Drop the open windows, and begin the random streams again."""
        self._counters, self._streams, self._version, self._time = {}, {}, -1, math.inf

    def advance(self, time: float, flags: Flag = Flag.NONE) -> list[Sample]:
        """Count from the last call until `time`, in s, and return the windows that ended.

        Everything is taken to have moved evenly from its last pose to its present one. An
        earlier time restarts. `flags` go on every window that this stretch touches.
        """
        if time < self._time:
            self.restart()
            self._time, self._world = time, self._scene.bodies.world()
        if self._version != self._scene.version:
            self._enrol(time)
        self._count(time)
        samples = []
        for counter in self._counters.values():
            touched = flags if time > self._time else Flag.NONE
            while time >= (counter.window + 1) * counter.period - _ROUNDING:
                samples.append(self._close(counter, counter.flags | touched))
            if touched and time > counter.window * counter.period + _ROUNDING:
                counter.flags |= touched
        self._time, self._world = time, self._scene.bodies.world()
        return sorted(samples, key=lambda sample: sample.reading.time)

    def _enrol(self, time: float) -> None:
        self._version, self._world = self._scene.version, self._scene.bodies.world()
        self._counters = {
            detector: self._counters.get(detector)
            or _Counter(
                detector,
                Display(detector.meter, self._stream(detector)),
                self._scene.bodies.index(detector.body),
                frame := self._frame(detector),
                self._scene.bodies.index(frame.body),
                math.ceil((time - _ROUNDING) * detector.update_rate),
            )
            for detector in self._scene.detectors
        }

    def _frame(self, detector: Detector) -> Part:
        """Return the frame of a detector's readings: its name, and where it lies on a body."""
        if detector.frame_id in ("world", self._world_frame):
            return Part(self._world_frame, "", IDENTITY, detector.place)
        frame = detector.frame or Part("", detector.body, IDENTITY, detector.place)
        return replace(frame, name=detector.frame_id)

    def _stream(self, detector: Detector, purpose: str = "") -> np.random.Generator | None:
        if not (self._noise and detector.noise):
            return None
        if (name := detector.name + purpose) not in self._streams:
            self._streams[name] = random_stream(self._seed, name)
        return self._streams[name]

    def _count(self, time: float) -> None:
        due = [(t, counter) for counter in self._counters.values() for t in counter.due(time)]
        if not due:
            return
        before, after, span = self._world, self._scene.bodies.world(), time - self._time
        step = np.abs(after - before)
        moving = (step.reshape(-1, 16).max(axis=1) > STILL) & (
            step[:, :3, 3].max(axis=1) <= TELEPORT_SPEED * span
        )
        shares = np.clip((np.array([t for t, _ in due]) - self._time) / max(span, 1e-12), 0, 1)
        counters = [counter for _, counter in due]

        def poses_of(bodies: list[int], shares: Floats) -> Floats:
            shares = np.where(moving[bodies], shares, 1.0)
            return interpolate(before[bodies], after[bodies], shares)

        poses = poses_of([counter.body for counter in counters], shares)
        poses = poses @ np.array([counter.detector.pose for counter in counters])
        if apart := [row for row, c in enumerate(counters) if c.frame_body != c.body]:
            frames = poses_of([counters[row].frame_body for row in apart], shares[apart])
            for row, frame in zip(apart, frames, strict=True):
                counters[row].frame_poses.append(frame)
        shields = self._scene.field_bodies()
        shields = shields[moving[shields]]
        if not len(shields):
            self._trace(after, counters, poses)
            return
        for share in np.unique(shares):
            world = after.copy()
            world[shields] = interpolate(before[shields], after[shields], share)
            rows = np.flatnonzero(shares == share)
            self._trace(world, [counters[row] for row in rows], poses[rows])

    def _trace(self, world: Floats, counters: list[_Counter], poses: Floats) -> None:
        """Add each counter's rate at its pose. Where nothing has moved, the last rate holds."""
        field = self._scene.placed_field(world)
        state = self._version, field.changes
        last = [c.traced if c.traced and c.traced[0] == state else None for c in counters]
        rates = np.array([known[2] if known else 0.0 for known in last])
        stale = np.array([known is None for known in last])
        if not stale.all():
            then = np.array([known[1] if known else poses[i] for i, known in enumerate(last)])
            stale |= np.abs(poses - then).reshape(-1, 16).max(axis=1) > STILL
        rows = np.flatnonzero(stale)
        doubts = np.array([known[3] if known else 0 for known in last])
        rates[rows], doubts[rows] = field.rates(
            poses[rows], [counters[row].detector.view for row in rows]
        )
        if tabled := [row for row in rows.tolist() if counters[row].within_table]:
            inner = [view for row in tabled if (view := counters[row].within_table)]
            doubts[tabled] |= (
                beyond_table(field, poses[tabled], inner, rates[tabled]) * Flag.OUT_OF_DATA
            )
        slices = zip(counters, poses, rates.tolist(), doubts.tolist(), stale.tolist(), strict=True)
        for counter, pose, rate, doubt, is_new in slices:
            counter.doubts.append(doubt)
            counter.rates.append(rate)
            counter.poses.append(pose)
            if is_new:
                counter.traced = state, pose, rate, doubt
            if counter.detector.channels:
                self._add_spectrum(counter, field, is_new)

    def _add_spectrum(self, counter: _Counter, field: Field, is_new: bool) -> None:
        if counter.detector not in self.spectra_for:
            counter.spectrum = None
        elif is_new or counter.spectrum is None:
            pose, rate = counter.poses[-1], counter.rates[-1]
            counter.spectrum = channel_rates(field, counter.detector, pose, rate)
        counter.spectra.append(counter.spectrum)

    def _close_spectrum(self, counter: _Counter, counts: float) -> Spectrum | None:
        known = [rates for rates in counter.spectra[: counter.slices] if rates is not None]
        del counter.spectra[: counter.slices]
        if len(known) < counter.slices:
            return None
        # A stream of its own, so that listening to the spectrum leaves the counts alone.
        random = self._stream(counter.detector, " spectrum")
        return share_out(counter.detector, np.sum(known, axis=0), counts, random)

    def _close(self, counter: _Counter, flags: Flag) -> Sample:
        detector, period, slices = counter.detector, counter.period, counter.slices
        meter, values = detector.meter, [rate * counter.scale for rate in counter.rates[:slices]]
        middle, mount = _middle(counter.poses[:slices]), detector.pose
        if counter.frame_poses:
            mount = invert(_middle(counter.frame_poses[:slices])) @ middle
        for doubt in filter(None, counter.doubts[:slices]):
            flags |= doubt
        del counter.rates[:slices], counter.poses[:slices], counter.doubts[:slices]
        del counter.frame_poses[:slices]
        counter.window += 1
        counter.flags = Flag.NONE
        end, true = counter.window / detector.update_rate, sum(values) / slices + meter.background
        value, counts, is_saturated = counter.display.show(values, period)
        shown = value, meter.unit, counts, counter.frame.name, *_aim(counter.into_frame @ mount)
        ideal = true, meter.unit, true * period * (meter.calibration or 0.0), self._world_frame
        return Sample(
            detector,
            Reading(end, period, *shown, flags | Flag.SATURATED if is_saturated else flags),
            Reading(end, period, *ideal, *_aim(middle), flags),
            self._close_spectrum(counter, counts) if detector.channels else None,
        )


def _middle(poses: list[Floats]) -> Floats:
    half = len(poses) // 2
    if len(poses) % 2:
        return poses[half]
    return interpolate(poses[half - 1][None], poses[half][None], 0.5)[0]


def _aim(pose: Floats) -> tuple[Vector, Vector]:
    (ax, _, _, x), (ay, _, _, y), (az, _, _, z), _ = pose.tolist()
    return (x, y, z), (ax, ay, az)
