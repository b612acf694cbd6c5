"""What every `gzrad trial` does once its settings are checked: run, store, report and print."""

import functools
from collections.abc import Callable, Collection
from types import ModuleType
from typing import TypeVar

from radiation_core.cli import emit, warn
from radiation_missions.commands.options import Batch
from radiation_missions.trials.batch import run_batch
from radiation_missions.trials.runs import Job
from radiation_missions.trials.store import RunStore
from radiation_missions.trials.tables import write_report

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
    """Run each method on each seed, write the report, and print the results.

    Args:
        run: Does one run. It must be picklable.
        kind: The dataclass that `run` returns.
        report: Its `summarise(outcomes)` gives the figures, and its `page(trial, outcomes,
            summary, folder)` the report, which begins with the table of results.
        bulky: Its fields that are stored, but left out of `--json`.
    """
    seeds = range(batch.first_seed, batch.first_seed + batch.seeds)
    jobs = [Job(seed, method) for seed in seeds for method in batch.methods]
    store = RunStore(batch.output, trial, kind)
    outcomes = run_batch(functools.partial(run, trial), jobs, store, batch.workers, batch.scheduler)

    summary = report.summarise(outcomes)
    page = report.page(trial, outcomes, summary, batch.output.resolve())
    html, picture = write_report(page, batch.output, "trial.png")
    for warning in page.warnings:
        warn(warning)
    result = {
        "sim": vars(trial)["sim"],
        "dose_unit": dose_unit,
        "runs": [{k: v for k, v in vars(each).items() if k not in bulky} for each in outcomes],
        "summary": summary,
        "report": str(html),
        "picture": str(picture),
    }
    emit(batch.as_json, result, f"{page.sections[0].text()}\n\nReport: {html}")
