"""Whole visits on the kinematic simulator, and the inventory that they leave."""

import contextlib
import csv
import dataclasses
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from radiation_core.errors import InputError
from radiation_missions.missions.inspection.findings import findings
from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.missions.inspection.manifest import Listed, read_manifest
from radiation_missions.missions.inspection.settings import InspectionSettings
from radiation_missions.trials.inspect.running import visit
from radiation_missions.trials.inspect.scenarios import InspectTrial, scenario_of
from radiation_missions.trials.inspect.stores import CYLINDER, field, hall
from radiation_missions.trials.runs import Job
from world_builder import read_site, write_world
from world_builder.recipe import plates
from world_builder.recipe.catalogue import standing
from world_builder.site.poses import at
from world_builder.site.records import GREY, BoxGeometry, CylinderGeometry, Item, SiteSource

BEFORE = {"=1+1": 0.0, "<b>": 0.4, "C": 0.8, "D": 1.2, "E": -1.6}


def store(rows, more=(), strengths=None):
    """Cylinders side by side at these y, whose plates face -x."""
    site, body, items, files = field(0).sites[0], plates.lying(CYLINDER, None, GREY), [], {}
    for number, (name, y) in enumerate(rows):
        rate = (strengths or {}).get(name, 1000)
        source = SiteSource("load", {"rate_at_1m": f"{rate} cps"}, at(z=0.15))
        solids = body, plates.plate(name, body, files)
        items.append(
            Item(f"c{number}", "cylinder", at(-1.5, y, yaw=3.14159), solids, (source,), name)
        )
    room = [item for item in site.items if not item.id]
    return dataclasses.replace(site, items=(*room, *items, *more), files=files)


def inspect(path, site, folder, **options):
    trial = InspectTrial(**options)
    with contextlib.closing(Inventory(path, create=True)) as inventory:
        run = visit(trial, site, scenario_of(trial, site, folder), inventory, Job(0, "ours"))
    assert run.reached_goal and not run.collided
    return run


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    """Then C is gone, D has moved, E is behind a crate, <b> is weaker, and there are two of N."""
    folder = tmp_path_factory.mktemp("visits")
    crate = Item(
        "crate", "box", at(-2.35, -1.6), (standing(BoxGeometry((0.3, 0.6, 1.0)), None, GREY),)
    )
    after = [("=1+1", 0.0), ("<b>", 0.4), ("D", 1.6), ("E", -1.6), ("N", -0.4), ("N", 1.2)]
    inspect(folder / "i.db", store(BEFORE.items()), folder / "1")
    inspect(folder / "i.db", store(after, [crate], {"<b>": 300}), folder / "2")
    return folder / "i.db"


def test_the_second_visit_names_exactly_what_changed(twice):
    with contextlib.closing(Inventory(twice)) as inventory:
        found = {(finding.kind, finding.id) for finding in findings(inventory)}

    changes = {("missing", "C"), ("moved", "D"), ("unseen", "E"), ("reading", "<b>"), ("new", "N")}
    assert found == {*changes, ("duplicate", "N")}


def test_the_exports_hold_the_history_and_keep_ids_as_text(twice, gzrad, write, tmp_path):
    manifest = write("ID;Strength (kcps)\n'=1+1;1,0\n<b>;1,0\nD;1\nZ;2\n", "manifest.csv")

    status, out, _ = gzrad("inventory", twice, "--manifest", manifest, "-o", tmp_path, "--json")

    kinds = ("mismatch", "unlisted", "unfound")
    found = {(f["kind"], f["id"]) for f in json.loads(out)["findings"] if f["kind"] in kinds}
    assert status == 0 and found == {("mismatch", "<b>"), ("unlisted", "N"), ("unfound", "Z")}
    rows = list(csv.DictReader((tmp_path / "inventory.csv").read_text().splitlines()))
    first = {row["id"].lstrip("'"): row for row in rows if row["visit"] == "1"}
    assert {name: float(row["y"]) for name, row in first.items()} == pytest.approx(BEFORE, abs=0.01)
    assert [float(row["strength"]) for row in first.values()] == pytest.approx([1000] * 5, rel=0.1)
    assert first["=1+1"]["id"] == "'=1+1"
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and page.count("image/jpeg") == 5


def test_an_export_never_replaces_its_input(twice, gzrad, write, tmp_path):
    manifest = write("id,strength\nA,1\n", "inventory.csv")

    status, _, err = gzrad("inventory", twice, "--manifest", manifest, "-o", tmp_path)

    assert status == 2 and "this is an input" in err and manifest.read_text().endswith("A,1\n")


DYING = """
import os, pickle, signal, sqlite3, sys
from pathlib import Path
from radiation_missions.missions.inspection.inventory import Inventory
from radiation_missions.trials.inspect.running import visit
from radiation_missions.trials.inspect.scenarios import InspectTrial, scenario_of
from radiation_missions.trials.runs import Job
from world_builder import read_site

folder, fatal, left, connect = Path(sys.argv[1]), sys.argv[2], [int(sys.argv[3])], sqlite3.connect

def trace(statement):
    left[0] -= statement.lstrip().startswith(fatal)
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)

def traced(path):
    db = connect(path)
    db.execute("PRAGMA cache_size = 1")  # Half a change reaches the disk.
    db.set_trace_callback(trace)
    return db

sqlite3.connect, site, trial = traced, read_site(folder / "site"), InspectTrial()
scenario = scenario_of(trial, site, folder / str(os.getpid()))
visit(trial, site, scenario, Inventory(folder / "i.db", create=True), Job(0, "ours"))
"""


def test_a_visit_that_is_killed_within_a_change_opens_and_goes_on(tmp_path, gzrad):
    site, progress = store(list(BEFORE.items())[:3]), []
    write_world(site, tmp_path / "site")
    for fatal, number in (("CREATE TABLE views", 1), ("COMMIT", 12), ("REPLACE INTO views", 3)):
        done = subprocess.run([sys.executable, "-c", DYING, tmp_path, fatal, str(number)])
        status, out, err = gzrad("inventory", tmp_path / "i.db", "-o", tmp_path / "out", "--json")
        assert (done.returncode, status) == (-9, 0) and "not finished" in err
        progress.append(len(json.loads(out)["visits"]))

    run = inspect(tmp_path / "i.db", read_site(tmp_path / "site"), tmp_path / "last")

    with contextlib.closing(Inventory(tmp_path / "i.db")) as inventory:
        (whole,) = inventory.visits()
    assert progress == [0, 1, 1] and run.time < 150  # From the start, it takes over 200 s.
    strengths = {container.id: container.strength for container in whole.containers}
    assert strengths == pytest.approx(dict.fromkeys(list(BEFORE)[:3], 1000), rel=0.1)


def test_a_lift_reads_stacked_containers_of_two_kinds_with_a_drifting_pose(tmp_path):
    site, files, items, z = hall("stack", (4.5, 4.0)), {}, [], 0
    for name, shape in (
        ("LOW", CylinderGeometry(0.29, 0.88)),
        ("TOP", CylinderGeometry(0.24, 0.7)),
    ):
        body = standing(shape, None, GREY)
        source = SiteSource("load", {"rate_at_1m": f"{1000 + 1000 * z} cps"}, body.pose)
        solids = body, plates.plate(name, body, files)
        items.append(Item(name, "drum", at(0.3, 0, z), solids, (source,), name))
        z += shape.length
    site = dataclasses.replace(site, items=(*site.items, *items), files=files)

    inspect(tmp_path / "i.db", site, tmp_path, drift=0.05, yaw_drift=0.017)

    with contextlib.closing(Inventory(tmp_path / "i.db")) as inventory:
        (only,) = inventory.visits()
    found = {c.id: (c.x, c.y, c.z, c.kind.radius, c.strength / 1000) for c in only.containers}
    assert found.keys() == {"LOW", "TOP"} and only.doubts == []
    assert found["LOW"] == pytest.approx((0.3, 0, 0.44, 0.29, 1), abs=0.08)
    assert found["TOP"] == pytest.approx((0.3, 0, 1.23, 0.24, 1.88), abs=0.08)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("to_write", [False, True])
def test_a_stored_inventory_opens_and_is_upgraded_only_to_be_added_to(tmp_path, version, to_write):
    with contextlib.closing(sqlite3.connect(path := tmp_path / "old.db")) as db:
        db.executescript((Path(__file__).parent / f"data/inventory_v{version}.sql").read_text())
    before = path.read_bytes()

    with contextlib.closing(Inventory(path, create=to_write)) as inventory:
        (first,) = inventory.visits()
        (drum,), (grid, cells, _) = first.containers, inventory.map(first)
        assert (drum.id, drum.strength, drum.kind) == ("D1", 900, (0.29, 0.88, "side"))
        assert (grid.shape, cells.tolist()) == ((1, 2), [[0, 100]])
        assert inventory.view(first, drum)[1].tolist() == [[[0.5]], [[0.25]]]
        assert inventory.cloud(first).points()[0].tolist() == [[0.025, 0.025, 0.025]]
        assert inventory.counts(first)[0].reading.dose == 4000
        if to_write:
            inventory.save(inventory.begin(InspectionSettings()), [drum])

    with contextlib.closing(Inventory(path)) as again:
        assert [visit.containers for visit in again.visits()] == [[drum]] * (1 + to_write)
    assert to_write or path.read_bytes() == before


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE mine (a)", "not an inventory"),
        ("PRAGMA application_id = 1736077929; PRAGMA user_version = 3", "this is version 3"),
        (None, "file is not a database"),
    ],
)
def test_another_file_is_refused_and_left_as_it_was(tmp_path, script, message):
    path = tmp_path / "other.db"
    if script:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript(script)
    else:
        path.write_text("id,strength\n" * 100)
    before = path.read_bytes()

    with pytest.raises(InputError, match=f"other.db: .*{message}"):
        Inventory(path, create=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,strength\nA,1\nA,2\n", ":3: the ID 'A' is listed twice"),
        ("id,strength\nA,-1\n", ":2: a strength cannot be negative"),
        ("id,strength\n,1\n", ":2: it has no ID"),
        ("id,strength (MBq)\nA,1\n", ":1: .*MBq"),
        ("id,activity\nA,1\n", ":2: an activity needs its `nuclide`, and a `filling`"),
        ("id,strength,wall\nA,1,1.2\n", ":2: a wall of 1.2 m is too large"),
        ("id,strength,density\nA,1,2300\n", ":2: a density of 2300 g/cm3 is too large"),
        ("id,strength,plate\nA,1,top\n", ":2: unknown plate 'top'"),
        ("id,strength,radius\nA,,1\n", ":2: it has neither"),
        ("name,strength\nA,1\n", "no header names"),
    ],
)
def test_a_bad_manifest_is_refused_at_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_manifest(write(text, "m.csv"))


def test_a_manifest_s_mean_is_named_and_left_out(write, capsys):
    path = write("id,strength\nA,10\nMax drum,70\nB,40\nC,10\nAverage,32.5\n", "m.csv")

    assert list(read_manifest(path)) == ["A", "Max drum", "B", "C"]
    assert "m.csv:6: this row of totals or means is left out" in capsys.readouterr().err


def test_a_manifest_s_row_of_totals_is_no_container(write):
    path = write("id,strength (kcps)\nA,1\nTotal-7,2\nTotal,3\n", "m.csv")

    assert read_manifest(path) == {"A": Listed(1000), "Total-7": Listed(2000)}


def test_a_manifest_gives_activities_fillings_and_kinds_in_its_own_units(write):
    header = "ID;Activity (GBq);Nuclide;Filling;Density (kg/m3);Wall (mm);Radius (cm);Plate"
    path = write(f"{header}\nA;1,5;Cs-137;Concrete;2000;2;25;Side\nB;2;Co-60;None;;;;\n", "m.csv")

    assert read_manifest(path) == {
        "A": Listed(None, 1.5e9, "Cs-137", "concrete", 2.0, 0.002, 0.25, None, "side"),
        "B": Listed(None, 2e9, "Co-60", "none"),
    }
