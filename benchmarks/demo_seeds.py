"""The demo's dose over many seeds, with the bare source on the robot's way and beside it.

./run exec python benchmarks/demo_seeds.py --seeds 20 --offsets 0 1 -1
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--sim", choices=["kinematic", "gazebo"], default="kinematic")
    parser.add_argument("--offsets", type=float, nargs="+", default=[0], help="to the left, in m")
    parser.add_argument("--estimator", default=LAYER.estimator, help="as the layer's parameter")
    options = parser.parse_args()
    layer = dataclasses.replace(LAYER, estimator=options.estimator)
    print("offset  unaware, µSv  aware share: least  median   most  arrived untouched")
    for offset in options.offsets:
        with tempfile.TemporaryDirectory() as folder:
            scenario = with_source_at(offset, Path(folder))
            # The unaware robot ignores its readings, so its dose does not depend on the seed.
            unaware, _ = cross(scenario, options.sim, 0, aware=False)
            runs = [
                cross(scenario, options.sim, seed, True, layer)[0] for seed in range(options.seeds)
            ]
        least, median, most = np.quantile([run.dose / unaware.dose for run in runs], [0, 0.5, 1])
        good = sum(run.reached_goal and not run.collided for run in runs)
        print(
            f"{offset:6g}{unaware.dose:14.3g}{least:20.0%}{median:8.0%}{most:7.0%}"
            f"  {good} of {len(runs)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
