"""`gzrad trial`."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from radiation_core.cli import PATH, config_option, emit, warn
from radiation_core.errors import InputError, Place
from radiation_core.files import check_folder
from radiation_missions.commands import search
from radiation_missions.commands.options import choice, trial_options
from radiation_missions.commands.track import track

_METHODS = ("unaware", "paper", "ours", "oracle")
_RUN_KEYS = ("seed", "method", "success", "dose", "time", "length", "collided", "coverage")


def _options(lower: int, upper: int) -> Callable[[Any], Any]:
    """Return the options of both missions, with the paper's thresholds for this one."""
    rate: dict[str, Any] = {"metavar": "RATE", "show_default": True}
    return trial_options(
        _METHODS,
        click.option("--world", type=PATH, metavar="FILE", help="A world of your own."),
        config_option,
        click.option("--start", type=float, nargs=2, metavar="X Y", help="In m."),
        choice("--detector", ["offset", "centred"], "offset is 0.2 m ahead and 0.1 m left."),
        choice("--field", ["unknown", "known"], "known gives the layer an earlier survey."),
        click.option("--lower", default=f"{lower} cps", help="No cost up to here.", **rate),
        click.option("--upper", default=f"{upper} cps", help="The highest cost.", **rate),
        click.option("--neutral-cost", default=10.0, help="NavFn's is 50.", show_default=True),
        choice("--estimator", ["sources", "gaussian_process"], "That of the method ours."),
    )


@click.group("trial")
def command() -> None:
    """Run a mission over many seeds, and compare methods by their dose.

    Example: gzrad trial avoid --seeds 20
    """


command.add_command(search.command)
command.add_command(track)


@command.command()
@click.option("--rooms", is_flag=True, help="A random room for each seed, with 1 to 5 sources.")
@click.option("--goal", type=float, nargs=2, metavar="X Y", help="In m.")
@_options(10, 50)
def avoid(**options: Any) -> None:
    """Drive to a goal. By default, past one source on open ground, as West et al. (2022) do.

    Example: gzrad trial avoid --seeds 20 --detector centred --neutral-cost 50
    """
    if options["rooms"] and options["world"]:
        raise InputError(Place("--rooms"), "it makes its own worlds. Leave out --world.")
    _run("avoid", **options)


@command.command()
@_options(50, 250)
def explore(**options: Any) -> None:
    """Map an unknown place with a lidar. By default, a random room with five sources.

    Example: gzrad trial explore --seeds 5 --methods unaware,ours
    """
    _run("explore", **options)


def _run(
    mission: str,
    seeds: int,
    first_seed: int,
    methods: list[str],
    workers: int | None,
    scheduler: str | None,
    output: Path,
    as_json: bool,
    **settings: Any,
) -> None:
    check_folder(output)
    # These take a second or two to load, which `gzrad --help` should not have to wait for.
    from radiation_missions.trials import batch, report
    from radiation_missions.trials.running import run_job
    from radiation_missions.trials.staging import check
    from radiation_missions.trials.store import Store
    from radiation_missions.trials.summary import summarise
    from radiation_missions.trials.trial import Job, Outcome, Trial

    for name in ("start", "goal"):
        if not all(map(math.isfinite, settings.get(name) or ())):
            raise InputError(Place(f"--{name}"), "it needs two finite numbers")
    for name in ("world", "config"):
        settings[name] = settings[name] and settings[name].absolute()  # for the workers
    trial = Trial(mission, **settings)
    for doubt in check(trial, first_seed):
        warn(doubt)
    numbers = range(first_seed, first_seed + seeds)
    jobs = [Job(seed, method) for seed in numbers for method in methods]
    store = Store(output, trial, Outcome)
    outcomes = batch.run_batch(functools.partial(run_job, trial), jobs, store, workers, scheduler)

    summary = summarise(outcomes)
    page, picture = output.resolve() / "report.html", output.resolve() / "trial.png"
    report.write_report(trial, outcomes, summary, page, picture)
    for failure in report.failures(outcomes):
        warn(failure)
    result = {
        "sim": trial.sim,
        "dose_unit": report.dose_unit(trial),
        "runs": [{key: getattr(run, key) for key in _RUN_KEYS} for run in outcomes],
        "summary": summary,
        "report": str(page),
        "picture": str(picture),
    }
    emit(as_json, result, f"{report.results(trial, summary).text()}\n\nReport: {page}")
