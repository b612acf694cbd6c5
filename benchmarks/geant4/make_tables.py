"""Compute the scatter tables that the product ships: what leaves bare spheres round a source."""

import argparse
import io
import os

import numpy as np
import runner

from gazebo_radiation.physics.scatter_tables import NODES, PATH
from gazebo_radiation.physics.substances import named
from radiation_core.files import write_atomic

MATERIALS = ["polyethylene", "water", "concrete", "iron", "heavy_concrete", "tungsten", "lead"]
DEPTHS = [0.25, 0.6, 1, 1.5, 2, 2.7, 3.5, 4.5, 5.5, 7, 8.5, 10, 12, 14, 16.5, 19, 22, 25]
# Just below and above the K edges of barium, tungsten and lead, where fluorescence sets in.
EDGES = [37.0, 38.0, 69.0, 70.0, 87.5, 88.5]
ENERGIES = sorted(
    [
        16,
        22,
        30,
        45,
        55,
        100,
        120,
        150,
        200,
        280,
        400,
        550,
        800,
        1100,
        1600,
        2400,
        4000,
        6500,
        10000,
        *EDGES,
    ]
)


def case(name, energy, histories, seed):
    path = 1 / named(name).mu([energy])[0]
    radii = " ".join(str(depth * path) for depth in DEPTHS)
    # Following electrons makes the high energies slow, and their build-up is small and smooth.
    count = histories // 3 if energy > 2000 else histories
    return (
        f"sphere {name} {2 * DEPTHS[-1] * path} line {energy} 1 1 levels {len(DEPTHS)} {radii} "
        f"step {path} score ladder {NODES} run {count // 20 * 20} {seed}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=40_000)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    runner.build()
    pairs = [(name, energy) for name in MATERIALS for energy in ENERGIES]
    cases = [case(*pair, options.histories, seed) for seed, pair in enumerate(pairs, 1)]
    results = runner.run({name: named(name) for name in MATERIALS}, cases, options.processes)
    tables, errors = [], []
    for (name, energy), (mu, batches) in zip(pairs, results, strict=True):
        batches = batches.reshape(runner.BATCHES, len(DEPTHS), NODES)
        # Each is relative to Geant4's own uncollided photons at that radius.
        depths = np.array(DEPTHS) * mu / named(name).mu([energy])[0]
        batches = batches * np.exp(depths)[:, None]
        tables.append(batches.mean(axis=0))
        totals = 1 + batches.sum(axis=2)
        errors.append(totals.std(axis=0, ddof=1) / np.sqrt(runner.BATCHES) / totals.mean(axis=0))
    file = io.BytesIO()
    np.savez_compressed(
        file,
        geant4=runner.version(),
        materials=MATERIALS,
        energies=np.array(ENERGIES, float),
        depths=np.array(DEPTHS, float),
        photons=np.reshape(tables, (len(MATERIALS), len(ENERGIES), len(DEPTHS), NODES)).astype(
            "f4"
        ),
    )
    write_atomic(PATH, file.getvalue())
    print("Statistical error of the build-up, median and worst over materials and energies:")
    for depth, column in zip(DEPTHS, np.transpose(errors), strict=True):
        print(f"  {depth:5g} mean free paths: {np.median(column):.1%}, {column.max():.1%}")


if __name__ == "__main__":
    main()
