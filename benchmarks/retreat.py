"""How much of its budget a robot has used when it is home, after heading straight for a source.

Run: ./run exec python benchmarks/retreat.py
"""

import itertools
import math

import numpy as np

from radiation_core.reading import Reading
from radiation_layer.retreat.guard import Guard
from radiation_layer.retreat.settings import RetreatSettings

SPEED, TURN, TICK = 0.4, 3.0, 0.1  # m/s, s, s


def share_used(budget, ticks, return_speed, seed):
    """The source gives 250 cps at 1 m, and is 8 m ahead. A reading comes every `ticks` ticks."""
    guard = Guard(RetreatSettings(f"{budget} counts", return_speed=return_speed))
    random = np.random.default_rng(seed)
    x, dose, counts, turned = 0.0, 0.0, 0, math.inf
    for tick in itertools.count(1):
        now = tick * TICK
        guard.add_pose(x, 0.0, 0.0)
        x += TICK * (SPEED if now < turned else 0.0 if now < turned + TURN else -SPEED)
        dose += (expected := TICK * 250 / (8 - x) ** 2)
        counts += random.poisson(expected)
        if tick % ticks == 0:
            guard.add_reading(Reading(now, ticks * TICK, counts / (ticks * TICK)), now)
            counts = 0
        if guard.step(now):
            turned = min(turned, now)
        if x < 0:
            return dose / budget


if __name__ == "__main__":
    print("| `return_speed` | least | median | most |")
    for speed in (0.2, SPEED):
        runs = itertools.product((400, 1500), (1, 10), [speed], range(30))
        shares = np.percentile([share_used(*run) for run in runs], [0, 50, 100])
        print(f"| {speed} m/s | {' | '.join(f'{share:.0%}' for share in shares)} |")
