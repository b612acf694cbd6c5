"""Readings over time: each detector counts along its path, window by window."""

import itertools
import math
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import Detector, Part, Source, View
from gazebo_radiation.description.sdf.frames import IDENTITY
from gazebo_radiation.geometry.shapes import Box
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.cubature import Indices
from gazebo_radiation.physics.quantities import MonteCarlo
from gazebo_radiation.sensing.counting import random_stream
from gazebo_radiation.sensing.display import Display, weighted_mean
from gazebo_radiation.sensing.motion import ROUNDING, Motion
from gazebo_radiation.sensing.quadrature import FASTEST, SPACING, Nodes, Trace, refined
from gazebo_radiation.sensing.spectra import Spectrum, channel_rates, share_out
from gazebo_radiation.transport.attached_parts import STILL
from gazebo_radiation.transport.efficiency_range import beyond_table, within_table
from gazebo_radiation.transport.field import Field
from gazebo_radiation.transport.world import World
from radiation_core.reading import Flag, Reading, Vector
from radiation_core.transforms import Floats, invert

LONGEST_SLICE = 0.05  # s: a window is summed from slices this short
_SWEEP_RADIUS = 1.0  # m: a directional detector's turn counts as the motion of a point so far out
_MOST_AVERAGED = 8  # Up to so many nodes of a window share the tolerance of volume sources.


@dataclass(frozen=True)
class Sample:
    """One window of one detector: `reading` in the frame that it names, `truth` in the world's."""

    detector: Detector
    reading: Reading
    truth: Reading
    spectrum: Spectrum | None = None


class _Slice(NamedTuple):
    """The rates at a slice's nodes, each one's share of its time, and its channels' mean cps."""

    rates: list[float]
    shares: list[float]
    flags: int
    spectrum: Floats | None


@dataclass
class _Counter:
    """One detector's progress. Windows and slices are numbered from time zero."""

    detector: Detector
    view: View
    display: Display
    body: int
    frame: Part  # the one that its readings name
    frame_body: int
    window: int
    counted: list[_Slice] = field(default_factory=list)  # since the open window's start
    middles: list[tuple[Floats, Floats]] = field(default_factory=list)  # in the world and the frame
    flags: Flag = Flag.NONE
    last: tuple[float, int] | None = None  # the rate and the flags at the end of the last slice
    traced: tuple[object, Floats, float, int] | None = None  # state and view, and last node
    spectrum: tuple[object, Floats, Floats] | None = None  # the same, with the channels' shares

    def __post_init__(self) -> None:
        view = self.view
        self.within_table = within_table(view)
        self.views = [view, *(replace(view, averaged=n + 1) for n in range(1, _MOST_AVERAGED))]
        self.scale = self.detector.scale
        self.into_frame = invert(self.frame.pose)
        self.period = 1 / self.detector.update_rate
        self.slices = math.ceil(self.period / LONGEST_SLICE - 1e-9)
        self.length = self.period / self.slices
        self.radius = math.hypot(*self.detector.pose[:3, 3])
        self.radius += _SWEEP_RADIUS if view.sensitivity else 0.0

    def view_over(self, way: float) -> View:
        """Return the view for the nodes of a slice in which the detector goes `way` m."""
        places = self.slices * math.ceil(way / SPACING - 1e-3)
        return self.views[min(max(places, 1), _MOST_AVERAGED) - 1]

    def due(self, time: float) -> range:
        """Return the slices that have ended by `time`, and are not yet counted."""
        first = self.window * self.slices + len(self.counted)
        return range(first, math.floor((time + ROUNDING) / self.length))


class Sampler:
    """Turns a scene's motion into readings. Call `advance` after each change of poses.

    A detector's windows end at multiples of its period. The first starts at the first such
    multiple from when the detector is seen.

    Args:
        transport: How scatter is transported, in place of build-up.
        in_batches: Count only when a window ends, which is quicker but less even. The scene's
            models must then stay the same.
        only_at_rest: Build-up stands in for transport while a detector moves, and is flagged.

    Attributes:
        spectra_for: The detectors whose spectra are wanted. Each starts with its next whole window.
    """

    def __init__(
        self,
        scene: World,
        seed: int = 0,
        noise: bool = True,
        world_frame: str = "world",
        transport: MonteCarlo | None = None,
        in_batches: bool = False,
        only_at_rest: bool = False,
    ) -> None:
        self._only_at_rest = only_at_rest and transport is not None
        self._in_batches, self._counted = in_batches, 0.0
        self.spectra_for: Container[Detector] = ()
        self._world_frame = world_frame
        self._scene = scene
        self._seed = seed
        self._noise = noise
        self._transport = transport
        self._counters: dict[Detector, _Counter] = {}
        self._streams: dict[str, np.random.Generator] = {}  # a detector that comes back goes on
        self._version = -1
        self._has_volumes = False
        self._time = math.inf
        self._motion = Motion(scene, 0.0)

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
            self._scene.placed_field().rates(
                poses, [each.view.with_transport(self._transport) for each in detectors]
            )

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
            self._time = self._counted = time
        if self._version != self._scene.version:
            self._enrol(time)
        counters = self._counters.values()
        if has_jumped := self._motion.record(time, LONGEST_SLICE + self._time - self._counted):
            self._count(self._time)
            for counter in counters:
                counter.last = None
        ends = (
            counter.due(time).stop >= (counter.window + 1) * counter.slices for counter in counters
        )
        if has_jumped or not self._in_batches or any(ends):
            self._count(time)
        samples = []
        for counter in self._counters.values():
            touched = flags if time > self._time else Flag.NONE
            while len(counter.counted) >= counter.slices:
                doubts = counter.flags | touched if touched else counter.flags  # `|` is slow
                samples.append(self._close(counter, doubts))
            if touched and time > counter.window * counter.period + ROUNDING:
                counter.flags |= touched
        self._time = time
        return sorted(samples, key=lambda sample: sample.reading.time)

    def _enrol(self, time: float) -> None:
        self._version, self._motion = self._scene.version, Motion(self._scene, time)
        extents = [source.extent for source in self._scene.sources if isinstance(source, Source)]
        self._has_volumes = any(extent and extent.shape for extent in extents)
        for counter in self._counters.values():
            counter.last = None
        self._counters = {
            detector: self._counters.get(detector)
            or _Counter(
                detector,
                detector.view.with_transport(self._transport),
                Display(detector.meter, self._stream(detector)),
                self._scene.bodies.index(detector.body),
                frame := self._frame(detector),
                self._scene.bodies.index(frame.body),
                math.ceil((time - ROUNDING) * detector.update_rate),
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
        self._counted = time
        due = [(counter, k) for counter in self._counters.values() for k in counter.due(time)]
        if not due:
            return
        counters = [counter for counter, _ in due]
        starts, ends, radii = np.array(
            [(k * c.length, (k + 1) * c.length, c.radius) for c, k in due]
        ).T
        bodies = np.array([counter.body for counter in counters])
        mounts = np.array([counter.detector.pose for counter in counters])
        speeds = self._motion.top_speeds(bodies, radii, starts, ends)
        views = [counter.view for counter in counters]
        if self._has_volumes and speeds.any():
            instants = np.append(starts + 2 * ROUNDING, ends)
            both = self._motion.poses(np.tile(bodies, 2), instants).reshape(2, -1, 4, 4) @ mounts
            ways = np.linalg.norm((both[1] - both[0])[:, :3, 3], axis=1) * (speeds <= FASTEST)
            views = [c.view_over(way) for c, way in zip(counters, ways.tolist(), strict=True)]
        doubts = (speeds > FASTEST) * int(Flag.OUT_OF_DATA)
        if self._only_at_rest:
            views = [v.with_transport(None) if s else v for v, s in zip(views, speeds, strict=True)]
            doubts |= (speeds > 0) * int(Flag.SCATTER_PENDING)

        def trace(slices: Indices, times: Floats) -> tuple[Floats, NDArray[np.int64]]:
            poses = self._motion.poses(bodies[slices], times) @ mounts[slices]
            rates, flags = np.empty(len(times)), np.empty(len(times), np.int64)
            for placed, rows in self._motion.fields(times):
                own = slices[rows].tolist()
                asked = [counters[each] for each in own], [views[each] for each in own]
                rates[rows], flags[rows] = self._trace(placed, *asked, poses[rows])
            return rates, flags

        nodes = _first_nodes(counters, *self._motion.node_times(starts, ends, speeds), trace)
        if speeds.any():
            nodes = refined(nodes, speeds, trace)
        self._add_slices(counters, nodes, doubts)
        self._add_middles([c for c, k in due if k % c.slices == (c.slices - 1) // 2])

    def _trace(
        self, field: Field, counters: list[_Counter], views: list[View], poses: Floats
    ) -> tuple[Floats, NDArray[np.int64]]:
        """Return each counter's rate at its pose. Where nothing has moved, the last rate holds."""
        state = self._version, field.state
        last = [
            c.traced if c.traced and c.traced[0] == (state, view) else None
            for c, view in zip(counters, views, strict=True)
        ]
        rates = np.array([known[2] if known else 0.0 for known in last])
        stale = np.array([known is None for known in last])
        if not stale.all():
            then = np.array([known[1] if known else poses[i] for i, known in enumerate(last)])
            stale |= np.abs(poses - then).reshape(-1, 16).max(axis=1) > STILL
        rows = np.flatnonzero(stale)
        doubts = np.array([known[3] if known else 0 for known in last])
        rates[rows], doubts[rows] = field.rates(poses[rows], [views[row] for row in rows.tolist()])
        if tabled := [row for row in rows.tolist() if counters[row].within_table]:
            own = [views[row] for row in tabled]
            doubts[tabled] |= (
                beyond_table(field, poses[tabled], own, rates[tabled]) * Flag.OUT_OF_DATA
            )
        for row in {id(counters[row]): row for row in rows.tolist()}.values():
            counters[row].traced = (state, views[row]), poses[row], rates[row], doubts[row]
        return rates, doubts

    def _add_slices(self, counters: list[_Counter], nodes: Nodes, added: NDArray[np.int64]) -> None:
        edges = np.searchsorted(nodes.slices, np.arange(len(counters) + 1))
        flags = np.bitwise_or.reduceat(nodes.flags, edges[:-1]) | added
        rates, shares, doubts = nodes.rates.tolist(), nodes.shares().tolist(), nodes.flags.tolist()
        rows = zip(counters, edges[:-1].tolist(), edges[1:].tolist(), flags.tolist(), strict=True)
        for counter, first, end, flag in rows:
            counter.last = rates[end - 1], doubts[end - 1]
            own = rates[first:end], shares[first:end]
            if own[0] == [rates[first]] * (end - first):
                own = [rates[first]], [1.0]
            spectrum = None
            if counter.detector.channels and counter.detector in self.spectra_for:
                spectrum = self._slice_spectrum(counter, nodes.times[end - len(own[0]) : end], *own)
            counter.counted.append(_Slice(*own, flag, spectrum))

    def _add_middles(self, counters: list[_Counter]) -> None:
        """Note where each counter was in the middle of its next window."""
        if not counters:
            return
        windows = {id(c): itertools.count(c.window + len(c.middles)) for c in counters}
        times = np.array([(next(windows[id(c)]) + 0.5) * c.period for c in counters])
        poses = self._motion.poses(np.array([c.body for c in counters]), times)
        mounts = np.array([counter.detector.pose for counter in counters])
        poses = poses @ mounts
        if apart := [row for row, c in enumerate(counters) if c.frame_body != c.body]:
            bodies = np.array([counters[row].frame_body for row in apart])
            for row, frame in zip(apart, self._motion.poses(bodies, times[apart]), strict=True):
                mounts[row] = invert(frame) @ poses[row]
        for counter, pose, mount in zip(counters, poses, mounts, strict=True):
            counter.middles.append((pose, counter.into_frame @ mount))

    def _slice_spectrum(
        self, counter: _Counter, times: Floats, rates: list[float], shares: list[float]
    ) -> Floats:
        """Return each channel's cps. The shape is that at the node with the median count's rate."""
        detector, meter = counter.detector, counter.detector.meter
        true = np.array(rates) + meter.background * (meter.calibration or 1.0)
        order = np.argsort(true)
        sums = np.cumsum((meter.dead_time.observed(true) * shares)[order])
        node = order[np.searchsorted(sums, sums[-1] / 2)]
        time = times[[node]] + (2 * ROUNDING if node < len(times) - 1 else 0.0)
        pose = self._motion.poses(np.array([counter.body]), time)[0] @ detector.pose
        field, _ = next(self._motion.fields(time))
        state, known = (self._version, field.state), counter.spectrum
        if not known or known[0] != state or np.abs(known[1] - pose).max() > STILL:
            channels = channel_rates(
                field, self._scene.sources, detector, counter.view, pose, rates[node]
            )
            known = counter.spectrum = state, pose, channels / (channels.sum() or 1.0)
        return known[2] * sums[-1]

    def _close_spectrum(
        self, detector: Detector, slices: list[_Slice], counts: float
    ) -> Spectrum | None:
        known = [each.spectrum for each in slices if each.spectrum is not None]
        if len(known) < len(slices):
            return None
        # A stream of its own, so that listening to the spectrum leaves the counts alone.
        random = self._stream(detector, " spectrum")
        return share_out(detector, np.sum(known, axis=0), counts, random)

    def _close(self, counter: _Counter, flags: Flag) -> Sample:
        detector, meter, period = counter.detector, counter.detector.meter, counter.period
        slices, (middle, mount) = counter.counted[: counter.slices], counter.middles.pop(0)
        del counter.counted[: counter.slices]
        values = [rate * counter.scale for each in slices for rate in each.rates]
        shares = [share / counter.slices for each in slices for share in each.shares]
        for each in slices:
            if each.flags:
                flags |= each.flags
        counter.window += 1
        counter.flags = Flag.NONE
        end = counter.window / detector.update_rate
        true = weighted_mean(values, shares) + meter.background
        value, counts, is_saturated = counter.display.show(values, shares, period)
        shown = value, meter.unit, counts, counter.frame.name, *_aim(mount)
        ideal = true, meter.unit, true * period * (meter.calibration or 0.0), self._world_frame
        return Sample(
            detector,
            Reading(end, period, *shown, flags | Flag.SATURATED if is_saturated else flags),
            Reading(end, period, *ideal, *_aim(middle), flags),
            self._close_spectrum(detector, slices, counts) if detector.channels else None,
        )


def _first_nodes(counters: list[_Counter], slices: Indices, times: Floats, trace: Trace) -> Nodes:
    """Trace the nodes of each counter's slice. A slice starts as the one before it ended."""
    rates, flags = np.empty(len(times)), np.empty(len(times), np.int64)
    is_new, instants, joints = np.ones(len(times), bool), times.copy(), []
    for number, row in enumerate(np.searchsorted(slices, np.arange(len(counters))).tolist()):
        counter = counters[number]
        if number and counters[number - 1] is counter:
            is_new[row] = False
            joints.append(row)
        elif counter.last:
            is_new[row], (rates[row], flags[row]) = False, counter.last
        else:
            instants[row] += 2 * ROUNDING  # After a teleport at this very instant.
    rates[is_new], flags[is_new] = trace(slices[is_new], instants[is_new])
    if joints:
        before = np.array(joints) - 1
        rates[joints], flags[joints] = rates[before], flags[before]
    return Nodes(slices, times, rates, flags)


def _aim(pose: Floats) -> tuple[Vector, Vector]:
    (ax, _, _, x), (ay, _, _, y), (az, _, _, z), _ = pose.tolist()
    return (x, y, z), (ax, ay, az)
