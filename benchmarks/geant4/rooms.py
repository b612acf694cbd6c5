"""Photon transport in whole rooms, against Geant4. With --run, Geant4 fills the stored table."""

import argparse
import csv
import io
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import runner
from room_cases import ROOMS
from scipy.stats import qmc

from gazebo_radiation import load_scene
from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.physics.substances import named
from radiation_core.files import write_atomic
from radiation_core.report import plots

TABLE = Path(__file__).with_name("rooms.csv")
SUBSTANCES = {name: named(name) for name in ("air", "concrete", "steel", "lead", "water", "soil")}
ERROR = 0.028  # relative, of one sigma


def stored():
    """Return Geant4's H*(10) in µSv/h for 1 Bq, and its relative error, by room and point."""
    with open(TABLE, encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    return {(room, point): (float(dose), float(error)) for room, point, dose, error in rows}


def run_geant4(room, seconds):
    text = f"{room.geant4(room.points)} run {ERROR} {seconds} {ROOMS.index(room) + 1}"
    ((histories, used, *tallies),) = runner.results("rooms", SUBSTANCES, text)
    print(f"{room.name}: {histories:.3g} histories in {used:.0f} s", flush=True)
    found = zip(room.points, tallies[::2], tallies[1::2], strict=True)
    known = (stored() if TABLE.exists() else {}) | {(room.name, p.label): r for p, *r in found}
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(["room", "point", "dose", "dose_error"])
    writer.writerows([*key, f"{dose:.4g}", f"{error:.4f}"] for key, (dose, error) in known.items())
    write_atomic(TABLE, file.getvalue())


def scene_of(room):
    with tempfile.TemporaryDirectory() as folder:
        scene = load_scene(room.write_world(Path(folder)))
        scene.placed_field()  # It reads the mesh.
    return scene


def ours(room, **options):
    """Yield each point's estimate, with the default settings but for `options`."""
    scene = scene_of(room)
    for number, point in enumerate(room.points):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            detector = f"p{number}" if point.aim else None
            yield scene.estimate(point.at, *scene.view(detector, "h10", **options))


def live(room):
    """Yield each point's value as a running world has it, from the bank."""
    scene = scene_of(room)
    for number, point in enumerate(room.points):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            view, pose = scene.view(f"p{number}" if point.aim else None, "h10")
            yield scene.estimate(point.at, view.with_transport(LIVE), pose).values


def over_sphere(room, point):
    """Return our values at places that fill the sphere in which Geant4 tallied a point."""
    offsets = qmc.Sobol(3, seed=0).random(512) * 2 - 1
    places = point.at + point.radius * offsets[np.linalg.norm(offsets, axis=1) < 1]
    scene = scene_of(room)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        parts = np.array_split(places, 8)  # so few that each is followed anew, as in `probe`
        return np.concatenate([scene.field(part, tolerance=0.15) for part in parts])


def picture(rows):
    figure = plots.new_figure(11, 1 + 0.24 * len(rows))
    near, far = figure.subplots(1, 2, sharey=True)
    labels, ratios, errors, straight = zip(*rows, strict=True)
    near.errorbar(ratios, labels, xerr=errors, fmt="o")
    near.set(xlim=(0.55, 1.3), title="Transport over Geant4, with two standard errors")
    far.semilogx([max(ratio, 1e-5) for ratio in straight], labels, "s", color="C1")
    far.set(title="Straight rays over Geant4")
    for axes in (near, far):
        axes.axvspan(0.9, 1.1, color="#e4e7eb", zorder=0)
    near.invert_yaxis()
    return plots.to_png(figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rooms", nargs="*", help="by default, all")
    parser.add_argument("--run", action="store_true")
    parser.add_argument("--seconds", type=float, default=1800, help="Geant4's most, for a room")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    rooms = [room for room in ROOMS if room.name in options.rooms or not options.rooms]
    if options.run:
        runner.build()
        for room in rooms:
            run_geant4(room, options.seconds)
        return
    rows, known = [], stored()
    for room in rooms:
        rest = zip(ours(room, transport=False), list(live(room)), strict=True)
        start = time.process_time()
        for point, found, (straight, running) in zip(
            room.points, ours(room, seed=options.seed), rest, strict=True
        ):
            dose, error = known[room.name, point.label]
            ratio, own = found.values / dose, found.errors / dose
            label = f"{room.name}, {room.nuclide}: {point.label}"
            rows.append((label, ratio, 2 * (own**2 + error**2) ** 0.5, straight.values / dose))
            used = time.process_time() - start
            verdict = "ok" if abs(ratio - 1) <= 0.1 + 2 * error else "MISS"
            print(
                f"{label:<48} {ratio:.3f} ± {own:.3f} (Geant4 ± {error:.3f}) {verdict:<4} "
                f"flags {found.flags}, {used:.2f} s; live {running / dose:.2f}; "
                f"straight rays {rows[-1][3]:.2g}"
            )
            if abs(ratio - 1) > 0.1 and not point.aim:
                spread = over_sphere(room, point) / dose
                print(
                    f"    over Geant4's sphere: {spread.mean():.3f}, "
                    f"from {spread.min():.2f} to {spread.max():.2f}"
                )
            start = time.process_time()
    if options.picture:
        write_atomic(options.picture, picture(rows))


if __name__ == "__main__":
    main()
