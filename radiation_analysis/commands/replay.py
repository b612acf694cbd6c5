"""`gzrad replay`: a survey through an estimator, scored on readings that it did not see."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from radiation_analysis.commands import options
from radiation_core.cli import PATH, emit, json_option, progress, warn
from radiation_core.errors import InputError, Place, RunError

if TYPE_CHECKING:
    from radiation_analysis.replay.scores import Scores

_FILES = ("estimate.png", "estimate.csv")
_SHARES = {
    "covered": "Readings with an estimate",
    "error": "Median error",
    "within_two": "Squares within a factor of 2",
    "too_low": "Squares too low by more",
    "held": "Squares inside the 90% interval",
}


@click.command("replay")
@click.argument("readings", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="Where to write.")
@options.estimator_option("It takes the place of the one in the settings", None)
@click.option(
    "--params",
    type=PATH,
    metavar="FILE",
    help="The layer's parameter file. [default: what the bag recorded, or as `survey` chooses]",
)
@click.option(
    "--map", "plan", type=PATH, metavar="FILE", help="A Nav2 map of the walls. [default: the bag's]"
)
@options.log_options
@json_option
def command(
    readings: Path,
    output: Path,
    estimator: str | None,
    params: Path | None,
    plan: Path | None,
    column: str | None,
    unit: str | None,
    height_column: str | None,
    as_json: bool,
    **bag: str | None,
) -> None:
    """Put a survey through an estimator, and score that on readings which are held out.

    It takes the files that `survey` does, and the bags of `--record`.

    Example: gzrad replay walk.csv --estimator gaussian_process -o replayed
    """
    from radiation_analysis.held_out import FOLDS
    from radiation_analysis.logs.bag import BagOptions
    from radiation_analysis.logs.formats import bag_at
    from radiation_analysis.logs.track import ColumnChoices
    from radiation_analysis.maps.exports import to_csv
    from radiation_analysis.maps.picture import to_picture
    from radiation_analysis.replay.preparing import prepared, read_survey
    from radiation_analysis.replay.recorded_run import RecordedRun, read_run
    from radiation_analysis.replay.scores import held_out_scores
    from radiation_core.files import check_folder, protect_inputs, write_together
    from radiation_core.user_code import blame, is_reference, load_reference
    from radiation_layer.prediction.estimate_cache import named_estimator

    check_folder(output)
    protect_inputs([output / name for name in _FILES], filter(None, [readings, params, plan]))
    run = read_run(folder) if (folder := bag_at(readings)) else RecordedRun()
    if run.estimator and not estimator:  # A file must not choose code to run.
        cause = f"it was recorded with the estimator {run.estimator}. Name one with --estimator."
        raise InputError(Place(str(readings)), cause)
    log = read_survey(readings, ColumnChoices(column, unit, height_column), BagOptions(**bag), run)
    replay, is_own = prepared(log, run, params, plan), is_reference(estimator)
    name = estimator or replay.settings.estimator
    make = load_reference(name) if is_own else named_estimator
    if not is_own:
        settings = dataclasses.replace(replay.settings, estimator=name)
        replay = dataclasses.replace(replay, settings=settings)
    with progress("replay", FOLDS * len(log), "reading") as bar:
        try:
            estimate, doubts = replay.estimate(make, on_reading=bar.update)
            scores = held_out_scores(replay, make, bar.update)
        except Exception as error:
            if not is_own or isinstance(error, RunError):
                raise
            raise RunError(f"{name} failed: {blame(error)}") from None
    contents = to_picture(estimate, log, f"{readings.name}, by {name}"), to_csv(estimate, log)
    write_together({output / file: data for file, data in zip(_FILES, contents, strict=True)})
    for warning in (warnings := log.warnings + doubts):
        warn(warning)
    result = {
        "estimator": name,
        "readings": len(log),
        "unit": log.label,
        "has_walls": bool(replay.maps),
        "held_out": scores._asdict(),
        "files": [str(output / file) for file in _FILES],
        "warnings": warnings,
    }
    walls = "with the map's walls" if replay.maps else "with no map of the walls"
    text = f"{len(log):,} readings went through {name}, {walls}.\n\n{_table(scores)}\n\n"
    emit(as_json, result, f"{text}Wrote {', '.join(_FILES)} in {output}")


def _table(scores: "Scores") -> str:
    from radiation_core.report.page import PageTable

    shares = {label: getattr(scores, key) for key, label in _SHARES.items()}
    rows = [[label, f"{share:.0%}"] for label, share in shares.items() if share is not None]
    return PageTable("", [f"Held out, in {scores.squares:,} squares", ""], rows).text()
