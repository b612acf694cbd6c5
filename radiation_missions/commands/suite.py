"""`gzrad trial suite`."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_analysis.commands.options import estimator_option
from radiation_core.cli import PATH, emit, warn
from radiation_core.errors import InputError, Place, unknown
from radiation_missions.commands.options import Batch, batch_options, choice, node_option

if TYPE_CHECKING:
    from radiation_missions.trials.suite.results import SuiteResults


@click.command("suite")
@batch_options(
    choice("--name", ["standard-1"], "The suite, with its version."),
    choice("--size", ["quick", "full"], "The quick one's seeds are the first of the full one's."),
    click.option("--scenes", metavar="LIST", help="Only these, parted by commas. [default: all]"),
    click.option(
        "--compare",
        type=PATH,
        nargs=2,
        metavar="FIRST SECOND",
        help="Run nothing, and compare two folders of results.",
    ),
    estimator_option("That of the method ours", "sources"),
    node_option,
    output="radiation_suite",
)
def command(
    batch: Batch,
    name: str,
    size: str,
    scenes: str | None,
    compare: tuple[Path, Path] | None,
    estimator: str,
) -> None:
    """Run the standard scenes of avoidance, exploration and search, and give one table.

    Example: gzrad trial suite --estimator one_source:OneSource -o mine
    """
    from radiation_core.files import protect_inputs, write_atomic
    from radiation_missions.trials.suite import figures, report, results

    if compare:
        if scenes or batch.mission or batch.node or batch.record or estimator != "sources":
            raise InputError(Place("--compare"), "it runs nothing. Leave out the other options.")
        first, second = map(results.read_results, compare)
        if (batch.output / results.FILE).exists():
            cause = "it holds a suite's results, whose table would be lost. Choose another folder."
            raise InputError(Place(str(batch.output)), cause)
        protect_inputs([batch.output / file for file in report.FILES], compare)
        title, over = (
            f"Two runs of {first.suite}",
            f"The ratios are {compare[1]} over {compare[0]}.",
        )
        _show(batch, figures.between(first, second), title, over, [], {"suite": first.suite})
        return
    found, warnings = _run(batch, name, size, scenes, estimator)
    write_atomic(batch.output / results.FILE, found.text())
    title = f"The suite {name}, {size}"
    over = f"The ratios are over each scene's first method. The estimator of ours is {estimator}."
    rows = figures.against_baselines(found)
    _show(batch, rows, title, over, warnings, dataclasses.asdict(found))


def _run(
    batch: Batch, name: str, size: str, wanted: str | None, estimator: str
) -> tuple["SuiteResults", list[str]]:
    from radiation_missions.commands.trial_runner import entrants_of, tasks_of
    from radiation_missions.trials.batch import run_batch
    from radiation_missions.trials.runs import Failure
    from radiation_missions.trials.store import RunStore
    from radiation_missions.trials.suite.results import SuiteResults, SuiteRun
    from radiation_missions.trials.suite.scenes import FIRST_SEED, SUITES

    suite = SUITES[name]
    chosen = [word.strip() for word in wanted.split(",")] if wanted else list(suite)
    for word in chosen:
        if word not in suite:
            raise unknown(Place("--scenes"), "scene", word, suite)
    entrants, names, tasks = entrants_of(batch, estimator), [], []
    for word, scene in ((word, scene) for word, scene in suite.items() if word in chosen):
        trial, methods = scene.trial, dict.fromkeys(scene.methods) | entrants
        if hasattr(trial, "estimator"):
            trial = dataclasses.replace(trial, estimator=estimator)
        else:
            methods["ours"] = None
        run = functools.partial(scene.run, trial)
        store: RunStore[Any] = RunStore(batch.output, trial, scene.outcome)
        seeds = range(FIRST_SEED, FIRST_SEED + scene.seeds[size])
        tasks += (own := tasks_of(run, store, seeds, methods, batch.record))
        names += [word] * len(own)
    ended = list(zip(names, run_batch(tasks, batch.workers, batch.scheduler), strict=True))
    results = SuiteResults(name, size, estimator, [SuiteRun.of(*each) for each in ended])
    return results, [f"{word}, {each}" for word, each in ended if isinstance(each, Failure)]


def _show(
    batch: Batch,
    rows: list[dict[str, Any]],
    title: str,
    over: str,
    warnings: Sequence[str],
    more: dict[str, Any],
) -> None:
    from radiation_core.files import write_together
    from radiation_missions.trials.suite import report

    if not batch.as_json:
        click.echo(f"{title}. {over}\n\n{report.table_of(rows).text()}")
    write_together(files := report.files_of(rows, title, over, warnings, batch.output.resolve()))
    for warning in warnings:
        warn(warning)
    paths = dict(zip(("report", "csv", "latex", "picture"), map(str, files), strict=True))
    result = more | {"table": rows, **paths, "warnings": warnings}
    emit(batch.as_json, result, f"\nWrote {', '.join(report.FILES)} in {batch.output}")
