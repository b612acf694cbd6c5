"""The tables and warnings of any trial's report."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from radiation_core.files import write_atomic
from radiation_core.report.page import Page, PageTable, Picture, figure_text
from radiation_missions.trials.runs import Failure, MissionOutcome

Summary = Mapping[str, Mapping[str, Any]]


def with_failures(summary: Summary, failures: Sequence[Failure], methods: Iterable[str]) -> Summary:
    """Count the runs that were broken off, of which the other figures know nothing."""
    counted = {}
    for method in methods:
        counted[method] = figures = dict(summary.get(method, {"runs": 0, "successes": 0}))
        if broken := sum(failure.method == method for failure in failures):
            figures |= {"runs": figures["runs"] + broken, "broken": broken}
    return counted


def results_table(names: Mapping[str, str], summary: Summary) -> PageTable:
    """Return a column for each method, and a row for each named figure that any of them has."""
    rows = [
        [label, *(cell(figures, name) for figures in summary.values())]
        for name, label in {**names, "broken": "Broken off, and left out above"}.items()
        if any(figures.get(name) is not None for figures in summary.values())
    ]
    return PageTable("Results", ["", *summary], rows)


def settings_table(settings: Mapping[str, Any], outcomes: Sequence[Any]) -> PageTable:
    rows = [[name.replace("_", " "), str(value)] for name, value in settings.items() if value]
    return PageTable(
        "Settings",
        ["Setting", "Value"],
        [*rows, ["seeds", f"{outcomes[0].seed} to {outcomes[-1].seed}"]],
    )


def shortfalls(outcomes: Sequence[MissionOutcome]) -> list[str]:
    """Name the runs that collided or were not `finished`, and those with much `doubtful_dose`."""
    return failed_runs([run for run in outcomes if run.collided or not run.finished]) + [
        f"{run.method}, seed {run.seed}: {run.doubtful_dose / run.dose:.0%} of the dose is in "
        "readings whose sources lie behind more shielding than the data cover"
        for run in outcomes
        if run.doubtful_dose > 0.01 * run.dose
    ]


def failed_runs(runs: Sequence[Any]) -> list[str]:
    """Say of each run whether it `collided`, or else ran out of `time`."""
    return [
        f"{run.method}, seed {run.seed}: "
        + ("it touched an obstacle" if run.collided else f"it was not done after {run.time:g} s")
        for run in runs
    ]


def cell(figures: Mapping[str, Any], name: str) -> str:
    """Return a figure with its interval, or a count out of the runs."""
    value, interval = figures.get(name), figures.get(f"{name}_interval")
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value} of {figures['runs']}"
    text, ends = figure_text(value), [figure_text(end) for end in interval or ()]
    return f"{text} ({ends[0]} to {ends[1]})" if len(set(ends)) == 2 else text


def write_report(page: Page, folder: Path, picture: str) -> tuple[Path, Path | None]:
    """Write a page as report.html, and any first picture again as a PNG file. Return the paths."""
    html, png = folder.resolve() / "report.html", folder.resolve() / picture
    first = next((part.png for part in page.sections if isinstance(part, Picture)), None)
    if first:
        write_atomic(png, first)
    else:
        png.unlink(missing_ok=True)
    page.write(html)
    return html, png if first else None
