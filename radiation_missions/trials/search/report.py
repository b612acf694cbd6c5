"""A search trial's figures, its pictures, and the animation of the belief."""

import dataclasses
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter
from PIL import Image

from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.report.plots import draw_field, draw_plan, log_scale, new_figure, to_png
from radiation_missions.trials.colours import colours_of
from radiation_missions.trials.search.running import FOUND_WITHIN, SearchOutcome
from radiation_missions.trials.search.scenarios import SearchTrial, staged
from radiation_missions.trials.statistics import median
from radiation_missions.trials.tables import Summary, results_table, settings_table, shortfalls

_MOST_FRAMES, _MOST_DOUBTS = 40, 8
_ROWS = {
    "successes": "All found, none invented",
    "count_right": "Count right",
    "invented": "A source invented",
    "error": "Position error (m)",
    "error_90": "At the 90th percentile (m)",
    "strength_error": "Strength error (%)",
    "strength_error_90": "At the 90th percentile (%)",
    "held": "Share of 90% intervals that hold",
    "hiding": "Could be hiding (cps at 1 m)",
    "time": "Time (s)",
    "dose": "Dose (counts)",
}
_LEGEND = (
    "Medians, with 95% bootstrap intervals. The method paper is the particle filter of Cihlář's"
    " thesis, which looks for one source. boustrophedon sweeps the area and takes the peaks of its"
    " map. ours fits any number of sources, and goes where it learns most for its time and dose."
    f" A source is found if it is reported within {FOUND_WITHIN:g} m."
)


def summarise(outcomes: Sequence[SearchOutcome]) -> dict[str, dict[str, Any]]:
    summary = {}
    for method in dict.fromkeys(outcome.method for outcome in outcomes):
        runs = [outcome for outcome in outcomes if outcome.method == method]
        figures: dict[str, Any] = {
            "runs": len(runs),
            "successes": sum(run.success for run in runs),
            "count_right": sum(run.is_count_right for run in runs),
            "invented": sum(run.invented > 0 for run in runs),
        }
        for name in ("dose", "time", "hiding"):
            figures |= median(name, [getattr(run, name) for run in runs])
        if errors := [error for run in runs for error in run.errors]:
            strengths = [100 * abs(error) for run in runs for error in run.strength_errors]
            for name, values in (("error", errors), ("strength_error", strengths)):
                figures |= median(name, values) | {f"{name}_90": float(np.quantile(values, 0.9))}
        if held := [flags for run in runs for flags in run.held]:
            figures["held"] = float(np.mean(held))
        summary[method] = figures
    return summary


def results(trial: SearchTrial, summary: Summary) -> PageTable:
    return results_table(_ROWS, summary)


def _warnings(outcomes: Sequence[SearchOutcome]) -> list[str]:
    """Name the runs that fell short, and give the first of the searches' own doubts."""
    doubts = [f"{run.method}, seed {run.seed}: {text}" for run in outcomes for text in run.doubts]
    if more := doubts[_MOST_DOUBTS:]:
        doubts[_MOST_DOUBTS:] = [f"--json has all `doubts`, of which {len(more)} are not shown"]
    return shortfalls(outcomes) + doubts


def page(
    trial: SearchTrial, outcomes: Sequence[SearchOutcome], summary: Summary, folder: Path
) -> Page:
    seed = next((run for run in outcomes if run.truth), outcomes[0]).seed
    firsts = [run for run in outcomes if run.seed == seed]
    with staged(trial, seed) as scenario:
        field, walls, grid = scenario.true_field()[1], scenario.occupancy > 0, scenario.grid

    def backdrop(axes: Axes, run: SearchOutcome) -> None:
        draw_field(axes, grid, field, log_scale(field))
        draw_plan(axes, grid, walls)
        axes.plot(*np.reshape(run.truth, (-1, 3)).T[:2], "*", color="white", mec="black", ms=11)
        axes.set(title=f"{run.method}, seed {run.seed}", xlim=grid.extent[:2], ylim=grid.extent[2:])

    colours = colours_of(run.method for run in firsts)
    figure = new_figure(4 * len(firsts) + 4, 4)
    *maps, trade = figure.subplots(1, len(firsts) + 1)
    for axes, first in zip(maps, firsts, strict=True):
        backdrop(axes, first)
        colour = colours[first.method]
        axes.plot(*np.transpose(first.track), color=colour, linewidth=1)
        for found in first.sources:
            axes.plot(found["x"], found["y"], "o", mfc="none", color="#00a0a0", ms=14, mew=2)
        runs = [run for run in outcomes if run.method == first.method and run.errors]
        points = np.reshape([(run.dose, max(run.errors)) for run in runs], (-1, 2))
        trade.loglog(*points.T, "o", color=colour, ms=4, label=first.method)
    trade.set(xlabel="dose (counts)", ylabel="largest position error (m)", title="Each seed")
    for axis in (trade.xaxis, trade.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(EngFormatter(sep="") if axis is trade.xaxis else "{x:g}")
        axis.set_minor_formatter(NullFormatter())
    trade.tick_params("x", labelrotation=45)
    trade.legend()
    png = to_png(figure)
    sections: list[Any] = [
        results(trial, summary),
        Picture("Paths", png, "Stars are the true sources, and rings the reported ones."),
    ]
    if believers := [run for run in firsts if any(belief for _, belief in run.frames)]:
        caption = "Each dot is a place where a source may be, given the readings so far."
        sections.append(Picture("The belief", _animation(believers, backdrop), caption))
    sections.append(settings_table(dataclasses.asdict(trial), outcomes))
    return Page("Searching for sources", _LEGEND, sections, _warnings(outcomes))


def _animation(runs: Sequence[SearchOutcome], backdrop: Any) -> bytes:
    """Return an animated PNG, which a viewer that cannot animate shows at its start."""
    figure = new_figure(4.4 * len(runs), 4.4)
    canvas, marks = FigureCanvasAgg(figure), []
    for axes, run in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs, strict=True):
        backdrop(axes, run)
        colour = colours_of([run.method])[run.method]
        marks.append(axes.plot([], [], colour, [], [], "k.", ms=3, animated=True))
    canvas.draw()
    blank, longest, images = (
        canvas.copy_from_bbox(figure.bbox),
        max(len(r.frames) for r in runs),
        [],
    )
    for number in np.unique(np.linspace(0, longest - 1, _MOST_FRAMES).astype(int)):
        canvas.restore_region(blank)
        for run, (path, dots) in zip(runs, marks, strict=True):
            step, belief = run.frames[min(number, len(run.frames) - 1)]
            path.set_data(*np.transpose(run.track[:step]))
            dots.set_data(*np.reshape(belief, (-1, 2)).T)
            figure.draw_artist(path)
            figure.draw_artist(dots)
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    buffer = io.BytesIO()
    images[0].save(buffer, "PNG", save_all=True, append_images=images[1:], duration=300)
    return buffer.getvalue()
