"""What every `gzrad trial` does once its settings are checked: run, store, report and print."""

import functools
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from radiation_core.cli import emit, warn
from radiation_core.report.page import PageTable
from radiation_missions.commands.options import Batch
from radiation_missions.trials.batch import run_batch
from radiation_missions.trials.runs import Job
from radiation_missions.trials.store import RunStore
from radiation_missions.trials.tables import Summary


class TrialSettings(Protocol):
    """A trial's dataclass."""

    @property
    def sim(self) -> str: ...


Trial = TypeVar("Trial", bound=TrialSettings)
Outcome = TypeVar("Outcome")
Trial_contra = TypeVar("Trial_contra", contravariant=True)
Outcome_contra = TypeVar("Outcome_contra", contravariant=True)


class Report(Protocol[Trial_contra, Outcome_contra]):
    """The functions of a trial's `report` module."""

    def summarise(self, outcomes: Sequence[Outcome_contra]) -> Summary: ...

    def results(self, trial: Trial_contra, summary: Summary) -> PageTable: ...

    def failures(self, outcomes: Sequence[Outcome_contra]) -> list[str]: ...

    def write_report(
        self,
        trial: Trial_contra,
        outcomes: Sequence[Outcome_contra],
        summary: Summary,
        page: Path,
        picture: Path,
    ) -> None: ...


def run_trial(
    batch: Batch,
    trial: Trial,
    run: Callable[[Trial, Job], Outcome],
    kind: type[Outcome],
    report: Report[Trial, Outcome],
    *,
    bulky: Collection[str],
    dose_unit: str = "counts",
) -> None:
    """Run each method on each seed, write the report, and print the results.

    Args:
        run: Does one run. It must be picklable.
        kind: The dataclass that `run` returns.
        bulky: Its fields that are stored, but left out of `--json`.
    """
    seeds = range(batch.first_seed, batch.first_seed + batch.seeds)
    jobs = [Job(seed, method) for seed in seeds for method in batch.methods]
    store = RunStore(batch.output, trial, kind)
    outcomes = run_batch(functools.partial(run, trial), jobs, store, batch.workers, batch.scheduler)

    summary = report.summarise(outcomes)
    page, picture = batch.output.resolve() / "report.html", batch.output.resolve() / "trial.png"
    report.write_report(trial, outcomes, summary, page, picture)
    for failure in report.failures(outcomes):
        warn(failure)
    result = {
        "sim": trial.sim,
        "dose_unit": dose_unit,
        "runs": [{k: v for k, v in vars(each).items() if k not in bulky} for each in outcomes],
        "summary": summary,
        "report": str(page),
        "picture": str(picture),
    }
    emit(batch.as_json, result, f"{report.results(trial, summary).text()}\n\nReport: {page}")
