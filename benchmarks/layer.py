"""Time the layer: adding a reading, and, apart from that, publishing, redrawing and autosaving.

Run: ./run exec python benchmarks/layer.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from rclpy.serialization import serialize_message

from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_core.ros.grids import grid_to_message
from radiation_core.transforms import from_xyz_rpy
from radiation_layer import Layer, LayerSettings
from radiation_layer.ros.estimate import estimate_to_message
from radiation_layer.survey.autosave import Autosave

COUNT = 10_000
BATCH = 250
RATE = 10  # readings a second


def seconds(work, repeats=1):
    """Return the median processor time that `work()` takes."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def drive(layer, first, count):
    """Drive a figure of eight at about 0.4 m/s, and return the time for each reading.

    Each reading comes with a pose, and is placed between two poses.
    """
    half = 0.45 * layer.estimate.grid.extent[1]
    rng = np.random.default_rng(first)
    steps = []
    for t in (np.arange(first, first + count) / RATE).tolist():
        angle = 0.3 * t / half
        pose = from_xyz_rpy(half * (1.1 + np.sin(angle)), half * (1.1 + np.sin(2 * angle) / 2))
        counts = float(rng.poisson(3))
        reading = Reading(t, 1 / RATE, counts * RATE, counts=counts, frame="base_link")
        steps.append((t, pose, reading))

    def add_all():
        for t, pose, reading in steps:
            layer.add_pose("map", "base_link", t, pose)
            layer.add_reading(reading)

    return seconds(add_all) / count


def publish(layer):
    mask = grid_to_message(layer.estimate.grid, layer.mask(), "map", 0.0)
    serialize_message(mask)
    serialize_message(estimate_to_message(layer, mask.header))


def make_layer(side):
    layer = Layer(LayerSettings(estimator="interpolation"), lambda _: None)
    layer.set_map(Grid((0.0, 0.0), 0.05, (side, side)), np.zeros((side, side), dtype=np.int8))
    return layer


def time_grids(sides):
    # Batches take turns, so that other work on the machine slows every grid alike.
    layers = [make_layer(side) for side in sides]
    batches = [[drive(layer, i, BATCH) for layer in layers] for i in range(0, COUNT, BATCH)]
    for side, layer, each in zip(sides, layers, np.median(batches, axis=0), strict=True):
        report(side, layer, each)


def report(side, layer, each):
    assert len(layer.survey) == COUNT - 1, layer.problems  # The first has no pose before it.
    sending = seconds(lambda: publish(layer), 5)
    redrawing = seconds(lambda: layer.configure(layer.settings), 3)
    print(f"| {side}² | {1 / each:,.0f} | {sending * 1e3:.1f} ms | {redrawing:.2f} s |")


def time_autosave(folder):
    layer = make_layer(200)
    autosave = Autosave(folder / "survey.csv", layer, print)
    for size in (100, 3 * COUNT):
        drive(layer, len(layer.survey) + 1, size - len(layer.survey))
        autosave.save()
        times = []
        for _ in range(20):
            drive(layer, len(layer.survey) + 1, RATE)
            times.append(seconds(autosave.save))
        print(f"autosave of {RATE} readings after {size}: {np.median(times) * 1e3:.2f} ms")
    autosave.close()


if __name__ == "__main__":
    print(f"| cells | readings a second | both messages | redraw of {COUNT:,} readings |")
    time_grids([200, 4000])
    with tempfile.TemporaryDirectory() as name:
        time_autosave(Path(name))
