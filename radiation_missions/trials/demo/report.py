"""The demo's figures, in words and as a page."""

from radiation_core.report.page import Page, PageTable, Picture, figure_text
from radiation_core.report.plots import to_png
from radiation_missions.simulation.scoring import score_estimate
from radiation_missions.trials.demo.comparison import NAVIGATOR, Comparison
from radiation_missions.trials.demo.figure import draw

_SIMULATORS = {"gazebo": "Gazebo, through ROS 2 nodes", "kinematic": "the kinematic simulator"}


def summary(comparison: Comparison) -> str:
    unaware, aware = comparison.unaware.dose, comparison.aware.dose
    share = f", or {aware / unaware:.0%} of that" if unaware and not comparison.failures else ""
    return (
        f"On {_SIMULATORS[comparison.sim]}, the unaware robot took {figure_text(unaware)}"
        f" {comparison.dose_unit}. The aware robot took {figure_text(aware)}{share}."
    )


def results(comparison: Comparison) -> PageTable:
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
    return PageTable("Results", ["", *comparison.runs], rows)


def survey_score(comparison: Comparison) -> PageTable:
    score = score_estimate(comparison.estimate, comparison.field, comparison.settings)
    rows = [
        ["Floor with an estimate", f"{score.covered:.0%}"],
        ["Of that, within a factor of 2", f"{score.within_two:.0%}"],
        ["Floor over the upper threshold that shows as over the lower", f"{score.hot_found:.0%}"],
    ]
    return PageTable("The aware robot's estimate, against the true field", ["", "share"], rows)


def page(comparison: Comparison) -> Page:
    layer = comparison.settings
    png = to_png(draw(comparison))
    caption = (
        "Both robots have the floor plan, in dark grey. Neither is told where the sources are."
        " The aware one fits sources to its noisy readings as it drives."
        " Dose is what the detector takes, in counts or as H*(10), scatter in shields included."
        " It is summed from the true rate, which neither robot sees."
    )
    settings = [
        ["Seed", str(comparison.seed)],
        ["Thresholds", f"{layer.lower_threshold} and {layer.upper_threshold}"],
        ["Cost", f"{layer.cost_curve}, up to {layer.cost_range().upper:g} {comparison.rate_unit}"],
        ["Estimator", layer.estimator],
        ["Neutral cost", f"{NAVIGATOR.neutral_cost:g}"],
        ["Speed", f"{NAVIGATOR.speed:g} m/s"],
    ]
    sections: list[PageTable | Picture] = [
        results(comparison),
        Picture("Field, paths and dose", png, caption),
        survey_score(comparison),
        PageTable("Settings", ["Setting", "Value"], settings),
    ]
    return Page("A robot goes round radiation", summary(comparison), sections, comparison.failures)
