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
    texts = [
        case.geant4(count, 1000 + i)
        for i, (case, count) in enumerate(zip(cases, counts, strict=True))
    ]
    results = runner.run({name: named(name) for name in MATERIALS}, texts, processes)
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    for case, (_, batches) in zip(cases, results, strict=True):
        uncollided, dose = batches.T
        numbers = [uncollided.mean(), dose.mean(), _error(dose)]
        writer.writerow([case.label, *(f"{number:.5g}" for number in numbers)])
    write_atomic(path, file.getvalue())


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
