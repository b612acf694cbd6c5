"""What an update of the layer costs: over a shift, for a new map, and on a large site.

./run exec env OPENBLAS_NUM_THREADS=1 python benchmarks/prediction.py peer shift map site

`peer` runs this same file on the release in `--peer`, taken from the git history.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np

from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_layer import Layer, LayerSettings

ROOM = 20.0  # m. A larger site is this room again and again.
SOURCES = np.array([[-4, 3, -0.3, 300], [5, 5, -0.3, 250], [3, -6, -0.3, 500]])
WALL = (0.0, 0.2)  # from and to x, in m, across the whole room
ATTENUATION = 8.0  # 1/m
RATE = 10  # readings a second


def folded(places):
    return (places + ROOM / 2) % ROOM - ROOM / 2


def true_rates(places):
    places = folded(places)
    offsets = places[:, None] - SOURCES[:, :3]
    ends = places[:, None, 0].clip(*WALL) - SOURCES[:, 0].clip(*WALL)
    paths = np.abs(ends / offsets[..., 0]) * np.linalg.norm(offsets[..., :2], axis=-1)
    return 2 + (SOURCES[:, 3] * np.exp(-ATTENUATION * paths) / (offsets**2).sum(axis=-1)).sum(1)


def site(side, margin=0.0):
    """Return a map with a room about the origin. Rooms are walled off from each other."""
    corner = -ROOM / 2 - (side - ROOM) // (2 * ROOM) * ROOM - margin
    grid = Grid((corner, corner), 0.05, (round((side + 2 * margin) / 0.05),) * 2)
    line = folded(corner + 0.05 * (np.arange(grid.shape[0]) + 0.5))
    edge = np.abs(line) > ROOM / 2 - 0.2
    return grid, (edge[:, None] | edge | ((line > WALL[0]) & (line < WALL[1]))) * np.int8(100)


class Robot:
    """Drives a Lissajous figure at about 0.35 m/s, in one room or over many."""

    def __init__(self, estimator, side=ROOM, reach=9.0):
        self.layer = Layer(LayerSettings(estimator=estimator), lambda _: None)
        self.layer.set_map(*site(side))
        self.reach, self.step, self.rng = reach, 0, np.random.default_rng(0)

    def read(self, seconds):
        times = (self.step + 1 + np.arange(round(seconds * RATE))) / RATE
        x, y = (self.reach * np.sin(times * 9 / self.reach / turn) for turn in (25, 35.3))
        places, self.step = np.column_stack([x, y, 0 * x]), self.step + len(times)
        counts = self.rng.poisson(true_rates(places) / RATE).astype(float)
        for now, place, count in zip(times.tolist(), places.tolist(), counts.tolist(), strict=True):
            self.layer.add_reading(
                Reading(now, 1 / RATE, RATE * count, "cps", count, "map", tuple(place))
            )

    def drive(self, seconds, period=60):
        for _ in range(round(seconds / period)):
            self.read(period)
            self.layer.mask()

    def timed(self, seconds, update=Layer.mask):
        """Return the median processor time for a second of readings, their fit and their costs."""
        return np.median(
            [spent(lambda: (self.read(1), update(self.layer))) for _ in range(seconds)]
        )


def spent(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def updates(options):
    robot = Robot(options.estimator)
    for _ in range(3):
        robot.drive(120, 10)
        print(robot.timed(30))


def peer(options):
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", options.peer])
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        command = [sys.executable, __file__, "updates", "--estimator", options.estimator]
        theirs, ours = (
            np.array(subprocess.check_output(command, env=os.environ | more).split(), float)
            for more in ({"PYTHONPATH": folder}, {})
        )
    print(f"an update after 2, 5 and 7 minutes: {np.round(1e3 * ours)} ms,", end=" ")
    print(f"{np.round(ours / theirs, 2)} times that of {options.peer}")


def shift(options):
    robot, grid = Robot(options.estimator), site(ROOM)[0]
    truth = true_rates(np.pad(grid.centres().reshape(-1, 2), [(0, 0), (0, 1)])).reshape(grid.shape)
    print("hour  ms an update  median error  cells under half the truth  peak GB")
    for hour in range(1, 9):
        robot.drive(3600, 120)
        each, ratios = robot.timed(30), robot.layer.estimate.rates() / truth
        error, low = np.nanmedian(np.abs(ratios - 1)), (ratios < 0.5).mean()
        print(f"{hour:4}{1e3 * each:14.0f}{error:14.1%}{low:28.2%}{peak_gb():9.2f}", flush=True)
    print(f"{robot.step} readings, {len(robot.layer.survey)} placed, {dict(robot.layer.problems)}")


def new_map(options):
    robot = Robot(options.estimator)
    for readings in (5_000, 50_000):
        robot.drive((readings - robot.step) / RATE, 100)
        maps = [site(ROOM, 0.5 + 0.013 * n) for n in range(9)]
        times = [spent(lambda m=m: (robot.layer.set_map(*m), robot.layer.mask())) for m in maps]
        print(
            f"a new map and its mask after {robot.step} readings: {1e3 * np.median(times):.0f} ms"
        )


def large_site(options):
    def update(layer):
        while fit := layer.begin_fit():
            fit()
        layer.latest_costs()

    for side, reach in ((ROOM, 9.0), (200.0, 9.0), (200.0, 85.0)):
        robot, each = Robot(options.estimator, side, reach), []
        for _ in range(6):
            robot.drive(options.minutes * 10, 30)
            each.append(robot.timed(20, update))
        print(
            f"{side:g} m square, roaming {2 * reach:g} m: an update {1e3 * np.mean(each):.0f} ms,",
            f"the whole mask {1e3 * spent(robot.layer.mask):.0f} ms more, peak {peak_gb():.2f} GB",
        )


def main():
    parts = {"updates": updates, "peer": peer, "shift": shift, "map": new_map, "site": large_site}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--estimator", default="sources")
    parser.add_argument("--peer", default="28a10c4")
    parser.add_argument("--minutes", type=int, default=30, help="of driving on each site")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
