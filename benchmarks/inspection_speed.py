"""The speed of reading plates, and the memory of a long inspection, for the manual.

./run exec env OPENBLAS_NUM_THREADS=1 python benchmarks/inspection_speed.py
"""

import contextlib
import dataclasses
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.missions.inspection.mission import Inspection
from radiation_missions.missions.inspection.plate_finder import find_frames
from radiation_missions.missions.inspection.sightings import sight
from radiation_missions.robot.records import Command
from radiation_missions.simulation.kinematic import KinematicSimulator
from radiation_missions.trials.inspect.camera import ModelCamera, WithCamera
from radiation_missions.trials.inspect.scenarios import InspectTrial, scenario_of, settings_for
from radiation_missions.trials.inspect.stores import field


def mission(folder, quiet_turns, frames=None):
    """Inspect the paper's field, and return the time and the memory after each step."""
    site = field(0).sites[0]
    scenario, process, samples = scenario_of(InspectTrial(), site, folder), psutil.Process(), []
    settings = dataclasses.replace(settings_for(site), quiet_turns=quiet_turns)
    plain = KinematicSimulator(scenario, 0)
    simulator = WithCamera(plain, scenario, ModelCamera(scenario, site), 0)
    with contextlib.closing(Inventory(folder / "inventory.db", create=True)) as inventory:
        inspection, command = Inspection(inventory, settings, scenario.grid), Command()
        while not inspection.done:
            simulator.lift = inspection.lift
            now = simulator.step(command)
            if frames is not None and now.look and command == Command():
                frames.append(now.look())
            command = inspection.step(now)
            plain.truth.clear()  # The simulator's record is for scoring, and no part of a robot.
            samples.append((now.time, process.memory_info().rss / 1e6))
    return np.array(samples)


def main():
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        usual = mission(Path(scratch) / "usual", 4)[-1, 0]
        long = mission(Path(scratch) / "long", 99)
        then = long[np.searchsorted(long[:, 0], usual)]
        print(
            f"memory: {then[1]:.0f} MB after {then[0]:.0f} s, and at most",
            f"{long[:, 1].max():.0f} MB in {long[-1, 0]:.0f} s",
        )
        mission(Path(scratch) / "filmed", 4, frames := [])
    seconds, plates = [], []
    for frame in frames:
        began = time.process_time()
        plates.append(len(sight(frame, frame.mount, find_frames)))
        seconds.append(time.process_time() - began)
    for least in (0, 4):
        some = np.array(seconds)[np.array(plates) >= least]
        print(f"{len(some)} frames with {least} plates or more: {1 / some.mean():.0f} a second")


if __name__ == "__main__":
    main()
