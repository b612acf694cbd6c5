"""The demo's dose over many seeds, with the bare source on the robot's way and beside it.

./run exec python benchmarks/demo_seeds.py --seeds 100 --offsets 0 1 -1
"""

import argparse
import dataclasses
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from radiation_missions.simulation.worlds import demo_room
from radiation_missions.trials.demo.comparison import LAYER, cross


def with_source_at(y, folder):
    scenario = demo_room()
    ElementTree.register_namespace("rad", "urn:gazebo-radiation:1")
    world = ElementTree.parse(scenario.world)
    pose = world.find(".//model[@name='lost_source']/pose")
    x, _, *rest = pose.text.split()
    pose.text = " ".join([x, str(y), *rest])
    world.write(folder / "world.sdf")
    return dataclasses.replace(scenario, world=folder / "world.sdf")


def reversals(track):
    """Count the times that the robot turned back: by over 120° from one metre to the next."""
    driven = np.r_[0, np.cumsum(np.linalg.norm(np.diff(track, axis=0), axis=1))]
    places = np.interp(np.arange(0, driven[-1], 0.1), driven, track @ (1, 1j))
    metres = places[10:] - places[:-10]
    is_back = np.abs(np.angle(metres[10:] / metres[:-10])) > np.radians(120)
    return np.count_nonzero(np.diff(is_back.astype(int), prepend=0) == 1)


def miss(scenario, rates, y):
    """Return how far from the bare source the highest rate within 3 m of it is shown, in m."""
    distances = np.linalg.norm(scenario.grid.centres() - (0, y), axis=-1)
    return distances.flat[np.nanargmax(np.where(distances < 3, rates, np.nan))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--sim", choices=["kinematic", "gazebo"], default="kinematic")
    parser.add_argument("--offsets", type=float, nargs="+", default=[0], help="to the left, in m")
    parser.add_argument("--estimator", default=LAYER.estimator, help="as the layer's parameter")
    options = parser.parse_args()
    layer = dataclasses.replace(LAYER, estimator=options.estimator)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for offset in options.offsets:
        with tempfile.TemporaryDirectory() as folder:
            scenario = with_source_at(offset, Path(folder))
            # The unaware robot ignores its readings, so its dose does not depend on the seed.
            unaware, _ = cross(scenario, options.sim, 0, aware=False)
            crossings = (cross(scenario, options.sim, seed, True, layer) for seed in seeds)
            runs, misses = zip(
                *((run, miss(scenario, rates, offset)) for run, rates in crossings), strict=True
            )
        shares = np.array([run.dose / unaware.dose for run in runs])
        least, median, most = np.quantile(shares, [0, 0.5, 1])
        print(
            f"offset {offset:g} m: unaware {unaware.dose:.3g} µSv; aware {least:.1%}, {median:.1%}",
            f"and {most:.1%} (least, median, most), over 100% in {(shares > 1).mean():.0%};",
            f"mean time {np.mean([run.time for run in runs]):.0f} s;",
            f"median reversals {np.median([reversals(run.track) for run in runs]):g};",
            f"shown within 1 m in {np.mean(np.less(misses, 1)):.0%}; arrived untouched",
            f"{sum(run.reached_goal and not run.collided for run in runs)} of {len(runs)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
