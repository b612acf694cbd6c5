"""Whether a predicting estimator keeps up with 10 Hz for an hour, and is as fast at its end.

./run exec env OPENBLAS_NUM_THREADS=1 python benchmarks/prediction.py --estimator sources
"""

import argparse
import time

import numpy as np

from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_layer import Layer, LayerSettings

GRID = Grid((-10.0, -10.0), 0.05, (400, 400))
SOURCES = np.array([[-4, 3, -0.3, 300], [5, 5, -0.3, 250], [3, -6, -0.3, 500]])
WALL = (0.0, 0.2)  # from and to x, in m, across the whole room
ATTENUATION = 8.0  # 1/m


def true_rates(places):
    offsets = places[:, None] - SOURCES[:, :3]
    ends = places[:, None, 0].clip(*WALL) - SOURCES[:, 0].clip(*WALL)
    paths = np.abs(ends / offsets[..., 0]) * np.linalg.norm(offsets[..., :2], axis=-1)
    return 2 + (SOURCES[:, 3] * np.exp(-ATTENUATION * paths) / (offsets**2).sum(axis=-1)).sum(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimator", default="sources")
    parser.add_argument("--timed", type=int, default=20, help="s with masks, of every 10 minutes")
    options = parser.parse_args()
    layer = Layer(LayerSettings(estimator=options.estimator, overload_rate="none"), print)
    xs = GRID.centres()[..., 0]
    layer.set_map(GRID, (100 * ((xs > WALL[0]) & (xs < WALL[1]))).astype(np.int8))
    times = np.arange(1, 36_001) / 10
    places = np.column_stack([9 * np.sin(times / 25), 9 * np.sin(times / 35.3), 0 * times])
    counts = np.random.default_rng(0).poisson(true_rates(places) / 10).astype(float)
    centres = np.pad(GRID.centres().reshape(-1, 2), [(0, 0), (0, 1)])
    truth, spent = true_rates(centres).reshape(GRID.shape), 0.0
    print("minute  processor s for each s  median error  cells under half the truth")
    for step, (now, place, count) in enumerate(zip(times, places, counts, strict=True), start=1):
        is_timed = -step % 6000 < 10 * options.timed
        start = time.process_time()
        layer.add_reading(Reading(now, 0.1, 10 * count, "cps", count, "map", tuple(place)))
        if is_timed and step % 2 == 0:  # the node's default of five masks a second
            layer.mask()
        spent += is_timed * (time.process_time() - start)
        if step % 6000 == 0:
            ratios = layer.estimate.rates() / truth
            error, low = np.nanmedian(np.abs(ratios - 1)), (ratios < 0.5).mean()
            print(f"{now / 60:6.0f}{spent / options.timed:24.2f}{error:14.1%}{low:28.2%}")
            spent = 0.0


if __name__ == "__main__":
    main()
