"""A world, a robot and an errand, and the map that the robot is given."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation import Scene, load_scene
from gazebo_radiation.geometry.tracer import Tracer
from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.scene.floor_plan import floor_plan, obstacles
from radiation_core.errors import OutOfDataWarning
from radiation_core.grid import OCCUPIED, UNKNOWN, Grid
from radiation_core.transforms import Floats
from radiation_layer import Measurement
from radiation_missions.robot.briefing import CarriedDetector
from radiation_missions.robot.records import Pose2D, Scan
from radiation_missions.simulation.carried import ROBOT_NAME, carried, robots_detector

_SKY = 1e4  # m
_FLOOR = 0.02  # m. The robot rolls over what is lower.


@dataclass(frozen=True)
class _Periodic:
    period: float = 1.0

    def is_due(self, time: float) -> bool:
        return abs(math.remainder(time, self.period)) < 1e-6


@dataclass(frozen=True)
class Lidar(_Periodic):
    """A level lidar at the robot's centre that sees all round. In m and s.

    Attributes:
        is_traced: The robot's description has none, so on Gazebo too we trace its beams.
    """

    height: float = 0.25
    reach: float = 10.0
    beams: int = 720
    is_traced: bool = False


@dataclass(frozen=True)
class Camera(_Periodic):
    """A level colour and depth camera that looks ahead. In m, rad and s."""

    place: tuple[float, float, float] = (0.1, 0.0, 0.45)
    size: tuple[int, int] = (640, 480)
    angle: float = 1.3
    reach: float = 5.0


@dataclass(frozen=True)
class Scenario:
    """What every run of a mission starts from. Lengths are in m and times in s.

    Attributes:
        robot: A URDF, SDF or xacro file. Its dose is that at its first gamma detector.
        goal: None for a mission that knows by itself when it is done.
        grid: The cells of the map.
        config: A YAML file of sources and materials, for the world.
        step: The time between commands.
        time_limit: When a run is given up.
        lidar: That of a robot which is given no map. Its description must have the same.
        camera: Likewise.
        survey: Earlier readings, which the robot's layer starts with.
        plan: The map. By default it is traced from the world, whose floor must be at z = 0.
        is_uneven: Whether the robot drives on whatever lies under it, and not at z = 0.
        transport: Whether scatter is transported, in place of build-up.
        drift: The root mean square of the error of the place that the robot is told.
        yaw_drift: That of its heading, in rad.
        origin_height: How high the robot's origin is over the floor.
        lift: How far the robot's link `lift` can rise.
        counts_at_rest: The kinematic simulator transports scatter only to a detector that stands.
    """

    world: Path
    robot: Path
    robot_radius: float
    robot_height: float
    start: Pose2D
    goal: tuple[float, float] | None
    grid: Grid
    config: Path | None = None
    step: float = 0.2
    time_limit: float = 240.0
    lidar: Lidar | None = None
    camera: Camera | None = None
    survey: tuple[Measurement, ...] = ()
    plan: NDArray[np.int8] | None = None
    is_uneven: bool = False
    transport: bool = True
    drift: float = 0.0
    yaw_drift: float = 0.0
    origin_height: float = 0.0
    lift: float = 0.0
    counts_at_rest: bool = False

    @cached_property
    def occupancy(self) -> NDArray[np.int8]:
        """The map: 100 where the robot would hit something, and 0 elsewhere."""
        if self.plan is not None:
            return self.plan
        plan = floor_plan(load_scene(self.world, self.config), self.grid, _FLOOR, self.robot_height)
        return np.where(plan, OCCUPIED, 0).astype(np.int8)

    @property
    def given_map(self) -> NDArray[np.int8]:
        """What the robot knows of the map at the start."""
        return np.full(self.grid.shape, UNKNOWN, np.int8) if self.lidar else self.occupancy

    @cached_property
    def solids(self) -> Tracer:
        """All that the world holds but planes, for lidar beams and for finding the ground."""
        return obstacles(load_scene(self.world, self.config))

    @cached_property
    def detectors(self) -> tuple[CarriedDetector, ...]:
        """Those of the robot that a mission hears."""
        return carried(self.scene(), self._on_floor(self.start))

    @property
    def is_rendered(self) -> bool:
        """Whether Gazebo must render for the robot's sensors."""
        return self.lidar is not None and not self.lidar.is_traced

    def scan(self, time: float, pose: Pose2D) -> Scan | None:
        """Trace the lidar's beams, if a scan is due."""
        lidar = self.lidar
        if lidar is None or not lidar.is_due(time):
            return None
        bearings = np.linspace(-math.pi, math.pi, lidar.beams)
        beams = np.exp(1j * (bearings + pose.yaw)) * lidar.reach
        starts = np.tile([pose.x, pose.y, lidar.height], (lidar.beams, 1))
        ends = starts + np.column_stack([beams.real, beams.imag, np.zeros(lidar.beams)])
        found = self.solids.crossings(starts, ends, threads=1)
        ranges, is_hit = np.full(lidar.beams, np.inf), np.diff(found.offsets) > 0
        ranges[is_hit] = found.enter[found.offsets[:-1][is_hit]]
        return Scan(bearings, ranges, lidar.reach)

    def ground(self, places: Floats) -> Floats:
        """Return the height of the floor at places (n, 2)."""
        heights = np.zeros(len(places))
        if self.is_uneven:
            above, below = (np.column_stack([places, heights + z]) for z in (_SKY, -_SKY))
            found = self.solids.crossings(above, below)
            is_hit = np.diff(found.offsets) > 0
            heights[is_hit] = _SKY - found.enter[found.offsets[:-1][is_hit]]
        return heights

    def placed(self, pose: Pose2D) -> Floats:
        """Return the 4 × 4 pose of a robot that stands level on the floor."""
        matrix = self._on_floor(pose)
        matrix[2, 3] += self.origin_height
        return matrix

    def _on_floor(self, pose: Pose2D) -> Floats:
        matrix = pose.matrix()
        matrix[2, 3] = self.ground(np.array([pose[:2]]))[0]
        return matrix

    def true_field(self, stride: int = 1) -> tuple[Floats, Floats]:
        """Return the cells' places at the detector's height, and its rate there. NaN in walls."""
        scene = self.scene()
        detector = robots_detector(scene)
        height = scene.pose_of(detector)[2, 3] - self._on_floor(self.start)[2, 3]
        centres = self.grid.centres()[::stride, ::stride]
        floor = self.ground(centres.reshape(-1, 2)).reshape(centres.shape[:2])
        places, free = np.dstack([centres, floor + height]), self.occupancy[::stride, ::stride] == 0
        rates = np.full(free.shape, np.nan)
        with warnings.catch_warnings():
            # Deep shadows are rough, but slight. The doses of a run have their own check.
            warnings.simplefilter("ignore", OutOfDataWarning)
            view, pose = scene.view(detector.name)
            rough = replace(LIVE, is_sketch=True) if self.transport else None
            rates[free] = scene.estimate(places[free], view.with_transport(rough), pose).values
        return places, rates

    def scene(self) -> Scene:
        """Return a new scene with the robot at the start."""
        scene = load_scene(self.world, self.config)
        scene.spawn(self.robot, name=ROBOT_NAME, pose=self.placed(self.start))
        return scene
