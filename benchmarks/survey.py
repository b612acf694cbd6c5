"""Time a survey of a million readings against scikit-learn's radius regressor, and compare answers.

Usage: ./run exec python benchmarks/survey.py [--readings N] [--side M]
"""

import argparse
import os
import resource
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.neighbors import RadiusNeighborsRegressor

from radiation_analysis.logs.formats import read_log
from radiation_analysis.maps.interpolation import interpolate
from radiation_analysis.maps.sizing import choose_sizes


def write_survey(path, count, side):
    """Scatter readings over a square with a source of 250 cps at 1 m under its middle."""
    random = np.random.default_rng(0)
    points = random.uniform(0, side, (count, 2))
    counts = random.poisson(2 + 250 / (((points - side / 2) ** 2).sum(axis=1) + 0.3**2))
    rows = np.column_stack([points, np.full(count, 0.3), counts, np.ones(count)])
    np.savetxt(path, rows, "%.4f,%.4f,%g,%d,%g", header="x,y,z,cps,duration", comments="")


def peer_rates(log, grid, radius, scale):
    def weights(distances):
        result = np.empty(len(distances), dtype=object)
        for index, row in enumerate(distances):
            result[index] = np.exp(row**2 / (-2 * scale**2))
        return result

    warnings.filterwarnings("ignore", "One or more samples have no neighbors")
    model = RadiusNeighborsRegressor(radius, weights=weights).fit(log.points[:, :2], log.values)
    cells = grid.centres().reshape(-1, 2)
    parts = np.array_split(cells, len(cells) // 10_000 + 1)  # All at once would take 5 GB.
    return np.concatenate([model.predict(part) for part in parts]).reshape(grid.shape)


def timed(function, *arguments, **options):
    """Return the result and the processor time, which other work on the machine changes little."""
    start = sum(os.times()[:4])
    return function(*arguments, **options), sum(os.times()[:4]) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=1_000_000)
    parser.add_argument("--side", type=float, default=50.0, help="of the surveyed square, in m")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "survey.csv"
        write_survey(path, options.readings, options.side)
        command = ["gzrad", "survey", path, "-o", folder]
        whole = min(
            timed(subprocess.run, command, check=True, capture_output=True)[1] for _ in "12"
        )
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        log = read_log(path)
    sizes = choose_sizes(log.points, None, None, None)
    interpolate(log, *sizes)  # loads the compiled code
    estimate, ours = timed(interpolate, log, *sizes)
    print(f"{len(log.values):,} readings, {sizes[0].shape} cells, radius {sizes[1]} m")
    print(f"whole command: {whole:.2f} s, {memory:.0f} MB\ninterpolation: {ours:.2f} s", flush=True)
    rates, theirs = timed(peer_rates, log, *sizes)
    print(f"scikit-learn: {theirs:.1f} s, {theirs / ours:.0f} times the interpolation,")
    print(f"  and {theirs / whole:.1f} times the whole command")
    np.testing.assert_allclose(estimate.rates, rates, rtol=1e-9)
    print(f"largest difference: {np.nanmax(np.abs(estimate.rates - rates)):.1e} cps")


if __name__ == "__main__":
    main()
