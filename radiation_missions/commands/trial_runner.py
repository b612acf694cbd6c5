"""What every `gzrad trial` does once its settings are checked: run, store, report and print."""

import functools
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any, TypeVar

import click

from radiation_core.cli import emit, warn
from radiation_core.report.page import Page
from radiation_core.user_code import is_reference
from radiation_missions.commands.options import Batch
from radiation_missions.simulation.bag_messages import require_bags
from radiation_missions.trials.batch import Task, run_batch
from radiation_missions.trials.entrants import admit
from radiation_missions.trials.runs import Entrant, Failure, Job
from radiation_missions.trials.store import RunStore
from radiation_missions.trials.tables import with_failures, write_report

Trial = TypeVar("Trial")
Outcome = TypeVar("Outcome")


def run_trial(
    batch: Batch,
    trial: Trial,
    run: Callable[[Trial, Job], Outcome],
    kind: type[Outcome],
    report: ModuleType,
    *,
    bulky: Collection[str],
    dose_unit: str = "counts",
) -> None:
    """Run each method on each seed, print the results, and write the report.

    Args:
        run: Does one run. It must be picklable.
        kind: The dataclass that `run` returns.
        report: Its `summarise(outcomes)` gives the figures, its `results(trial, summary)` their
            table, and its `page(trial, outcomes, summary, folder)` the report.
        bulky: Its fields that are stored, but left out of `--json`.
    """
    estimator = getattr(trial, "estimator", None) if "ours" in batch.methods else None
    methods = dict.fromkeys(batch.methods) | entrants_of(batch, estimator)
    store = RunStore(batch.output, trial, kind)
    seeds = range(batch.first_seed, batch.first_seed + batch.seeds)
    tasks = tasks_of(functools.partial(run, trial), store, seeds, methods, batch.record)
    ended = run_batch(tasks, batch.workers, batch.scheduler)
    outcomes = [each for each in ended if not isinstance(each, Failure)]
    failures = [each for each in ended if isinstance(each, Failure)]

    summary = with_failures(report.summarise(outcomes), failures, methods)
    table = report.results(trial, summary)
    if not batch.as_json:
        click.echo(table.text())
    page = Page("A trial with no results", "Every run failed.", [table])
    if outcomes:
        page = report.page(trial, outcomes, summary, batch.output.resolve())
    page = page.with_warnings([str(failure) for failure in failures])
    html, picture = write_report(page, batch.output, "trial.png")
    for warning in page.warnings:
        warn(warning)
    result = {
        "sim": vars(trial)["sim"],
        "dose_unit": dose_unit,
        "runs": [
            {k: v for k, v in vars(each).items() if k not in bulky} | _bag_of(task.job, each)
            for task, each in zip(tasks, ended, strict=True)
        ],
        "summary": summary,
        "report": str(html),
        "picture": picture and str(picture),
    }
    emit(batch.as_json, result, f"\nReport: {html}" + f"\nBags: {store.folder}" * batch.record)


def entrants_of(batch: Batch, estimator: str | None) -> dict[str, Entrant | None]:
    """Return the user's code, by the name of the method that runs it."""
    given = {"ours": ("estimator", estimator)} if estimator and is_reference(estimator) else {}
    given |= {name: ("mission", name) for name in batch.mission}
    given |= {} if batch.node is None else {"node": ("node", batch.node)}
    return {method: admit(*each, batch.patience) for method, each in given.items()}


def tasks_of(
    run: Callable[[Job], Any],
    store: RunStore[Any],
    seeds: range,
    methods: Mapping[str, Entrant | None],
    record: bool,
) -> list[Task]:
    if record:
        require_bags()
    jobs = [Job(seed, method, entrant) for seed in seeds for method, entrant in methods.items()]
    return [
        Task(run, job._replace(bag=store.path(job, "").absolute()) if record else job, store)
        for job in jobs
    ]


def _bag_of(job: Job, outcome: Any) -> dict[str, str]:
    return {"bag": str(job.bag)} if job.bag and not isinstance(outcome, Failure) else {}
