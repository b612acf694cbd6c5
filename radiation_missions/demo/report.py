"""The demo's figures, in words and as a page."""

from pathlib import Path

from radiation_core.files import write_atomic
from radiation_core.report.page import Page, Picture, Table, figure_text
from radiation_core.report.plots import to_png
from radiation_missions.demo.comparison import LAYER, NAVIGATOR, Comparison
from radiation_missions.demo.figure import draw

_SIMULATORS = {"gazebo": "Gazebo, through ROS 2 nodes", "kinematic": "the kinematic simulator"}


def summary(comparison: Comparison) -> str:
    unaware, aware = comparison.unaware.dose, comparison.aware.dose
    share = f", or {aware / unaware:.0%} of that" if unaware and not comparison.failures else ""
    return (
        f"On {_SIMULATORS[comparison.sim]}, the unaware robot took {figure_text(unaware)}"
        f" {comparison.dose_unit}. The aware robot took {figure_text(aware)}{share}."
    )


def results(comparison: Comparison) -> Table:
    runs = comparison.runs.values()
    peaks = [max(reading.value for reading in run.truth) for run in runs]
    rows = [
        [f"Dose ({comparison.dose_unit})", *(figure_text(run.dose) for run in runs)],
        [f"Highest rate ({comparison.rate_unit})", *map(figure_text, peaks)],
        ["Time (s)", *(f"{run.time:.0f}" for run in runs)],
        ["Path (m)", *(f"{run.length:.1f}" for run in runs)],
        ["Least clearance (m)", *(f"{run.clearance:.2f}" for run in runs)],
        ["Reached the goal", *("yes" if run.reached_goal else "no" for run in runs)],
    ]
    return Table("Results", ["", *comparison.runs], rows)


def write_report(comparison: Comparison, page: Path, picture: Path) -> None:
    """Write the HTML page, and its picture again as a PNG file."""
    png = to_png(draw(comparison))
    caption = (
        "Both robots have the floor plan, in dark grey. Neither is told where the sources are."
        " The aware one fits sources to its noisy readings as it drives."
        " Dose is the ambient dose equivalent H*(10) at the detector, scatter in shields included."
        " It is summed from the true rate, which neither robot sees."
    )
    settings = [
        ["Seed", str(comparison.seed)],
        ["Thresholds", f"{LAYER.lower_threshold} and {LAYER.upper_threshold}"],
        ["Estimator", LAYER.estimator],
        ["Neutral cost", f"{NAVIGATOR.neutral_cost:g}"],
        ["Speed", f"{NAVIGATOR.speed:g} m/s"],
    ]
    sections: list[Table | Picture] = [
        results(comparison),
        Picture("Field, paths and dose", png, caption),
        Table("Settings", ["Setting", "Value"], settings),
    ]
    write_atomic(picture, png)
    Page("A robot crosses a drum store", summary(comparison), sections, comparison.failures).write(
        page
    )
