"""A trial's pictures: each seed's dose, and the paths of the first seed over the true field."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from radiation_core.grid import OCCUPIED
from radiation_core.reading import UNITS
from radiation_core.report.plots import draw_field, draw_plan, log_scale, new_figure
from radiation_missions.trials.avoid.scenarios import staged
from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial
from radiation_missions.trials.colours import colours_of

_HALO = [withStroke(linewidth=3, foreground="white")]


def draw(trial: AvoidTrial, outcomes: Sequence[AvoidOutcome]) -> Figure:
    methods = list(dict.fromkeys(outcome.method for outcome in outcomes))
    runs = {method: [run for run in outcomes if run.method == method] for method in methods}
    colours = colours_of(methods)
    figure = new_figure(13, 7)
    rows = figure.add_gridspec(2, 1)
    maps, curves = (figure.add_subfigure(row) for row in (rows[0], rows[1]))

    rate_unit, dose_unit, seconds = UNITS[trial.layer("paper").thresholds().unit]
    seed = outcomes[0].seed
    with staged(trial, seed) as scenario:
        field = scenario.true_field()[1]
        walls = scenario.occupancy >= OCCUPIED
    one_world = trial.world is not None or not (trial.rooms or trial.mission == "explore")
    panels = maps.subplots(1, len(methods), squeeze=False)[0]
    for axes, method in zip(panels, methods, strict=True):
        image = draw_field(axes, scenario.grid, field, log_scale(field))
        draw_plan(axes, scenario.grid, walls)
        for run in runs[method][1:] if one_world else []:
            axes.plot(*np.transpose(run.track), color=colours[method], linewidth=0.6, alpha=0.5)
        if one_world or runs[method][0].seed == seed:
            track = np.transpose(runs[method][0].track)
            axes.plot(*track, color=colours[method], path_effects=_HALO)
        axes.plot(*scenario.start[:2], "o", color="white", markeredgecolor="black")
        axes.set_title(method if one_world else f"{method}, seed {seed}")
    maps.colorbar(image, ax=panels, label=f"true rate ({rate_unit})", shrink=0.8, extend="min")

    doses, trade, history = curves.subplots(1, 3)
    for _, alike in itertools.groupby(outcomes, lambda run: run.seed):
        points = [(methods.index(run.method), run.dose) for run in alike]
        doses.plot(*np.transpose(points), color="#b8bec7", linewidth=0.7)
    for place, method in enumerate(methods):
        colour = colours[method]
        for run in runs[method]:
            marker = "o" if run.success else "x"
            doses.plot(place, run.dose, marker, color=colour, markersize=4)
            trade.plot(run.time, run.dose, marker, color=colour, markersize=4)
        if (first := runs[method][0]).seed == seed:
            times = np.linspace(0, first.time, len(first.rates) + 1)
            summed = np.cumsum([0, *first.rates]) * times[1] / seconds
            history.plot(times, summed, color=colour, label=method)
    doses.set_xticks(range(len(methods)), [name.replace(":", ":\n") for name in methods])
    doses.set_title("Dose of each seed (×: failed)")
    trade.set(title="Dose against time taken", xlabel="time (s)")
    history.set(title=f"Dose so far, seed {seed}", xlabel="time (s)", xlim=(0, None))
    history.set_ylim(bottom=0)
    history.legend(loc="upper left")
    for axes in (doses, trade, history):
        axes.set_ylabel(f"dose ({dose_unit})")
        axes.grid(alpha=0.3)
    if all(run.dose > 0 for run in outcomes):
        doses.set_yscale("log")
        trade.set_yscale("log")
    return figure
