"""`gzrad map`: sections, zones, volumes, comparisons and the report."""

import json
import math
import re

import numpy as np
import pytest
import yaml
from PIL import Image

from browser import CHROMIUM, Browser
from sdf_text import box, collision, material, model, nuclide, source, world

AT = (1.0, -0.5, 1.0)
POINT = source(at=AT, strength="<rate_at_1m>100 uSv/h</rate_at_1m>")
AREA = ("--bounds", -5, -6, 7, 5)
EARTH = (
    "<spherical_coordinates><latitude_deg>54</latitude_deg><longitude_deg>-3</longitude_deg>"
    "</spherical_coordinates>"
)


@pytest.fixture
def run(gzrad, write, tmp_path):
    def call(text, *options, command="map", out="out"):
        status, printed, err = gzrad(command, write(text), "-o", tmp_path / out, "--json", *options)
        assert status in (0, 2), err
        return json.loads(printed) if status == 0 else err

    return call


def true_rate(points):
    return 100 / ((np.asarray(points) - AT) ** 2).sum(axis=-1)


@pytest.mark.parametrize("plane", [("--z", 1), ("--y", -0.5), ("--x", 1)])
def test_a_point_source_s_zones_are_its_circles_in_any_plane(run, tmp_path, plane):
    shapely = pytest.importorskip("shapely")
    middle = np.delete(AT, "xyz".index(plane[0][-1]))

    result = run(world(POINT), *plane, *AREA, "--zones", "Red=0,1 mSv/h,7.5 uSv/h, 25 µSv/h")

    areas = [math.pi * 100 / level for level in (7.5, 25, 100)]
    assert [zone["name"] for zone in result["zones"]] == ["7.5 µSv/h", "25 µSv/h", "Red"]
    assert [zone["area"] for zone in result["zones"]] == pytest.approx(areas, rel=0.005)
    shapes = shapely.from_geojson((tmp_path / "out/zones.geojson").read_text()).geoms
    assert [each.area for each in shapes] == pytest.approx(areas, rel=0.005)
    for each in shapes:
        assert each.is_valid and each.geoms[0].exterior.is_ccw
        assert each.centroid.coords[0] == pytest.approx(middle, abs=0.005)


def test_a_section_has_its_rows_going_up_in_z(run, tmp_path):
    result = run(world(POINT), "--y", 2, "--bounds", -1, 0, 4, 3, "--resolution", 0.5)

    assert result["axes"] == "xz" and not (tmp_path / "out/field.yaml").exists()
    values = np.load(tmp_path / "out/field.npy")
    assert values[5, 1] == pytest.approx(true_rate((-0.25, 2, 2.75)), rel=1e-3)


def test_zones_of_a_world_on_the_earth_are_in_degrees(run, tmp_path):
    import pyproj

    shapely = pytest.importorskip("shapely")

    run(world(EARTH, POINT), "--z", 1, *AREA, "--zones", "25 uSv/h")

    (shape,) = shapely.from_geojson((tmp_path / "out/zones.geojson").read_text()).geoms
    earth = pyproj.Geod(ellps="WGS84")
    bearing, _, distance = earth.inv(-3, 54, *shape.centroid.coords[0])
    assert (bearing, distance) == pytest.approx((116.57, 1.118), rel=0.005)
    assert earth.geometry_area_perimeter(shape)[0] == pytest.approx(4 * math.pi, rel=0.005)


@pytest.mark.parametrize(("options", "radius"), [((), 4), (("--keepout", "hot"), 2)])
def test_the_keepout_mask_closes_a_zone(run, tmp_path, options, radius):
    run(world(POINT), "--z", 1, *AREA, "--zones", "6.25 uSv/h, hot=25 uSv/h", *options)

    about = yaml.safe_load((tmp_path / "out/keepout.yaml").read_text())
    mask = np.array(Image.open(tmp_path / "out" / about["image"]))[::-1]
    places = (np.moveaxis(np.indices(mask.shape)[::-1], 0, -1) + 0.5) * 0.05 + about["origin"][:2]
    gaps = np.linalg.norm(places - AT[:2], axis=2)
    assert (mask[gaps < radius - 0.01] == 100).all() and not mask[gaps > radius + 0.01].any()


def test_a_zone_that_leaves_the_map_is_said_to_be_larger(run):
    result = run(world(POINT), "--z", 1, "--bounds", 1, -6, 7, 5, "--zones", "25 uSv/h")

    assert result["zones"][0]["area"] == pytest.approx(2 * math.pi, rel=0.005)
    assert "go on beyond the map" in result["warnings"][0]


def test_vtk_reads_a_volume_with_its_values_in_their_places(run, tmp_path):
    reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLImageDataReader()

    result = run(world(POINT), "--volume", "--heights", 1.5, 3.5, *AREA, "--resolution", 0.5)

    reader.SetFileName(str(tmp_path / "out/field.vti"))
    reader.Update()
    image = reader.GetOutput()
    points = [image.GetPoint(n) for n in range(image.GetNumberOfPoints())]
    rates = [image.GetPointData().GetArray("rate").GetValue(n) for n in range(len(points))]
    assert image.GetBounds() == (-4.75, 6.75, -5.75, 4.75, 1.75, 3.25)
    assert rates == pytest.approx(true_rate(points), rel=1e-3)
    assert result["max"] == pytest.approx(max(rates))
    assert image.GetFieldData().GetAbstractArray("unit").GetValue(0) == "µSv/h"


def test_a_comparison_is_the_difference_of_two_runs(run, write, tmp_path):
    floor = model("floor", collision(box(9, 9, 0.2), material("concrete")), at=(0, 0, -0.1))
    screen = model("screen", collision(box(0.02, 2, 2), material("lead")), at=(1, 0, 1))
    parts = nuclide(at=(0, 0, 1)), floor
    options = "--z", 1, "--bounds", 0.5, -2, 3.5, 2, "--resolution", 0.25, "--tolerance", "20%"

    both = run(world(*parts), *options, "--compare", write(world(*parts, screen), "other.sdf"))
    run(world(*parts), *options, out="a")
    run(world(*parts, screen), *options, out="b")

    first, second = (np.load(tmp_path / name / "field.npy") for name in "ab")
    assert np.load(tmp_path / "out/difference.npy") == pytest.approx(second - first)
    assert both["compare"]["difference"][0] < -0.7 * first[8, 2]


@pytest.mark.parametrize("other", ["2060-01-29", "later.yaml"])
def test_a_later_date_goes_on_top_of_the_settings(run, write, tmp_path, monkeypatch, other):
    monkeypatch.chdir(tmp_path)
    write("version: 1\ndate: 2060-01-29\n", "later.yaml")
    own = "{nuclide: Cs-137, activity: 1 GBq, date: 2030-01-01, pose: [0, 0, 0]}"
    config = write(f"version: 1\nsources: {{world: {own}}}\n", "a.yaml")

    result = run(world(), "--z", 1, "--config", config, "--date", "2030-01-01", "--compare", other)

    assert result["compare"]["max"] == pytest.approx(result["max"] / 2, rel=0.005)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--z", 1, "--zones", "5 uGy/h"], "--zones: '5 uGy/h' does not fit a field in µSv/h"),
        (["--z", 1, "--zones", "5"], "--zones: .*unit"),
        (["--z", 1, "--zones", "1 mSv/h, 1000 uSv/h"], "is there twice"),
        (["--z", 1, "--zones", "a=1 mSv/h", "--keepout", "b"], "--keepout: unknown zone 'b'"),
        (["--z", 1, "--y", 0], "give one of --z"),
        ([], "give one of --z"),
        (["--volume"], "go together"),
        (["--volume", "--heights", 2, 1], "Z0 must be less than Z1"),
        (["--y", 0, "--bounds", 0, 3, 1, 2], "Z0 less than Z1"),
        (["--z", 1, "--compare", "absent.sdf"], "absent.sdf: cannot read"),
    ],
    ids=range(10),
)
def test_what_cannot_be_mapped_gets_one_error(run, tmp_path, options, message):
    assert re.search(message, run(world(POINT), *options))
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize("command", ["map", "route"])
def test_a_report_turns_in_a_browser_with_no_network_and_names_stay_text(run, tmp_path, command):
    name = "</script><img src=x onerror=document.title=1>$\\frac"
    written = name.replace("<", "&lt;")
    parts = POINT.replace('"source"', f'"{written}"'), model("w", collision(box(1, 1, 3)), at=(3,))
    own = ("--start", -3, 2, "--goal", 5, 2, "--speed", 1) * (command == "route")
    zones = f"{name.replace('=', '')}=25 uSv/h"
    run(world(*parts, name=written), "--z", 1, "--zones", zones, *own, command=command)
    eye = "JSON.stringify(window.view?._fullLayout?.scene?._scene?.getCamera().eye)"

    with Browser(tmp_path / "out/report.html", tmp_path / "profile") as browser:
        before = browser.until(eye)
        place = browser.value("view.scrollIntoView(), view.getBoundingClientRect().toJSON()")
        browser.drag(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2, 200)
        after = json.loads(browser.until(f"{eye} != {before!r} && {eye}"))
        text, legend = browser.value("[document.body.innerText, view.textContent]")
        strays = browser.value("document.querySelectorAll('img[src=x]').length")

    assert abs(after["x"] - json.loads(before)["x"]) > 0.1
    assert name in text and name.replace("=", "") in legend and strays == 0
    asked = [
        e["params"]["request"]["url"] for e in browser.events if e["method"].endswith("WillBeSent")
    ]
    assert {url.partition(":")[0] for url in asked} <= {"file", "data", "blob"}
    assert not [event for event in browser.events if event["method"] == "Runtime.exceptionThrown"]
