"""From a tracking trial and a seed to a scenario, and a trajectory that is clear of obstacles."""

import contextlib
import dataclasses
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.grid import Grid
from radiation_core.units import parse_number
from radiation_missions.missions.tracking.motors import PERIOD
from radiation_missions.missions.tracking.trajectory import Trajectory
from radiation_missions.missions.tracking.waypoints import Origin
from radiation_missions.robot.records import Pose2D
from radiation_missions.simulation import robots
from radiation_missions.simulation.rooms import open_ground
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import clearance
from radiation_missions.simulation.worlds import demo_scenario
from radiation_missions.trials.track.paths import PATHS
from radiation_missions.trials.track.trial import TrackTrial

_OPEN_START = (-6.0, 0.0)
_REACH = 20.0  # m from the start, within which every drawn path stays
_CELL, _MOST_CELLS = 0.1, 1000  # m, and along a side of the map
_ROOM = 0.1  # m that a path must leave between the robot and any obstacle
_DRAWS = 200


def kind_of_path(trial: TrackTrial, seed: int) -> str:
    if trial.waypoints is not None:
        return "waypoints"
    return list(PATHS)[seed % len(PATHS)] if trial.path == "mixed" else trial.path


@contextlib.contextmanager
def staged(trial: TrackTrial, seed: int) -> Iterator[tuple[Scenario, Trajectory]]:
    """Return the scenario of a seed, whose files last as long as the context, and its errand."""
    with _site(trial) as site:
        trajectory = _drawn(trial, site, seed) if trial.waypoints is None else _given(trial, site)
        x, y = trajectory.waypoints[-1].tolist()
        limit = trajectory.duration + 5
        yield dataclasses.replace(site, goal=(x, y), time_limit=limit), trajectory


def world_origin(trial: TrackTrial) -> Origin | None:
    """Return the place on the Earth that the trial's world gives itself, if any."""
    with _site(trial) as site:
        text, place = read_text(site.world), Place(str(trial.world))
    found = re.search(r"<spherical_coordinates>(.*?)</spherical_coordinates>", text, re.S)
    if found is None:
        return None
    given = dict(re.findall(r"<(\w+)>\s*([^<]*?)\s*</\1>", found[1]))
    names = ("latitude_deg", "longitude_deg", "elevation", "heading_deg")
    *origin, heading = (parse_number(given.get(name, "0"), place) for name in names)
    if heading:
        raise InputError(place, "its heading_deg is not 0. Give the waypoints as x and y.")
    return Origin(*origin)


@contextlib.contextmanager
def _site(trial: TrackTrial) -> Iterator[Scenario]:
    with contextlib.ExitStack() as files:
        folder = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="gzrad-trial-")))
        robot = robots.write_skid_steer(folder, torque_drive=True, imu=False)
        size = robots.SKID_STEER_RADIUS, robots.SKID_STEER_HEIGHT
        first = trial.waypoints[0] if trial.waypoints else None
        if isinstance(trial.world, str):
            shipped = files.enter_context(demo_scenario(trial.world))
            x, y = trial.start or first or shipped.start[:2]
            world, grid = shipped.world, shipped.grid
            plan, is_uneven = shipped.plan, shipped.is_uneven
        else:
            x, y = trial.start or first or ((0.0, 0.0) if trial.world else _OPEN_START)
            world, plan, is_uneven = trial.world or folder / "world.sdf", None, False
            if trial.world is None:
                world.write_text(open_ground().sdf(), encoding="utf-8")
            places = np.array([(x, y), *(trial.waypoints or [])])
            low, high = places.min(axis=0) - _REACH, places.max(axis=0) + _REACH
            grid = Grid.covering(low, high, max(_CELL, (high - low).max() / _MOST_CELLS))
        site = Scenario(world, robot, *size, Pose2D(x, y), None, grid, trial.config, PERIOD)
        site = dataclasses.replace(site, plan=plan, is_uneven=is_uneven, transport=trial.transport)
        yield dataclasses.replace(site, plan=site.occupancy)


def _is_clear(site: Scenario, trajectory: Trajectory) -> bool:
    points = trajectory.points[::5]
    return all(map(site.grid.contains, points)) and clearance(site, points) > _ROOM


def _given(trial: TrackTrial, site: Scenario) -> Trajectory:
    waypoints = [site.start[:2], *(trial.waypoints or [])]
    trajectory = Trajectory(np.array(waypoints), trial.limits, site.start.yaw)
    if not _is_clear(site, trajectory):
        cause = (
            "the spline through them meets an obstacle or leaves the map. Move them or add some."
        )
        raise InputError(Place("--waypoints"), cause)
    return trajectory


def _drawn(trial: TrackTrial, site: Scenario, seed: int) -> Trajectory:
    """Draw a path along +x. If it is blocked, draw others, in any direction."""
    rng, kind = np.random.default_rng(seed), kind_of_path(trial, seed)
    for draw in range(_DRAWS):
        direction = np.exp(1j * rng.uniform(-np.pi, np.pi)) if draw else 1
        points = complex(*site.start[:2]) + direction * PATHS[kind](rng)
        waypoints = np.column_stack([points.real, points.imag])
        trajectory = Trajectory(waypoints, trial.limits, site.start.yaw)
        if _is_clear(site, trajectory):
            return trajectory
    where = f"({site.start.x:g}, {site.start.y:g})"
    cause = f"there is no room for a path of {kind} from {where}. Move it, or give --waypoints."
    raise InputError(Place("--start"), cause)
