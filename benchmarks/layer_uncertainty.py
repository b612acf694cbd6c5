"""Whether the layer's uncertainty is honest, in rooms with scatter and 1 to 30 sources.

./run exec python benchmarks/layer_uncertainty.py --first-seed 1000 --seeds 100
"""

import argparse
import dataclasses
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from radiation_missions.missions.avoidance.mission import Crossing
from radiation_missions.navigation.layer_link import LocalLayer
from radiation_missions.navigation.navigator import Navigator
from radiation_missions.navigation.settings import NavigatorSettings
from radiation_missions.simulation.kinematic import KinematicSimulator
from radiation_missions.simulation.rooms import random_room
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.avoid.scenarios import staged
from radiation_missions.trials.avoid.trial import AvoidTrial

TRIAL = AvoidTrial("avoid", rooms=True)
SETTINGS = TRIAL.layer("ours")
STRIDE = 8  # cells
NEAR = 3.0  # m from the path
GROUPS = [(1, 4), (5, 8), (9, 16), (17, 30)]


def crossed(seed):
    """Return a room's number of sources, the layer after an aware crossing, and the truth."""
    rng, number = np.random.default_rng([seed, 30]), 1 + seed * 7 % 30
    strengths = np.exp(rng.uniform(np.log(30), np.log(500), number)).tolist()
    room = dataclasses.replace(random_room(seed, strengths), has_nuclides=True)
    with staged(TRIAL, seed) as usual, tempfile.TemporaryDirectory() as folder:
        (world := Path(folder, "world.sdf")).write_text(room.sdf())
        scenario = dataclasses.replace(usual, world=world)
        link = LocalLayer(SETTINGS, scenario.grid, scenario.occupancy)
        navigator = Navigator(scenario.grid, scenario.occupancy, scenario.goal, NavigatorSettings())
        run_mission(scenario, Crossing(navigator, link, True), KinematicSimulator(scenario, seed))
        return number, link._layer, *scenario.true_field(STRIDE)


def tally(layer, places, truth):
    """Return the cells near the path and those inside; the hot, those far over, and the clean."""
    rates, deviations = (
        v[::STRIDE, ::STRIDE] for v in (layer.estimate.rates(), layer.estimate.uncertainties())
    )
    is_near = (KDTree(layer.survey.points[:, :2]).query(places[..., :2])[0] < NEAR) & (truth >= 0)
    is_hot, errors = truth >= layer.thresholds.upper, (truth - rates) / deviations
    is_inside, is_clean = np.abs(errors) < 1.645, rates < layer.thresholds.lower
    over, hot_near = is_hot & (errors > 3), is_hot & is_near
    parts = (
        is_near,
        is_near & is_inside,
        is_hot,
        over,
        hot_near,
        over & is_near,
        hot_near & is_clean,
    )
    return [part.sum() for part in parts]


def show(numbers, tallies):
    print("sources  rooms  inside 90%  hot cells over 3 σ  of those near the path  near and clean")
    for low, high in [*GROUPS, (1, 30)]:
        own = (numbers >= low) & (numbers <= high)
        near, inside, hot, over, hot_near, over_near, clean = tallies[own].sum(axis=0)
        print(
            f"{low:3} to {high:<3}{own.sum():4}{inside / near:12.1%}{over / hot:20.1%}"
            f"{over_near / hot_near:24.1%}{clean / hot_near:16.1%}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    rooms = map(crossed, range(options.first_seed, options.first_seed + options.seeds))
    show(*map(np.array, zip(*((number, tally(*rest)) for number, *rest in rooms), strict=True)))


if __name__ == "__main__":
    main()
