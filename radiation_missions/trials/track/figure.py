"""A tracking trial's picture: the path, the error and the speeds, for each kind of path."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radiation_core.report.plots import new_figure
from radiation_missions.missions.tracking.motors import PERIOD
from radiation_missions.trials.colours import colours_of
from radiation_missions.trials.track.trial import TrackOutcome


def draw(outcomes: Sequence[TrackOutcome]) -> Figure:
    seeds: dict[str, int] = {}
    for run in outcomes:
        seeds.setdefault(run.path, run.seed)
    colours = colours_of(run.method for run in outcomes)
    figure = new_figure(max(4.2 * len(seeds), 8), 8)
    panels = figure.subplots(4, len(seeds), squeeze=False, height_ratios=[2, 1, 1, 1])
    for (path, seed), (plan, error, speed, turn) in zip(seeds.items(), panels.T, strict=True):
        runs = [run for run in outcomes if run.seed == seed]
        _draw_motion(plan, speed, turn, runs[0].wanted, "wanted", "#b8bec7", 4)
        for run in runs:
            colour = colours[run.method]
            _draw_motion(plan, speed, turn, run.track, run.method, colour, 0.9)
            gaps = np.linalg.norm(np.subtract(run.track, run.wanted)[:, :2], axis=1)
            error.plot(PERIOD * np.arange(len(gaps)), 100 * gaps, color=colour, linewidth=0.9)
        plan.plot(*runs[0].wanted[0][:2], "o", color="white", markeredgecolor="black")
        plan.set(title=f"{path}, seed {seed}", xlabel="x (m)", ylabel="y (m)")
        plan.set_aspect("equal", adjustable="datalim")
        error.set(ylabel="error (cm)", ylim=(0, None))
        speed.set(ylabel="speed (m/s)")
        turn.set(ylabel="turn (rad/s)", xlabel="time (s)")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _draw_motion(
    plan: Axes,
    speed: Axes,
    turn: Axes,
    poses: list[list[float]],
    name: str,
    colour: str,
    width: float,
) -> None:
    x, y, yaw = np.transpose(poses)
    times = PERIOD * (np.arange(len(x) - 1) + 0.5)
    ahead = (np.diff(x + 1j * y) * np.exp(-1j * yaw[:-1])).real
    plan.plot(x, y, label=name, color=colour, linewidth=width)
    for axes, steps in ((speed, ahead), (turn, np.diff(np.unwrap(yaw)))):
        axes.plot(times, steps / PERIOD, color=colour, linewidth=width)
