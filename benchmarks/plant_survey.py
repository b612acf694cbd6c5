"""A robot tours the plant room, and each estimator's map is scored against the true field.

./run exec python benchmarks/plant_survey.py --picture docs/images/plant_survey.png
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np
from scipy import ndimage

from radiation_core.report.plots import draw_field, draw_plan, log_scale, new_figure, to_png
from radiation_missions.navigation.layer_link import LocalLayer
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.robot.records import Command
from radiation_missions.simulation.kinematic import KinematicSimulator
from radiation_missions.simulation.scoring import score_estimate
from radiation_missions.simulation.worlds import demo_scenario, layer_settings

TOUR = [(-8, -6), (-8.5, 3), (-4.5, 6.8), (-5, 2), (-1, 0), (-1, -6), (3, -6.5), (7.8, -6)]
TOUR += [(7, 1), (8, 6.8), (2, 6.5), (3, -2)]
ESTIMATORS = ("interpolation", "gaussian_process", "sources")


def tour(scenario, seed):
    simulator = KinematicSimulator(scenario, seed)
    seen = [simulator.step(Command())]
    for goal in TOUR:
        navigator = Navigator(scenario.grid, scenario.occupancy, goal, NavigatorSettings())
        while (command := navigator.steer(seen[-1].pose)) != Command():
            seen.append(simulator.step(command))
    return seen


def survey(scenario, observations, estimator):
    settings = dataclasses.replace(layer_settings("plant_room"), estimator=estimator, radius=1.0)
    layer = LocalLayer(settings, scenario.grid, scenario.occupancy)
    for observation in observations:
        layer.update(observation)
        if observation.readings and estimator == "sources":
            layer.rates()  # as the node does, which lets the search go on from its last solution
    return layer.rates(), settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    with demo_scenario("plant_room") as scenario:
        parts, grid = ndimage.label(scenario.occupancy == 0)[0], scenario.grid
        inside = parts == parts[grid.cell_of(scenario.start[:2])]
        maps = {"truth": np.where(inside, scenario.true_field()[1], np.nan)}
        tours = [tour(scenario, seed) for seed in range(options.seeds)]
    print(f"{tours[0][-1].time:.0f} readings; medians of {options.seeds} seeds")
    for estimator in ESTIMATORS:
        surveys = [survey(scenario, observations, estimator) for observations in tours]
        scores = [score_estimate(rates, maps["truth"], settings) for rates, settings in surveys]
        covered, near, found = np.median(scores, axis=0)
        print(
            f"{estimator}: covers {covered:.0%}, within 2 times {near:.0%}, hot found {found:.0%}"
        )
        maps[estimator] = np.where(inside, surveys[0][0], np.nan)
    if options.picture:
        figure, scale = new_figure(12, 2.9), log_scale(maps["truth"])
        for axes, (name, rates) in zip(figure.subplots(1, 4), maps.items(), strict=True):
            image = draw_field(axes, grid, rates, scale)
            draw_plan(axes, grid, scenario.occupancy > 0)
            axes.set_title(name)
        figure.axes[0].plot(*np.array([seen.pose[:2] for seen in tours[0]]).T, linewidth=1)
        figure.colorbar(image, label="cps")
        options.picture.write_bytes(to_png(figure))


if __name__ == "__main__":
    main()
