"""Counts from a world that is written by hand, and transported point by point with no bank."""

import contextlib
import json
import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.physics.quantities import MonteCarlo
from radiation_core.readings import Readings
from radiation_core.transforms import from_xyz_rpy
from radiation_missions.assay.hollows import fit_with_hollows
from radiation_missions.missions.inspection.containers import Container
from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.missions.inspection.manifest import Listed
from radiation_missions.missions.inspection.settings import InspectionSettings, Kind
from sdf_text import box, collision, detector, material, model, world

# Each has its x, its filling, its nuclide and its true Bq. C has been emptied.
DRUMS = {"A": (0, "concrete", "Cs-137", 8e8), "B": (0.65, "water", "Co-60", 2e8)}
DRUMS["C"] = 1.3, None, None, 0
MANIFEST = """id,activity (MBq),nuclide,filling
A,800,Cs-137,concrete
B,200,Co-60,water
C,500,Cs-137,water
"""
STRAYED = "the counts stray by 19% from the strengths"
COUNTER = '<sensitivity type="gaussian" fwhm="38 deg"/><effective_area>2 cm2</effective_area>'


def drum(name, x, filling, nuclide, activity):
    inside = f'<filling name="{filling}"/>' * bool(filling)
    steel = f'<rad:material name="steel" thickness="1.2 mm">{inside}</rad:material>'
    load = f"<nuclide>{nuclide}</nuclide><volume/><activity>{activity} Bq</activity>"
    body = collision("<cylinder><radius>0.29</radius><length>0.88</length></cylinder>", steel)
    return model(name, body, f"<rad:source>{load}</rad:source>" * bool(activity), at=(x, 0, 0.44))


def stored(path, counts, **settings):
    with contextlib.closing(Inventory(path, create=True)) as inventory:
        visit = inventory.begin(InspectionSettings(**settings))
        visit.is_finished, kind = True, Kind(0.29, 0.88, "side")
        visit.doubts.append(STRAYED)
        found = [
            Container(n, name, x, 0, 0.44, math.pi / 2, seconds=1, strength=1, kind=kind)
            for n, (name, (x, *_)) in enumerate(DRUMS.items())
        ]
        inventory.save(visit, found, counts)
    return path


def test_activities_allow_for_fillings_and_neighbours_and_an_emptied_drum_is_flagged(
    gzrad, write, tmp_path
):
    floor = model("floor", collision(box(8, 8, 0.3), material("concrete"), (0, 0, -0.15)))
    parts = [drum(name, *figures) for name, figures in DRUMS.items()]
    scene = load_scene(write(world(floor, model("probe", detector(settings=COUNTER)), *parts)))
    places = [(x, y, 0.44) for x in (0, 0.33, 0.65, 1.0, 1.3) for y in (0.65, -0.8)]
    poses = np.array([from_xyz_rpy(*at, yaw=-math.copysign(math.pi / 2, at[1])) for at in places])
    places += [(x, 0.9, 0.44) for x in (0, 1.3)]  # These face away, and count the background.
    poses = np.concatenate([poses, [from_xyz_rpy(*at, yaw=math.pi / 2) for at in places[-2:]]])
    view = scene.view("probe::link::gamma")[0].with_transport(MonteCarlo(0.1))
    rates = scene.placed_field().estimate(poses, [view] * len(poses)).values
    counts = Readings(points=places, axes=poses[:, :3, 0], values=rates + 900, durations=5)
    given = (
        stored(tmp_path / "i.db", counts, effective_area=2.0),
        "--manifest",
        write(MANIFEST, "m.csv"),
    )

    status, out, err = gzrad("inventory", *given, "-o", tmp_path / "out", "--json")

    assert status == 0, err
    a, b, c = (each["activity"] for each in json.loads(out)["visits"][0]["containers"])
    assert (a, b) == pytest.approx((8e8, 2e8), rel=0.15) and c < 5e7
    assert [(f["kind"], f["id"]) for f in json.loads(out)["findings"]] == [("mismatch", "C")]
    assert STRAYED in err  # The strengths are still exported, so their doubt must be.
    assert "MBq" in (tmp_path / "out/report.html").read_text()


def test_a_drum_that_was_counted_from_one_place_needs_a_blank_to_be_told_from_the_background():
    settings, kind = InspectionSettings(effective_area=2.0), Kind(0.29, 0.88, "side")
    listed = Listed(activity=1e8, nuclide="Cs-137", filling="none", wall=1e-6)
    pairs = [(Container(0, "A", 0, 0, 30, 0, kind=kind), listed)]
    # Far over the floor, an unfilled drum 10 m off is a point with 0.85 photons for each decay.
    rates = np.array([1e8 * 0.85 * 2e-4 / (4 * math.pi * 10**2), 0]) + 40
    axes = [(-1, 0, 0), (1, 0, 0)]
    counts = Readings(points=[(10, 0, 30)] * 2, axes=axes, values=rates, durations=1e4)

    with_blank, without = (
        fit_with_hollows(pairs, counts.select(np.s_[:number]), settings)[0] for number in (2, 1)
    )

    assert with_blank.values == pytest.approx([1e8], rel=0.15)
    assert with_blank.deviations < 0.3e8 and without.deviations > 1e8


def test_with_no_effective_area_there_are_no_activities_and_a_warning(gzrad, write, tmp_path):
    given = stored(tmp_path / "i.db", Readings(values=[1], durations=1)), "-o", tmp_path / "out"

    _, out, err = gzrad("inventory", *given, "--manifest", write(MANIFEST, "m.csv"), "--json")

    assert "no effective_area" in err
    assert {finding["kind"] for finding in json.loads(out)["findings"]} == {"unmeasured"}


@pytest.mark.parametrize(("old", "new"), [("Co-60", "Co-600"), ("Co-60,water", "Co-60,mud")])
def test_an_unknown_nuclide_or_filling_is_named_at_its_line(gzrad, write, tmp_path, old, new):
    manifest = write(MANIFEST.replace(old, new), "m.csv")

    status, _, err = gzrad("inventory", tmp_path / "i.db", "--manifest", manifest, "-o", tmp_path)

    assert status == 2 and "m.csv:3: " in err
