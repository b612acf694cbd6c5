"""`gzrad trial track`."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import click

from radiation_core.cli import PATH, config_option, emit, warn
from radiation_core.errors import InputError, Place
from radiation_core.files import check_folder
from radiation_missions.commands.options import choice, trial_options

_POSES = ("track", "wanted")


@click.command()
@trial_options(
    ("t-pi", "lq-pi", "lq-lq"),
    click.option("--world", metavar="W", help="A file, or a shipped world such as outdoor."),
    config_option,
    click.option("--start", type=float, nargs=2, metavar="X Y", help="In m."),
    choice("--path", ["mixed", "curves", "corners", "lanes"], "mixed takes each in turn."),
    click.option("--waypoints", type=PATH, metavar="CSV", help="x,y or latitude,longitude."),
    click.option("--speed", default=0.5, show_default=True, help="In m/s."),
    choice("--feedforward", ["on", "off"], "off leaves friction to the feedback."),
)
def track(
    seeds: int,
    first_seed: int,
    methods: list[str],
    workers: int | None,
    scheduler: str | None,
    output: Path,
    as_json: bool,
    **settings: Any,
) -> None:
    """Follow waypoints with a skid-steer, and compare the controllers of Cihlář's thesis.

    Example: gzrad trial track --seeds 3 --sim gazebo
    """
    check_folder(output)
    # These take a second or two to load, which `gzrad --help` should not have to wait for.
    from radiation_missions.kinematic import KinematicSimulator
    from radiation_missions.robot import Command
    from radiation_missions.trials import batch
    from radiation_missions.trials.store import Store
    from radiation_missions.trials.track import report
    from radiation_missions.trials.track.running import run_job
    from radiation_missions.trials.track.staging import staged
    from radiation_missions.trials.track.trial import Outcome
    from radiation_missions.trials.trial import Job

    trial = _trial(**settings)
    with staged(trial, first_seed) as (scenario, _):  # Refuse it before any worker starts.
        KinematicSimulator(scenario, first_seed).step(Command())
    jobs = [Job(seed, name) for seed in range(first_seed, first_seed + seeds) for name in methods]
    store = Store(output, trial, Outcome)
    outcomes = batch.run_batch(functools.partial(run_job, trial), jobs, store, workers, scheduler)

    summary = report.summarise(outcomes)
    page, picture = output.resolve() / "report.html", output.resolve() / "trial.png"
    report.write_report(trial, outcomes, summary, page, picture)
    for failure in report.failures(outcomes):
        warn(failure)
    result = {
        "sim": trial.sim,
        "dose_unit": "counts",
        "runs": [{k: v for k, v in vars(run).items() if k not in _POSES} for run in outcomes],
        "summary": summary,
        "report": str(page),
        "picture": str(picture),
    }
    emit(as_json, result, f"{report.results(summary).text()}\n\nReport: {page}")


def _trial(
    world: str | None,
    config: Path | None,
    waypoints: Path | None,
    speed: float,
    feedforward: str,
    **settings: Any,
) -> Any:
    from radiation_missions.tracking.trajectory import Limits, Trajectory
    from radiation_missions.tracking.waypoints import read_waypoints
    from radiation_missions.trials.track.staging import world_origin
    from radiation_missions.trials.track.trial import Trial

    if not all(abs(part) < 1e5 for part in settings["start"] or ()):
        raise InputError(Place("--start"), "it needs two numbers, within 100 km of the origin")
    if not 0.05 <= speed <= 3:
        raise InputError(Place("--speed"), f"{speed:g} is not from 0.05 to 3 m/s")
    is_file = world is not None and not world.isidentifier()
    trial = Trial(
        world=Path(world).absolute() if world and is_file else world,  # for the workers
        config=config and config.absolute(),
        limits=Limits(speed),
        feedforward=feedforward == "on",
        **settings,
    )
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
