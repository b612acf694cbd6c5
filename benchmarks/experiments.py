"""Plots of the published experiments in worlds/, for docs/validation/experiments.md.

./run exec python benchmarks/experiments.py [NAME ...]
"""

import argparse
import math
from pathlib import Path

import numpy as np
from matplotlib.patheffects import withStroke

from gazebo_radiation import load_scene
from gazebo_radiation.scene.floor_plan import floor_plan
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.files import write_atomic
from radiation_core.grid import Grid
from radiation_core.report.plots import draw_field, log_scale, new_figure, to_png
from radiation_missions.robot.records import Pose2D

ROOT = Path(__file__).parents[1]
HALO = [withStroke(linewidth=3, foreground="white")]


def world(name):
    return load_scene(ROOT / "worlds" / f"{name}.sdf")


def draw_map(axes, scene, low, high, height, cell=0.02, decades=4):
    grid = Grid.covering(low, high, cell)
    field = scene.field(np.dstack([grid.centres(), np.full(grid.shape, height)]))
    scale = log_scale(np.minimum(field, np.quantile(field, 0.995)), decades)
    image = draw_field(axes, grid, field, scale)
    plan = floor_plan(scene, grid, height - 0.01, height + 0.01)
    axes.contour(plan, [0.5], colors="black", linewidths=0.6, origin="lower", extent=grid.extent)
    axes.figure.colorbar(image, ax=axes, label="true rate (cps)", extend="both")


def draw_rays(axes, scene, distances, height):
    """Plot the true rate on the way out to each ideal detector."""
    for detector in scene.detectors:
        if detector.name.startswith("detectors::"):
            place = scene.pose_of(detector)[:2, 3]
            points = np.outer(distances, place / np.linalg.norm(place))
            rates = scene.field(np.column_stack([points, np.full(len(points), height)]))
            label = detector.name.rpartition("::")[2].replace("_", " ").replace("cm", " cm")
            axes.semilogy(distances, rates, label=label)
    axes.set(xlabel="distance from the source (m)", ylabel="true rate (cps)")
    axes.legend()


def sweep(scene, model, poses, height):
    """Hold a model at each pose for a second, and return the samples of its detectors by name."""
    sampler, samples = Sampler(scene, seed=0), {}
    for second, pose in enumerate(poses):
        matrix = pose.matrix()
        matrix[2, 3] = height
        scene.set_pose(model, matrix)
        for sample in sampler.advance(second) + sampler.advance(second + 1):
            samples.setdefault(sample.detector.name.rpartition("::")[2], []).append(sample)
    return samples


def slabs():
    scene, figure = world("slabs"), new_figure(9, 3.4)
    left, right = figure.subplots(1, 2)
    draw_map(left, scene, (-1, -1), (1, 1), 0.5, 0.01, decades=3)
    draw_rays(right, scene, np.linspace(0.15, 1, 341), 0.5)
    return figure


def corridor():
    scene, figure = world("corridor"), new_figure(9, 5.6)
    top, bottom = figure.subplots(2, 1, sharex=True)
    draw_map(top, scene, (0, -5), (28, 5), 0.5, 0.05)
    top.axhline(-1, color="black", linestyle="--", linewidth=1)
    top.set(xlabel="", aspect="auto")
    x = np.linspace(0, 28, 561)
    shares = np.array([[part.value for part in scene.explain([at, -1, 0.5])] for at in x])
    bottom.plot(x, shares.sum(axis=1), color="black", linewidth=2.2, label="all")
    for number, source in enumerate(scene.sources, 1):
        east, north = scene.pose_of(source)[:2, 3]
        top.text(east, north, str(number), ha="center", va="center", path_effects=HALO)
        bottom.semilogy(x, shares[:, number - 1], linewidth=1.2, label=f"source {number}")
    bottom.set(xlabel="distance along the dashed line (m)", ylabel="true rate (cps)")
    bottom.set_ylim(10, 2000)
    bottom.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def collimator():
    scene, figure = world("collimator"), new_figure(9, 3.4)
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    draw_map(left, scene, (-4, -4), (4, 4), 0.5, 0.04)
    for name in "abcd":
        x, y = scene.pose_of(f"drum_{name}")[:2, 3]
        left.text(0.8 * x, 0.8 * y, name.upper(), ha="center", va="center")
    yaws = np.linspace(0, math.tau, 181)
    for name, samples in sweep(scene, "scanner", [Pose2D(0, 0, a) for a in yaws], 0.5).items():
        (line,) = right.plot(np.degrees(yaws), [s.truth.value for s in samples], label=name)
        readings = [s.reading.value for s in samples]
        right.plot(np.degrees(yaws), readings, ".", markersize=3, color=line.get_color())
    right.set(xlabel="yaw (°)", ylabel="rate (cps)", xticks=range(0, 361, 45))
    right.legend(loc="center right")
    return figure


def walls():
    scene, figure = world("walls"), new_figure(9, 3.4)
    left, right = figure.subplots(1, 2)
    draw_map(left, scene, (-4, -4), (4, 4), 0.19, decades=5)
    draw_rays(right, scene, np.linspace(0.5, 4, 701), 0.19)
    return figure


def dead_time():
    figure, x = new_figure(9, 3.4), np.linspace(0, 1.4, 141) ** 2
    samples = sweep(world("walls"), "probe", [Pose2D(at, 0) for at in x], 0.19)["nai"]
    true, shown = np.array([(s.truth.value, s.reading.value) for s in samples]).T
    flagged = np.array([bool(s.reading.flags) for s in samples])
    left, right = figure.subplots(1, 2)
    left.plot(true / 1e3, true * np.exp(-1.97e-5 * true) / 1e3, "k", label="the thesis's curve")
    right.semilogy(x, true, "k", label="true rate")
    for rows, label in ((~flagged, "readings"), (flagged, "saturated")):
        left.plot(true[rows] / 1e3, shown[rows] / 1e3, ".", markersize=4, label=label)
        right.plot(x[rows], shown[rows], ".", markersize=4, label=label)
    left.set(xlabel="true rate (kcps)", ylabel="shown rate (kcps)")
    right.set(xlabel="distance along the floor (m)", ylabel="rate (cps)")
    left.legend()
    right.legend()
    return figure


def main():
    plots = {plot.__name__: plot for plot in (slabs, corridor, collimator, walls, dead_time)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(plots)}; by default all")
    names = parser.parse_args().names or list(plots)
    if strange := set(names) - set(plots):
        parser.error(f"no experiment is called {min(strange)!r}")
    for name in names:
        path = ROOT / "docs" / "images" / f"experiment_{name}.png"
        write_atomic(path, to_png(plots[name]()))
        print(path.relative_to(ROOT))


if __name__ == "__main__":
    main()
