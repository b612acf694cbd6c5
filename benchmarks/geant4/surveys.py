"""Twins from surveys that Geant4 made. With --run, it fills the stored table.

`locate` gets the room with no source, the nuclide, and the readings at two heights. The twin is
then compared with Geant4 at two other heights, between the readings, as means over its spheres.
"""

import argparse
import csv
import io
import itertools
import tempfile
import warnings
from pathlib import Path

import numpy as np
import runner
from room_cases import ROOMS, Point
from rooms import SUBSTANCES, scene_of
from scipy.stats import qmc

from gazebo_radiation import load_scene
from gazebo_radiation.scene.floor_plan import obstacles, solid_bounds
from radiation_analysis.logs.formats import read_log
from radiation_analysis.twin.job import Request, make_twin
from radiation_core.files import write_atomic

TABLE = Path(__file__).with_name("surveys.csv")
NAMES = ("one bend", "low wall", "drum store", "lead pot")
ACTIVITY = 1e10  # Bq
RADIUS, SPACING = 0.2, 0.6  # m, of Geant4's spheres and between the readings
SURE = 0.07  # Geant4's most error at a point that the twin is judged by


def places(room, heights, shift, spacing):
    """Return a lattice's points that are clear of the solids and of the source."""
    scene = scene_of(room)
    low, high = solid_bounds(scene)[:, :2]
    axes = (np.arange(a + 0.75 + shift, b - 0.5, spacing) for a, b in zip(low, high, strict=True))
    points = np.array(list(itertools.product(*axes, heights)))
    around = points[:, None] + 1.1 * RADIUS * np.array(
        list(itertools.product((-1, 0, 1), repeat=3))
    )
    is_clear = (obstacles(scene).solid_at(around.reshape(-1, 3)).reshape(-1, 27) < 0).all(axis=1)
    return points[is_clear & (np.linalg.norm(points - room.source, axis=1) > 0.7)].round(3)


def stored():
    """Return rows of x, y, z, µSv/h for 1 Bq and its relative error, by room and use."""
    found = {}
    with open(TABLE, encoding="utf-8") as file:
        for room, use, *numbers in list(csv.reader(file))[1:]:
            found.setdefault((room, use), []).append(list(map(float, numbers)))
    return {key: np.array(rows) for key, rows in found.items()}


def run_geant4(room, seconds):
    sets = {
        "survey": places(room, (0.5, 1.3), 0, SPACING),
        "check": places(room, (0.9, 1.8), SPACING / 2, 1.5 * SPACING),
    }
    points = np.vstack(list(sets.values()))
    spheres = [Point("", tuple(at), RADIUS) for at in points.tolist()]
    text = f"{room.geant4(spheres)} run 0.03 {seconds} {100 + ROOMS.index(room)}"
    ((_, _, *tallies),) = runner.results("rooms", SUBSTANCES, text)
    rows = np.split(np.column_stack([points, np.reshape(tallies, (-1, 2))]), [len(sets["survey"])])
    known = (stored() if TABLE.exists() else {}) | {
        (room.name, use): own for use, own in zip(sets, rows, strict=True)
    }
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(["room", "use", "x", "y", "z", "dose", "dose_error"])
    writer.writerows(
        [*key, *(f"{n:.4g}" for n in row)] for key, own in known.items() for row in own
    )
    write_atomic(TABLE, file.getvalue())


def twin_of(room, folder):
    """Return the result of `locate`, and the twin's dose over Geant4's at the other points."""
    survey, check = (stored()[room.name, use] for use in ("survey", "check"))
    rows, path = np.column_stack([survey[:, :3], ACTIVITY * survey[:, 3]]), folder / "survey.csv"
    np.savetxt(path, rows, "%.5g", ",", header="x,y,z,usv_h", comments="")
    asked = Request(room.write_world(folder, False), folder / "twin", nuclides=[room.nuclide])
    result, check = make_twin(read_log(path), path, asked)[0], check[check[:, 4] <= SURE]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scene = load_scene(result["world"])
        offsets = 2 * qmc.Sobol(3, seed=0).random(32) - 1
        spheres = check[:, None, :3] + RADIUS * offsets[np.linalg.norm(offsets, axis=1) < 1]
        doses = scene.field(spheres, quantity="h10", tolerance=0.1).mean(axis=1)
    return result, doses / (ACTIVITY * check[:, 3])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rooms", nargs="*", default=NAMES)
    parser.add_argument("--run", action="store_true")
    parser.add_argument("--seconds", type=float, default=120, help="Geant4's most, for a room")
    parser.add_argument("-o", "--output", type=Path, help="where to keep the twins")
    options = parser.parse_args()
    if options.run:
        runner.build()
    for room in (room for room in ROOMS if room.name in options.rooms):
        if options.run:
            run_geant4(room, options.seconds)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            (folder := (options.output or Path(scratch)) / room.name).mkdir(
                parents=True, exist_ok=True
            )
            result, ratios = twin_of(room, folder)
        sources = result["sources"]
        print(
            f"{room.name}: {result['readings']} readings; {len(sources)} sources with "
            f"{sum(each['activity'] for each in sources) / ACTIVITY:.3f} of the activity; dose "
            f"{ratios.min():.2f} to {ratios.max():.2f} at {len(ratios)} other points, "
            f"{np.count_nonzero(np.abs(ratios - 1) > 0.25)} of them over 25% off",
            *(f"\n    warning: {text}" for text in result["warnings"]),
            flush=True,
        )


if __name__ == "__main__":
    main()
