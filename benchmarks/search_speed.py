"""The processor time of the search's update, and the speed of the Gymnasium environment.

./run exec env OPENBLAS_NUM_THREADS=1 python benchmarks/search_speed.py
"""

import time

import gymnasium
import numpy as np

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_core.readings import Readings
from radiation_layer import Measurement
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.likelihood import Prior
from radiation_layer.inference.pooling import BatchPool
from radiation_layer.inference.posterior import Posterior
from radiation_missions.missions.search.active import ActiveSearch
from radiation_missions.missions.search.area import Area
from radiation_missions.missions.search.settings import SearchSettings

GRID = Grid((-10.0, -10.0), 0.1, (200, 200))
SOURCES = np.array([[-6, 5, 8], [3, 3, 10], [-3, -8, 20], [-1, -2, 30], [7, -5, 5], [7, 7, 15.0]])


def update():
    rng, dead_time = np.random.default_rng(0), DeadTime(19.7e-6)
    area = Area(GRID, np.zeros(GRID.shape, np.int8), (0, 0), 0.5)
    search, spent = (
        ActiveSearch(
            area,
            Posterior(
                BatchPool(DetectorModel(dead_time=dead_time)), ForwardModel(), Prior(0.0, 0.1)
            ),
            SearchSettings(),
        ),
        [],
    )
    for t in range(1020):
        x, y = 9.5 * np.sin(t / 27), 9.5 * np.sin(t / 38.2)
        squares = ((SOURCES[:, :2] - (x, y)) ** 2).sum(axis=1) + 0.19**2
        shown = dead_time.observed(200 + (1e3 * SOURCES[:, 2] / squares).sum())
        counts = float(rng.poisson(shown * rng.normal(1, 0.1)))
        search.add(Measurement(x, y, 0.19, Reading(t, 1.0, counts, counts=counts)))
        if t >= 1000 or t % 50 == 49:
            start = time.process_time()
            search.posterior.readings.add(search._new)
            search._new = Readings()
            search.posterior.update()
            search._goal = None
            middle = time.process_time()
            search.next_goal(x, y, True)
            spent.append([middle - start, time.process_time() - middle])
    alone, whole = np.median(spent[-20:], axis=0)
    count = len(search.posterior.solutions[0].sources)
    print(f"1,000 readings, {count} sources: update {alone:.3f} s, whole decision {whole:.3f} s")


def environment():
    env, spent, steps = gymnasium.make("radiation_missions.learning:RadiationAvoid-v0"), 0.0, 0
    for seed in range(10):
        env.reset(seed=seed)
        start = time.process_time()
        for _ in range(250):
            env.step(np.float32([0.5, 1]))
        spent, steps = spent + time.process_time() - start, steps + 250
    print(f"the environment: {steps / spent:.0f} times real time, without resets")


if __name__ == "__main__":
    update()
    environment()
