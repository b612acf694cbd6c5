"""`gzrad trial search`."""

import functools
import math
from pathlib import Path
from typing import Any

import click

from radiation_core.cli import config_option, emit, warn
from radiation_core.errors import InputError, Place
from radiation_core.files import check_folder
from radiation_missions.commands.options import choice, trial_options

_LEFT_OUT = ("track", "frames")


@click.command("search")
@trial_options(
    ("paper", "boustrophedon", "ours"),
    choice(
        "--scene", ["1", "2", "3", "all", "random"], "A run of the thesis, all three, or random."
    ),
    click.option("--world", metavar="FILE", help="A world of your own, or a shipped one's name."),
    config_option,
    click.option("--start", type=float, nargs=2, metavar="X Y", help="In m."),
    click.option("--area", metavar="'X Y X Y …'", help="The corners of the area to search, in m."),
    choice("--fault", ["none", "position", "wall", "height"], "What the robot is wrong about."),
    click.option("--weakest", default="1000 cps", show_default=True, help="To rule out, at 1 m."),
    click.option("--lanes", default=1.0, show_default=True, help="The sweep's spacing, in m."),
)
def command(
    seeds: int,
    first_seed: int,
    methods: list[str],
    workers: int | None,
    scheduler: str | None,
    output: Path,
    as_json: bool,
    **given: Any,
) -> None:
    """Find lost sources with a skid-steer robot, as in the thesis of Cihlář.

    Example: gzrad trial search --scene all --seeds 10 --methods boustrophedon,ours
    """
    check_folder(output)
    from radiation_missions.trials.batch import run_batch
    from radiation_missions.trials.search import report
    from radiation_missions.trials.search.running import SearchOutcome, area_of, run_search
    from radiation_missions.trials.search.scenes import SearchTrial, staged
    from radiation_missions.trials.store import Store
    from radiation_missions.trials.trial import Job

    trial = SearchTrial(**_settings(given))
    with staged(trial, first_seed) as scenario:
        area_of(trial, scenario)
        scenario.true_field(stride=max(scenario.grid.shape) // 3)
    jobs = [
        Job(seed, method) for seed in range(first_seed, first_seed + seeds) for method in methods
    ]
    store = Store(output, trial, SearchOutcome)
    outcomes = run_batch(functools.partial(run_search, trial), jobs, store, workers, scheduler)
    summary = report.summarise(outcomes)
    page, picture = output.resolve() / "report.html", output.resolve() / "trial.png"
    report.write_report(trial, outcomes, summary, page, picture)
    for failure in report.failures(outcomes):
        warn(failure)
    result = {
        "sim": trial.sim,
        "dose_unit": "counts",
        "runs": [{k: v for k, v in vars(run).items() if k not in _LEFT_OUT} for run in outcomes],
        "summary": summary,
        "report": str(page),
        "picture": str(picture),
    }
    emit(as_json, result, f"{report.text(summary)}\n\nReport: {page}")


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    from radiation_core.units import COUNT_RATE, parse_number, parse_quantity
    from radiation_missions.demo.worlds import WORLDS

    world, area = given["world"], given["area"]
    if world and (given["scene"] != "1" or given["fault"] in ("wall", "height")):
        raise InputError(
            Place("--world"), "it has its own sources and walls. Leave out the others."
        )
    if not all(map(math.isfinite, given["start"] or ())):
        raise InputError(Place("--start"), "it needs two finite numbers")
    if not 0.1 <= given["lanes"] <= 100:
        raise InputError(Place("--lanes"), f"{given['lanes']} is not from 0.1 to 100 m")
    if not (weakest := parse_quantity(given["weakest"], COUNT_RATE, Place("--weakest"))):
        raise InputError(Place("--weakest"), "it cannot be zero")
    words = area.replace(",", " ").split() if area else ()
    return given | {
        "world": Path(world).absolute() if world and world not in WORLDS else world,
        "config": given["config"] and given["config"].absolute(),
        "area": tuple(parse_number(word, Place("--area")) for word in words) or None,
        "weakest": weakest,
    }
