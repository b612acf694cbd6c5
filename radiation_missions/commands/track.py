"""`gzrad trial track`."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import click

from radiation_core.cli import PATH, config_option, transport_option
from radiation_core.errors import InputError, Place
from radiation_missions.commands.options import (
    Batch,
    choice,
    place_option,
    trial_options,
    world_option,
)


@click.command()
@trial_options(
    ("t-pi", "lq-pi", "lq-lq"),
    world_option,
    config_option,
    transport_option,
    place_option("--start"),
    choice("--path", ["mixed", "curves", "corners", "lanes"], "mixed takes each in turn."),
    click.option("--waypoints", type=PATH, metavar="CSV", help="x,y or latitude,longitude."),
    click.option("--speed", default=0.5, show_default=True, help="In m/s."),
    choice("--feedforward", ["on", "off"], "off leaves friction to the feedback."),
)
def track(batch: Batch, **settings: Any) -> None:
    """Follow waypoints with a skid-steer, and compare the controllers of Cihlář's thesis.

    Example: gzrad trial track --seeds 3 --sim gazebo
    """
    # These take a second or two to load, which `gzrad --help` should not have to wait for.
    from radiation_missions.commands.trial_runner import run_trial
    from radiation_missions.robot.records import Command
    from radiation_missions.simulation.kinematic import KinematicSimulator
    from radiation_missions.trials.track import report
    from radiation_missions.trials.track.running import run_job
    from radiation_missions.trials.track.scenarios import staged
    from radiation_missions.trials.track.trial import TrackOutcome

    trial = _trial(**settings)
    with staged(trial, batch.first_seed) as (scenario, _):  # Refuse it before any worker starts.
        KinematicSimulator(scenario, batch.first_seed).step(Command())
    run_trial(batch, trial, run_job, TrackOutcome, report, bulky=("track", "wanted"))


def _trial(waypoints: Path | None, speed: float, feedforward: str, **settings: Any) -> Any:
    from radiation_missions.missions.tracking.trajectory import Limits, Trajectory
    from radiation_missions.missions.tracking.waypoints import read_waypoints
    from radiation_missions.trials.track.scenarios import world_origin
    from radiation_missions.trials.track.trial import TrackTrial

    if not 0.05 <= speed <= 3:
        raise InputError(Place("--speed"), f"{speed:g} is not from 0.05 to 3 m/s")
    trial = TrackTrial(limits=Limits(speed), feedforward=feedforward == "on", **settings)
    if waypoints is None:
        return trial
    if trial.path != "mixed":
        raise InputError(Place("--path"), "it draws its own waypoints. Leave out --waypoints.")
    points = read_waypoints(waypoints, functools.partial(world_origin, trial)).tolist()
    try:
        Trajectory([trial.start, *points] if trial.start else points, trial.limits)
    except InputError as error:
        raise InputError(Place(str(waypoints)), error.cause) from None
    return dataclasses.replace(trial, waypoints=points)
