"""From a trial and a seed to a scenario, with the world and the robot as files."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_core.resources import share_path
from radiation_layer import Measurement
from radiation_missions.robot.records import Pose2D
from radiation_missions.simulation import robots, rooms
from radiation_missions.simulation.backends import check_simulator
from radiation_missions.simulation.own_robot import unheard, with_robot
from radiation_missions.simulation.scenario import Lidar, Scenario
from radiation_missions.simulation.worlds import demo_scenario
from radiation_missions.trials.avoid.trial import AvoidTrial
from radiation_missions.trials.bounds import check_places, errand_of, grid_around

_MOUNTS = {"offset": "0.2 0.1 0.3", "centred": "0 0 0.3"}
_RESOLUTION = 0.05  # m
_SURVEY_STRIDE = 8  # cells: 0.4 m, which the robot covers between readings
_SECONDS_PER_CELL = {"avoid": 0.002, "explore": 0.008}  # 5 and 21 minutes in a 20 m square


@contextlib.contextmanager
def staged(trial: AvoidTrial, seed: int) -> Iterator[Scenario]:
    """Return the scenario of a seed, whose files last as long as the context."""
    explores = trial.mission == "explore"
    with contextlib.ExitStack() as files:
        folder = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="gzrad-trial-")))
        if isinstance(trial.world, str):
            site = files.enter_context(demo_scenario(trial.world))
        else:
            site = _site(trial, trial.world, seed, folder)
        if explores and site.is_uneven:
            cause = "its lidar would take slopes for walls, so the explorer needs a level floor"
            raise InputError(Place("--world"), cause)
        scenario = dataclasses.replace(
            site,
            config=trial.config,
            transport=trial.transport,
            drift=trial.drift,
            robot=_write_robot(trial, site, folder),
            start=Pose2D(*trial.start) if trial.start else site.start,
            goal=None if explores else trial.goal or site.goal,
            time_limit=max(
                site.time_limit, _SECONDS_PER_CELL[trial.mission] * np.prod(site.grid.shape)
            ),
            lidar=Lidar() if explores else None,
        )
        unit = trial.layer("paper").thresholds().unit
        if trial.robot:
            scenario = with_robot(scenario, trial.robot, unit, trial.sim, folder)
        check_places(scenario)
        if trial.field == "known":
            scenario = dataclasses.replace(scenario, survey=_survey(scenario, unit, seed))
        yield scenario


def check(trial: AvoidTrial, seed: int) -> list[str]:
    """Refuse a trial that cannot run, before any worker starts. Return its world's warnings."""
    try:
        trial.layer("ours")
    except InputError as error:
        name = str(error.place).removeprefix("parameter ").removesuffix("_threshold")
        cause = error.cause.replace("lower_threshold", "--lower")
        raise InputError(Place(f"--{name}"), cause) from None
    if trial.nuclides and trial.world:
        raise InputError(Place("--nuclides"), "a world has its own sources. Leave out --world.")
    check_simulator(trial.sim, trial.drift)
    with staged(trial, seed) as scenario:
        try:
            scenario.true_field(stride=max(scenario.grid.shape) // 3)
        except InputError as error:
            advice = "The robot's detector reads in the unit of --lower and --upper: cps or µSv/h."
            raise InputError(error.place, f"{error.cause}\n{advice}") from None
        doubts = load_scene(scenario.world, trial.config).warnings if trial.world else []
        return doubts + unheard(scenario)


def _site(trial: AvoidTrial, world: Path | None, seed: int, folder: Path) -> Scenario:
    """Return the usual errand in a user's world, or else in a room that is written to `folder`."""
    start: tuple[float, ...]
    if world is None:
        room = dataclasses.replace(_room(trial, seed), has_nuclides=trial.nuclides)
        world, start, goal = folder / "world.sdf", room.start, room.goal
        world.write_text(room.sdf(), encoding="utf-8")
        edge = rooms.HALF_SIDE + rooms.THICKNESS * bool(room.walls)
        grid = Grid.covering((-edge, -edge), (edge, edge), _RESOLUTION)
    else:
        own_start, own_goal = errand_of(world)
        start = trial.start or own_start or (-6.0, 0.0)
        goal = trial.goal or own_goal or (6.0, 0.0)
        places = [start[:2]] if trial.mission == "explore" else [start[:2], goal]
        grid = grid_around(world, trial.config, places, _RESOLUTION)
    robot = share_path("worlds/robots/rover.urdf.xacro")
    return Scenario(
        world, robot, robots.ROVER_RADIUS, robots.ROVER_HEIGHT, Pose2D(*start), goal, grid
    )


def _room(trial: AvoidTrial, seed: int) -> rooms.Room:
    if trial.mission == "explore":
        return rooms.random_room(seed, [300.0] * 5)
    return rooms.random_room(seed) if trial.rooms else rooms.open_ground()


def _write_robot(trial: AvoidTrial, site: Scenario, folder: Path) -> Path:
    return robots.write_rover(
        folder,
        **robots.skids(site.is_uneven),
        detector_xyz=_MOUNTS[trial.mount],
        dose_rate=trial.layer("paper").thresholds().unit == "usv_h",
        dead_time=f"{trial.dead_time!r} s" if trial.dead_time else "",
        lidar=trial.mission == "explore",
        start_rendering="systems::Sensors" not in read_text(site.world),
    )


def _survey(scenario: Scenario, unit: str, seed: int) -> tuple[Measurement, ...]:
    """Return a second's count at every 0.4 m of the floor, as an earlier visit would leave."""
    places, rates = scenario.true_field(_SURVEY_STRIDE)
    free, places = ~np.isnan(rates), places.astype(np.float32)  # as a message holds them
    calibration = scenario.detectors[0].model.calibration or 1.0
    counts = np.random.default_rng([seed, _SURVEY_STRIDE]).poisson(rates[free] * calibration)
    return tuple(
        Measurement(x, y, z, Reading(0.0, 1.0, count / calibration, unit, count), detector="survey")
        for (x, y, z), count in zip(places[free].tolist(), counts.tolist(), strict=True)
    )
