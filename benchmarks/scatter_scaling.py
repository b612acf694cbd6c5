"""How the scatter's time and memory grow with a world's solids, and with its floor."""

import multiprocessing
import os
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from gazebo_radiation.physics.quantities import LIVE
from scatter_load import scene_of, store

CASES = {
    "100 drums": {"drums": 100, "columns": 10, "spacing": 10**0.5},
    "ten times the drums, on that floor": {"drums": 1000, "columns": 32},
    "100 drums on a tenth of that floor": {"drums": 100, "columns": 10},
}


def cost(options):
    """Return the time in s and the memory in MB to fill a bank and take 300 places from it."""
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as os.environ["GZRAD_CACHE"]:
        scene = scene_of(*store(sources=10, **options))
        view, pose = scene.view()
        width = 0.9 * options["columns"] * options.get("spacing", 1)
        points = np.random.default_rng(0).uniform([0, 0, 1], [width, 1.6 * width, 1], (300, 3))
        scene.field([0, 0, 2], tolerance=1)
        start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        scene.estimate(points, view.with_transport(LIVE), pose)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, (peak - before) / 1e3


if __name__ == "__main__":
    found = []
    for name, options in CASES.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            found.append(fresh.submit(cost, options).result())
        print(f"{name}: {found[-1][0]:.1f} s and {found[-1][1]:.0f} MB", flush=True)
    few, many, small = np.array(found)
    print("Ten times the solids: {:.1f} times the time, {:.1f} the memory".format(*many / few))
    print("Ten times the floor: {:.1f} times the time, {:.1f} the memory".format(*few / small))
