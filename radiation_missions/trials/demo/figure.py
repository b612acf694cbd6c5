"""The demo's picture: the true field, the estimate, both paths, and dose against time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from radiation_core.grid import OCCUPIED
from radiation_core.report.plots import draw_field, draw_plan, log_scale, new_figure
from radiation_missions.trials.demo.comparison import Comparison

_STYLES: dict[str, dict[str, Any]] = {
    "unaware": {"color": "#111111", "linestyle": "--"},
    "aware": {"color": "#0b63c5"},
}
_HALO = [withStroke(linewidth=3.5, foreground="white")]


def draw(comparison: Comparison) -> Figure:
    figure = new_figure(12, 7)
    rows = figure.add_gridspec(2, 1, height_ratios=[3, 2])
    maps, curves = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    true_axes, estimate_axes = maps.subplots(1, 2)
    field = comparison.field
    scale, grid = log_scale(field), comparison.scenario.grid

    image = draw_field(true_axes, grid, field, scale)
    true_axes.set_title("True field, at the detector's height")
    _draw_room(true_axes, comparison, ["unaware", "aware"])
    scene = comparison.scenario.scene()
    x, y = np.array([scene.pose_of(source)[:2, 3] for source in scene.sources]).T
    true_axes.plot(x, y, "*", color="white", markeredgecolor="black", markersize=9, label="source")
    true_axes.legend(loc="upper left")
    draw_field(estimate_axes, grid, comparison.estimate, scale)
    estimate_axes.set_title("The aware robot's estimate, from its readings")
    _draw_room(estimate_axes, comparison, ["aware"])
    maps.colorbar(
        image,
        ax=estimate_axes,
        label=f"dose rate ({comparison.rate_unit})",
        shrink=0.8,
        extend="min",
    )
    rate_axes, dose_axes = curves.subplots(1, 2)
    _draw_curves(rate_axes, dose_axes, comparison)
    return figure


def _draw_room(axes: Axes, comparison: Comparison, names: list[str]) -> None:
    scenario = comparison.scenario
    draw_plan(axes, scenario.grid, scenario.occupancy >= OCCUPIED)
    for name in names:
        x, y = comparison.runs[name].track.T
        axes.plot(x, y, label=name, linewidth=1.6, path_effects=_HALO, **_STYLES[name])
    for name, (x, y) in (
        ("start", scenario.start[:2]),
        ("goal", scenario.goal or scenario.start[:2]),
    ):
        axes.plot(x, y, "o", color="white", markeredgecolor="black")
        axes.text(x, y + 0.4, name, horizontalalignment="center", path_effects=_HALO)


def _draw_curves(rate_axes: Axes, dose_axes: Axes, comparison: Comparison) -> None:
    for name, run in comparison.runs.items():
        times = [0.0, *(reading.time for reading in run.truth)]
        rates = [reading.value for reading in run.truth]
        rate_axes.stairs(rates, times, baseline=None, linewidth=1.5, **_STYLES[name])
        doses = np.cumsum([0.0, *(reading.dose for reading in run.truth)])
        dose_axes.plot(times, doses, label=name, **_STYLES[name])
    rate_axes.set(
        title="True dose rate at the detector", ylabel=f"dose rate ({comparison.rate_unit})"
    )
    dose_axes.set(title="Dose", ylabel=f"dose ({comparison.dose_unit})")
    rate_axes.set_yscale("log")
    dose_axes.set_ylim(bottom=0)
    dose_axes.legend(loc="upper left")
    for axes in (rate_axes, dose_axes):
        axes.set(xlabel="time (s)", xlim=(0, None))
        axes.grid(alpha=0.3)
