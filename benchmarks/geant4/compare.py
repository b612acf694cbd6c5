"""Geant4's results for cases, the product's, and the ratios between them."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import runner
from cases import MATERIALS

from gazebo_radiation import load_scene
from gazebo_radiation.physics.substances import named
from radiation_core.files import write_atomic

# For 1 Bq: the fluence rate in 1/(cm² s), and H*(10) in µSv/h. The error is relative, of one sigma.
COLUMNS = ["case", "uncollided", "dose", "dose_error"]
ERROR = 0.03


def transport(cases, path, effort, processes):
    """Run Geant4, and store its results."""
    runner.build()
    counts = [
        effort * (1 if case.form == "sphere" else 15 if case.form == "drum" else 5)
        for case in cases
    ]
    counts = [
        count * (4 if case.depth < 1 else 1) for count, case in zip(counts, cases, strict=True)
    ]
    results = _run(cases, counts, processes, 1000)
    # A first run that is too rough only tells how long the second must be.
    errors = np.array([_error(batches[:, 1]) for _, batches in results])
    rough = np.flatnonzero(errors > ERROR).tolist()
    longer = [20 * round(counts[i] * (errors[i] / ERROR) ** 2 * 1.3 / 20) for i in rough]
    for i, result in zip(
        rough, _run([cases[i] for i in rough], longer, processes, 2000), strict=True
    ):
        results[i] = result
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    for case, (_, batches) in zip(cases, results, strict=True):
        uncollided, dose = batches.T
        numbers = [uncollided.mean(), dose.mean(), _error(dose)]
        writer.writerow([case.label, *(f"{number:.5g}" for number in numbers)])
    write_atomic(path, file.getvalue())


def _run(cases, counts, processes, seed):
    pairs = enumerate(zip(cases, counts, strict=True), seed)
    texts = [case.geant4(count, own) for own, (case, count) in pairs]
    return runner.run({name: named(name) for name in MATERIALS}, texts, processes)


def _error(batches):
    return batches.std(ddof=1) / np.sqrt(len(batches)) / batches.mean()


def stored(path):
    with open(path, encoding="utf-8") as file:
        return {
            row.pop("case"): {k: float(v) for k, v in row.items()} for row in csv.DictReader(file)
        }


def _scene(case):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.sdf"
        path.write_text(case.world())
        return load_scene(path)


def transported(case, reference):
    """Return the product's dose by transport, over Geant4's."""
    return float(_scene(case).field(case.typical_point(), transport=True)) / reference["dose"]


def ratios(case, reference):
    """Return the product's coefficient, dose, and dose with no build-up, each over Geant4's."""
    scene, points = _scene(case), case.points()

    def mean(quantity, buildup):
        return scene.field(points, quantity=quantity, buildup=buildup, transport=False).mean()

    photons = scene.sources[0].emission.radiation("gamma", None)[1].sum()
    unshielded = np.mean(photons / (4e4 * np.pi * (points**2).sum(axis=1)))
    theirs = np.log(reference["uncollided"] / unshielded)
    coefficient = np.log(mean("fluence", False) / unshielded) / theirs
    return (
        coefficient,
        mean("h10", True) / reference["dose"],
        mean("h10", False) / reference["dose"],
    )
