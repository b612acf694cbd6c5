"""The processor time that transport needs, beside analogue Geant4's for the same error.

Each side's figure of merit is 1 / (relative error² × time). Neither's start-up is counted.
"""

import argparse
import os
import tempfile
import time
import warnings

import numpy as np
import runner
from room_cases import ROOMS
from rooms import SUBSTANCES, scene_of

from gazebo_radiation.geometry import threads
from gazebo_radiation.scene.floor_plan import floor_plan, solid_bounds
from radiation_core.grid import Grid

CASES = [("bare room", 1), ("one bend", 1), ("lead pot", 0), ("corridor", 1), ("drum store", 1)]
MAPS = ["bare room", "one bend"]
CELL = 0.1  # m: twice a map's usual side, which gives Geant4 four times the tracks


def ours(scene, at, seed, tolerance=0.05):
    """Return the squared relative error, the processor time and the wall time."""
    view = scene.view(None, "h10", transport=True, tolerance=tolerance, seed=seed)
    start = time.process_time(), time.perf_counter()
    found = scene.estimate(at, *view)
    used, wall = time.process_time() - start[0], time.perf_counter() - start[1]
    return (found.errors / found.values) ** 2, used, wall


def whole_map(name, seconds):
    """Compare the median cell that is in no solid. Geant4's cells are cubes."""
    (room,) = (room for room in ROOMS if room.name == name)
    scene = scene_of(room)
    low, high = solid_bounds(scene)[:, :2]
    grid = Grid.covering(low, high, CELL)
    cells = (*grid.origin, 1 - CELL / 2, *grid.shape[::-1], CELL, CELL)
    text = f"{room.geant4([], analogue=True)} cells {' '.join(map(str, cells))} run 0 {seconds} 1"
    ((_, theirs, *tallies),) = runner.results("rooms", SUBSTANCES, text)
    doses, errors = np.reshape(tallies, (-1, 2)).T
    points = np.dstack([grid.centres(), np.ones(grid.shape)]).reshape(-1, 3)
    with tempfile.TemporaryDirectory() as os.environ["GZRAD_CACHE"]:
        scene.field(points[:65], tolerance=0.2)  # It loads the compiled code.
        start = time.process_time()
        found = scene.estimate(points, *scene.view(None, "h10"))
        used = time.process_time() - start
    free = ~floor_plan(scene, grid, 1 - CELL / 2, 1 + CELL / 2).ravel()
    own, error = np.median((found.errors / found.values)[free]), np.median(errors[free])
    gain, ratio = error**2 * theirs / (own**2 * used), np.median(found.values[free] / doses[free])
    print(
        f"{name}, a map of {len(points)} cells: ours {own:.1%} in {used:.1f} s, Geant4 {error:.1%} "
        f"in {theirs:.0f} s. For the same error it takes {gain:.0f} times as long. "
        f"The median cell is {ratio:.2f} of Geant4's",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of Geant4, for each case")
    seconds = parser.parse_args().seconds
    runner.build()
    warnings.simplefilter("ignore")
    for name, number in CASES:
        (room,) = (room for room in ROOMS if room.name == name)
        point, scene = room.points[number]._replace(radius=0.25), scene_of(room)
        text = f"{room.geant4([point], analogue=True)} run 0 {seconds} 1"
        ((_, theirs, _, error),) = runner.results("rooms", SUBSTANCES, text)
        variance, used, _ = np.mean([ours(scene, point.at, n) for n in range(6)][1:], axis=0)
        ratio = error**2 * theirs / (variance * used)
        print(
            f"{name}, {point.label}: ours {variance**0.5:.1%} in {used:.2f} s, Geant4 {error:.1%} "
            f"in {theirs:.0f} s. For the same error it takes {ratio:.0f} times as long",
            flush=True,
        )
    for name in MAPS:
        whole_map(name, 2 * seconds)
    walls = []
    for count in (1, 2) * 3:
        threads.available_threads = lambda count=count: count
        walls.append(ours(scene, point.at, 0, 0.02)[2])
    gain = min(walls[::2]) / min(walls[1::2])
    print(f"Two threads give {gain:.2f} times one, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
