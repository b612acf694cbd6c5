"""Readings and poses in, an estimate and a cost mask out. The node is a shell over this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radiation_core.errors import InputError, Place
from radiation_core.grid import WALL, Grid, check_occupancy
from radiation_core.pose_history import MissingPoseError
from radiation_core.reading import ROUGH, Flag, Reading
from radiation_core.readings import Measurement, Readings, fault_of
from radiation_core.transforms import Floats
from radiation_layer.costmap.cost_cache import CostCache
from radiation_layer.costmap.lethal import Trail
from radiation_layer.costmap.overlays import Overlays
from radiation_layer.estimator import Cells, Estimator, Fitted, Incremental, WallAware
from radiation_layer.prediction.estimate_cache import (
    EstimateCache,
    MakeEstimator,
    grid_around,
    named_estimator,
)
from radiation_layer.settings import LayerSettings
from radiation_layer.survey.correction import GraphTimes, Track, corrected
from radiation_layer.survey.gaps import Gaps
from radiation_layer.survey.placement import Placement

_ACTIVE = 10.0  # s after its last reading, a detector no longer holds the ceiling up


class Layer:
    """The radiation layer of West et al. (2022), Front. Robot. AI 9:862067.

    Args:
        settings: How readings become costs.
        warn: Called with a sentence for each reading that is lost or in doubt.
        estimator: Makes an empty estimator for a grid. By default, the one the settings name.

    Attributes:
        survey: Every reading that was placed. The grids are redrawn from it. It only grows or
            moves, and `replace_survey` puts another table in its place.
        corrections: How often its readings have moved with a corrected path.
        problems: How often each kind of problem arose, such as `refused` or `unplaced`.
        revision: A number that rises whenever the mask may have changed.
        stamp: The time of the reading that was placed last, in s.
    """

    def __init__(
        self,
        settings: LayerSettings,
        warn: Callable[[str], None],
        estimator: MakeEstimator = named_estimator,
    ) -> None:
        self.survey = Readings()
        self.problems: Counter[str] = Counter()
        self.revision = self.corrections = 0
        self.stamp = 0.0
        self._warn = warn
        self._make_estimator = estimator
        self._cache: EstimateCache | None = None
        self._next: EstimateCache | None = None  # is being drawn, to take its place
        self._graph = GraphTimes()
        self._gaps: defaultdict[str, Gaps] = defaultdict(Gaps)
        self._costs: CostCache | None = None
        self._overlays = Overlays()
        self._previous: dict[str, Measurement] = {}
        self._placement = Placement(settings.frame, settings.thresholds().unit, self.count_problem)
        self._adopt(settings)

    @property
    def estimate(self) -> Estimator | None:
        """The rates on the map's grid, or on one around the readings. None before either."""
        return self._cache.estimate if self._cache else None

    @property
    def waiting(self) -> int:
        """The number of readings whose pose has not arrived."""
        return self._placement.waiting

    @property
    def doubts(self) -> list[str]:
        """A sentence for each reason not to trust the estimate, as of the last fit."""
        names = self._cache.unused_responses if self._cache else []
        own = [f"responses names {name!r}, and no reading has come from it" for name in names]
        return own + (self.estimate.doubts if isinstance(self.estimate, Fitted) else [])

    @property
    def lost_robots(self) -> list[str]:
        """The robots with no pose yet. They could be walled in, so till then nothing is lethal."""
        return self._overlays.lost_robots

    def configure(self, settings: LayerSettings) -> None:
        """Change the settings, and redraw the grids from the survey.

        Raises:
            InputError: The survey is in another frame or unit. Nothing has changed.
        """
        if self.survey or self.waiting:
            advice = "Clear it first, or restart the node."
            if settings.frame != self.settings.frame:
                cause = f"the survey is in {self.settings.frame!r}. {advice}"
                raise InputError(Place("parameter frame"), cause)
            if settings.thresholds().unit != self.thresholds.unit:
                cause = f"the survey holds another kind of rate. {advice}"
                raise InputError(Place("parameter upper_threshold"), cause)
        if settings.frame != self.settings.frame:
            self._overlays = Overlays()
        self._adopt(settings)
        self._redraw(self._fitting_grid())

    def replace_survey(self, measurements: Iterable[Measurement] = ()) -> None:
        """Put other measurements in the survey's place, or none, and redraw the grids."""
        survey = Readings(self.survey.unit, self.survey.frame)
        for number, measurement in enumerate(measurements, start=1):
            if fault := fault_of(measurement.reading, self.thresholds.unit):
                raise InputError(Place(f"measurement {number}"), fault)
            survey.append(measurement)
        self.survey, self._previous = survey, {}
        self._placement.discard_waiting()
        self._redraw(self._fitting_grid())

    def set_map(self, grid: Grid, occupancy: NDArray[np.int8]) -> None:
        """Take the map's grid for our own, and note which of its cells are unknown or walls."""
        had_map = self._overlays.unknown is not None
        self._overlays.unknown, self._overlays.walls = occupancy < 0, occupancy >= WALL
        self.revision += 1
        if self.estimate is not None and self.estimate.grid == grid:
            self._pass_walls()
        elif had_map:
            self._regrid(grid)
        else:
            self._redraw(grid)

    def set_route(self, start: tuple[float, float], goal: tuple[float, float]) -> None:
        """Tell where the robot is and where it is going, in m, which only the `lane` needs."""
        self.revision += self._overlays.lane.set_route(start, goal) and self.settings.lane

    def set_other_mask(self, name: str, grid: Grid, mask: NDArray[np.int8]) -> None:
        """Merge a mask in our frame, on any grid, in place of the last one of that name."""
        try:
            self._overlays.others[name] = grid, check_occupancy(grid, mask)
        except ValueError as error:
            raise InputError(None, str(error)) from None
        self.revision += 1

    def keep_other_masks(self, names: Iterable[str]) -> None:
        """Stop merging all masks but these."""
        others = self._overlays.others
        self._overlays.others = {name: others[name] for name in names if name in others}
        self.revision += 1

    def add_pose(
        self, parent: str, child: str, time: float | None, pose: NDArray[np.float64]
    ) -> None:
        """Record a pose, as `PoseHistory.add` does, and place the readings that waited for it."""
        self._placement.add_pose(parent, child, time, pose)
        if time is not None:
            self._follow_robots(child, time)
        self._take_placed()

    def add_reading(self, reading: Reading, detector: str = "") -> None:
        """Take in a reading, now or as soon as the pose at the middle of its window is known.

        Detectors that share a frame need a name each, since each one's readings are followed.
        """
        name = detector or reading.frame
        if missed := self._gaps[name].missed_before(reading.time):
            cause = f"{missed} never came from {name!r} before the one at {reading.time:.3f} s"
            self.count_problem("missed", cause, missed)
        self._placement.add_reading(reading, name)
        self._take_placed()

    def correct_path(self, times: ArrayLike, places: ArrayLike, gradually: bool = False) -> None:
        """Move the readings to fit where the robot truly was (n, 2), in m, at some times.

        Args:
            gradually: Keep the present estimate until calls of `catch_up` have drawn the new one.

        Raises:
            InputError: The path cannot be this robot's. Nothing has changed.
        """
        times, places = np.asarray(times, np.float64), np.reshape(places, (-1, 2))
        self._correct(Track.of(self.survey, self._robot()), times, places, gradually)

    def _correct(self, track: Track, times: Floats, places: Floats, gradually: bool) -> None:
        if not (columns := corrected(self.survey, track, times, places)):
            return
        self.survey.update(**columns)
        self.corrections, self._previous = self.corrections + 1, {}
        self._redraw(self._fitting_grid(), gradually)

    def correct_graph(
        self, nodes: Mapping[int, tuple[float, float]], gradually: bool = False
    ) -> None:
        """Do so for a pose graph's nodes, which have no times, but numbers that rise with time."""
        poses, frame, robot = self._placement.poses, self.settings.frame, self._robot()
        if frames := poses.odometry_of(robot, frame):
            latest = np.eye(4) if frames[0] == frame else poses.latest(frames[0])
            track = Track.of(self.survey, robot)
            self._correct(track, *self._graph.path(nodes, track, latest), gradually)

    def catch_up(self, most: int | None = None) -> bool:
        """Draw some more of a corrected survey, or all. Return whether any is left."""
        if (cache := self._next) is None:
            return False
        for measurement in self.survey[cache.size : None if most is None else cache.size + most]:
            cache.add(measurement)
        if cache.size == len(self.survey):
            self._cache, self._next = cache, None
            self._pass_walls()
            self.revision += 1
        return self._next is not None

    def count_problem(self, kind: str, cause: str, number: int = 1) -> None:
        """Count a reading under `problems`, and warn of it."""
        self.problems[kind] += number
        self._warn(f"reading {kind}: {cause}")

    def mask(self) -> NDArray[np.int8]:
        """Return the costs on the estimate's grid: 1 to 99, 100 if lethal, or -1 for none."""
        while fit := self.begin_fit():
            fit()
        return self.latest_mask() if self.estimate else np.empty((0, 0), np.int8)

    def begin_fit(self) -> Callable[[], None] | None:
        """Return the estimator's fit if one is due, for the caller to run on any thread.

        Until it ends, the layer takes any input, but must not be asked for a mask or for rates.
        """
        return estimate.begin_fit() if isinstance(estimate := self.estimate, Fitted) else None

    def latest_cells(self) -> Cells:
        """Return the estimate as of the last fit. There must be an `estimate`."""
        estimate = self.estimate
        assert estimate is not None
        return estimate.latest_cells() if isinstance(estimate, Fitted) else estimate.cells()

    def latest_costs(self) -> CostCache:
        """Return the estimate's own costs as of the last fit. There must be an `estimate`."""
        estimate, costs = self.estimate, self._costs
        assert estimate is not None
        if costs is None or costs.estimate is not estimate or costs.grid != estimate.grid:
            costs = self._costs = CostCache(estimate, self.settings)
        active = [m for m in self._previous.values() if m.reading.time > self.stamp - _ACTIVE]
        costs.update(np.reshape([(m.x, m.y) for m in active], (-1, 2)))
        return costs

    def latest_mask(self) -> NDArray[np.int8]:
        """Return the `mask` as of the last fit. There must be an `estimate`."""
        return self._overlays.mask(self.latest_costs(), self.settings)

    def _robot(self) -> str:
        """Name the robot whose path SLAM corrects: the first of `robot_frames`, or the latest."""
        poses, settings = self._placement.poses, self.settings
        known = filter(
            None, (poses.odometry_of(name, settings.frame) for name in settings.robot_frames)
        )
        return next(known, ("", self.survey.robots[-1] if self.survey else ""))[1]

    def _adopt(self, settings: LayerSettings) -> None:
        self.settings, self.thresholds = settings, settings.thresholds()
        self.survey.frame = self._placement.frame = settings.frame
        self.survey.unit = self._placement.unit = self.thresholds.unit
        polygon = settings.polygon()
        self._reach = polygon.reach if polygon else settings.radius
        self._clearance = polygon.clearance if polygon else settings.radius
        robots = settings.robot_frames if settings.lethal else ()
        trails = self._overlays.trails
        self._overlays.trails = {frame: trails.get(frame, Trail()) for frame in robots}

    def _follow_robots(self, moved: str, time: float) -> None:
        poses = self._placement.poses
        for frame, trail in self._overlays.trails.items():
            if poses.moves_with(frame) not in (moved, None):
                continue
            try:
                pose = poses.pose(frame, self.settings.frame, time, hold=True)
            except MissingPoseError:
                continue
            self.revision += trail.add(time, float(pose[0, 3]), float(pose[1, 3]))

    def _take_placed(self) -> None:
        for measurement in self._placement.ready():
            if self._overlays.unknown is None:
                grid = self.estimate.grid if self.estimate else None
                grown = grid_around(measurement, self._reach, self.settings.resolution, grid)
                if grown is not None and grown is not grid:
                    self._regrid(grown)
            self.survey.append(measurement)
            self.stamp = measurement.reading.time
            self.revision += 1
            reached, is_blind = self._cache.add(measurement) if self._cache else (False, False)
            self._report(measurement, reached, is_blind)

    def _report(self, measurement: Measurement, reached: bool, is_blind: bool) -> None:
        reading, detector = measurement.reading, measurement.detector
        previous = self._previous.get(detector, measurement)
        self._previous[detector] = measurement
        period, step = reading.time - previous.reading.time, measurement.distance_to(previous)
        if period > 0 and step > self._clearance:
            cause = f"{step / period:.2f} m/s for {period:.2f} s is over the {self._clearance:g} m"
            self.count_problem("sparse", f"{cause} that it reaches. Slow down, or widen that.")
        if not reached:
            place = f"({measurement.x:.2f}, {measurement.y:.2f})"
            self.count_problem("off the map", f"no cell is within the radius of {place}")
        if flags := reading.flags & ~ROUGH:
            self.count_problem("flagged", Flag(flags).names())
        if is_blind:
            cause = f"{detector!r} fell faster than the field can, and is taken as saturated"
            self.count_problem("in doubt", cause)

    def _fitting_grid(self) -> Grid | None:
        grid = None
        if self._overlays.unknown is None:
            for measurement in self.survey:
                grid = grid_around(measurement, self._reach, self.settings.resolution, grid)
        # An empty survey keeps its grid, so that an empty mask can replace the one that Nav2 has.
        return grid or (self.estimate.grid if self.estimate else None)

    def _pass_walls(self) -> None:
        walls, estimate = self._overlays.walls, self.estimate
        if walls is not None and isinstance(estimate, WallAware):
            estimate.set_walls(walls)

    def _regrid(self, grid: Grid) -> None:
        estimates = [cache.estimate for cache in (self._cache, self._next) if cache]
        if estimates and all(isinstance(e, Incremental) and e.regrid(grid) for e in estimates):
            self._pass_walls()
            self.revision += 1
        else:
            self._redraw(grid)

    def _redraw(self, grid: Grid | None, gradually: bool = False) -> None:
        if grid is not None:
            self._next = EstimateCache(self._make_estimator(grid, self.settings), self.settings)
            self.catch_up(0 if gradually else None)
