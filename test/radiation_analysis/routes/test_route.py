"""`gzrad route`, against closed forms, a fine integration, and a dosimeter in Gazebo."""

import itertools
import json
import math
import re

import numpy as np
import pytest
import yaml

from entry import entry_commands
from gazebo_radiation import load_scene
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, material, model, mu, nuclide, source, world

R1 = 3600.0  # µSv/h at 1 m, which is 1 µSv a second
A, B = (-4.0, 0.0), (4.0, 0.0)
ENDS = "--start", *A, "--goal", *B, "--z", 1


def point(x, y, z=1, name="source", rate=R1):
    return source(at=(x, y, z), name=name, strength=f"<rate_at_1m>{rate} uSv/h</rate_at_1m>")


def slab(name, x, y, z=(0, 3), stuff=""):
    sizes, at = zip(*((b - a, (a + b) / 2) for a, b in (x, y, z)), strict=True)
    return model(name, collision(box(*sizes), stuff), at=at)


@pytest.fixture
def route(gzrad, write, tmp_path):
    def call(text, *options, waypoints=None, speed=0.5):
        given = ("--waypoints", write(waypoints, "way.csv")) if waypoints else ()
        status, out, err = gzrad(
            "route",
            write(text),
            "--speed",
            speed,
            "-o",
            tmp_path / "out",
            "--json",
            *given,
            *options,
        )
        assert status in (0, 2), err
        return json.loads(out) if status == 0 else err

    return call


def past(gap, first, last, speed=0.5):
    return (math.atan(last / gap) - math.atan(first / gap)) / gap / speed


@pytest.mark.parametrize("gap", [0.1, 1, 8])
def test_a_straight_route_has_the_closed_form_by_leg_stop_and_source(route, gap):
    sources = point(0, gap), point(4, -2, name="weak", rate=R1 / 100)
    way = "name,x,y,z,dwell (min)\nin,-4,0,1,\nvalve,1,0,1,2\nout,4,0,1,0\n"

    result = route(world(*sources), "--budget", "1 mSv", waypoints=way)

    stay = 120 / (1 + gap**2), 1.2 / 13
    legs = [past(gap, a, b) + past(2, a - 4, b - 4) / 100 for a, b in ((-4, 1), (1, 4))]
    assert (result["dose"], result["unit"]) == (pytest.approx(sum(legs) + sum(stay), 0.005), "µSv")
    assert [leg["dose"] for leg in result["legs"]] == pytest.approx(legs, rel=0.005)
    assert result["sources"][1] == {
        "name": "weak",
        "dose": pytest.approx(stay[1] + past(2, -8, 0) / 100, 0.005),
    }
    assert result["time"] == 136 and result["peak"] == pytest.approx(R1 / gap**2, rel=0.1)
    allowed = (1000 - sum(legs)) / (sum(stay) / 120)
    assert result["stops"][1]["allowed"] == pytest.approx(allowed, rel=0.005)


@pytest.mark.parametrize("at", [(0, 4), (1.5, 3), (-2, -6), (7, 2)])
def test_the_least_dose_past_a_point_source_is_that_of_the_arc(route, at):
    result = route(world(point(*at)), *ENDS)

    best = math.dist(A, B) / (0.5 * math.dist(at, A) * math.dist(at, B))
    assert best * 0.999 < result["dose"] < best * 1.01
    assert result["path"][0] == [*A, 1] and result["path"][-1] == [*B, 1]


def test_a_route_s_own_file_gives_its_dose_again_and_nav2_gets_its_poses(route, tmp_path):
    first = route(world(point(0, 2)), *ENDS, "--dwell", "1 min", "--return")
    goal = yaml.safe_load((tmp_path / "out/waypoints.yaml").read_text())

    again = route(world(point(0, 2)), waypoints=(tmp_path / "out/route.csv").read_text())

    assert again["dose"] == pytest.approx(first["dose"]) and again["warnings"] == []
    assert first["stops"][1]["dose"] == pytest.approx(60 / 20, rel=1e-3)
    places = np.array([[each["pose"]["position"][axis] for axis in "xy"] for each in goal["poses"]])
    turns = [
        2 * math.atan2(*(each["pose"]["orientation"][n] for n in "zw")) for each in goal["poses"]
    ]
    steps = np.diff(places, axis=0) @ (1, 1j)
    assert tuple(places[0]) == tuple(places[-1]) == A and np.abs(steps).max() <= 1.001
    assert np.exp(1j * np.array(turns[1:])) == pytest.approx(steps / np.abs(steps), abs=0.01)


@pytest.mark.parametrize("resolution", [0.05, 1])
@pytest.mark.parametrize("shift", [0.0, 0.013, 0.37])
def test_a_beam_of_5_cm_is_summed_whatever_the_resolution(route, write, resolution, shift):
    halves = [
        slab(f"w{n}", x, (0.5, 1), stuff=mu(40)) for n, x in enumerate([(-9, -0.02), (0.02, 9)])
    ]
    text = world(point(0, 5), *halves)
    along = np.arange(-3 + shift + 0.0005, 3 + shift, 0.001)
    fine = load_scene(write(text)).field(np.column_stack([along, 0 * along, 1 + 0 * along]))

    result = route(
        text, "--resolution", resolution, "--z", 1, waypoints=f"x,y\n{shift - 3},0\n{shift + 3},0"
    )

    assert result["dose"] == pytest.approx(fine.sum() * 0.001 / 0.5 / 3600, rel=0.03)


def test_a_robot_s_dose_is_in_silicon(route):
    text = world(nuclide("Co-60", "1 GBq", at=(0, 1, 1)))

    result = route(
        text, "--quantity", "silicon", "--budget", "1 mGy", waypoints="x,y,z,dwell\n0,0,1,3600"
    )

    # 306 µGy/h of air kerma at 1 m, and silicon takes what air does at 1.25 MeV.
    assert (result["dose"], result["unit"]) == (pytest.approx(305, rel=0.02), "µGy")


ROOM = [
    slab("floor", (-6, 6), (-3, 3), (-0.2, 0)),
    slab("north", (-0.1, 0.1), (2, 3)),
    slab("south", (-0.1, 0.1), (-3, 1)),
]


def test_a_route_keeps_its_radius_and_its_floor_and_a_robot_passes_under_a_beam(route):
    beam = slab("beam", (-0.1, 0.1), (1, 2), (1.2, 1.4))
    text = world(point(0, -20), *ROOM, beam)

    robot = route(text, *ENDS, "--body-height", 1.1, "--radius", 0.4)

    path = np.array(robot["path"])[:, :2]
    fine = np.concatenate([np.linspace(a, b, 200) for a, b in itertools.pairwise(path)])
    assert np.linalg.norm(fine - fine.clip((-0.1, -3), (0.1, 1)), axis=1).min() > 0.37
    assert np.abs(fine[:, 1]).max() < 2.65
    assert "--goal: (4, 0) cannot be reached" in route(text, *ENDS)
    assert route(text, *ENDS, "--through", "beam")["path"][-1] == [*B, 1]


def test_a_comparison_is_the_difference_of_two_runs(route, write):
    parts = nuclide(at=(0, 2, 1)), slab("floor", (-6, 6), (-3, 3), (-0.2, 0), material("concrete"))
    screened = world(*parts, slab("screen", (-1, 1), (1.5, 1.52), (0, 2), material("lead")))
    options = *ENDS, "--tolerance", "20%", "--resolution", 0.15

    both = route(world(*parts), *options, "--compare", write(screened, "other.sdf"))

    first, second = (route(text, *options)["dose"] for text in (world(*parts), screened))
    assert both["compare"]["difference"] == pytest.approx(second - first) and second < first / 2


def test_what_is_in_doubt_is_warned_of(route):
    result = route(
        world(point(0, 4), *ROOM), "--budget", "0.1 uSv", waypoints="x,y,z,time\n-1,0,1,9\n1,0,1,9"
    )

    assert re.search(
        "passes through south.*no column dwell.*over the budget", str(result["warnings"])
    )
    assert result["stops"][0]["allowed"] == 0


@pytest.mark.parametrize(
    ("options", "waypoints", "message"),
    [
        ([], "x,y,z\n-1,0,1\n0,0,1", r"way.csv:3: \(0, 0, 1\) is inside south::link::shape"),
        ([], "x,y,z,dwell\n1,0,1,-5", "way.csv:2: .*dwell of 0 s or more"),
        ([], "x,y\n1,0", "way.csv:1: give the heights"),
        ([], "x,y,z\n", "way.csv.*no "),
        (["--start", 0, 0, "--goal", 4, 0, "--z", 1], None, "--start: .* is inside south"),
        (
            ["--start", 2, 0, "--goal", 8, 0, "--z", 1],
            None,
            "--goal: there is no room, or no floor",
        ),
        ([*ENDS, "--radius", 0.6], None, "--goal: .* cannot be reached"),
        ([*ENDS, "--bounds", -5, -1, 1, 1], None, "--goal: .* is outside --bounds"),
        ([*ENDS, "--budget", "5 uGy"], None, "--budget: "),
        ([*ENDS, "--zones", "5 cps"], None, "--zones: '5 cps' does not fit"),
        ([*ENDS, "--speed", 0], None, "--speed: "),
        (ENDS, "x,y,z\n1,0,1", "give either --waypoints"),
    ],
    ids=range(12),
)
def test_what_cannot_be_walked_gets_one_error(route, tmp_path, options, waypoints, message):
    assert re.search(message, route(world(point(0, 4), *ROOM), *options, waypoints=waypoints))
    assert not (tmp_path / "out").exists()


def test_in_a_labyrinth_a_dosimeter_in_gazebo_takes_the_route_s_dose(route, live):
    concrete, walls = (
        material("concrete"),
        {"west": ((-0.4, 0), (0, 4)), "east": ((5, 5.4), (0, 4))},
    )
    walls |= {
        "north": ((0, 5), (4, 4.4)),
        "south": ((1.2, 5), (-0.4, 0)),
        "baffle": ((1.2, 1.7), (0, 2.8)),
    }
    parts = [slab(name, *at, (0, 2.2), concrete) for name, at in walls.items()]
    parts += [
        slab(f"level{n}", (-1, 6), (-2, 5), z, concrete)
        for n, z in enumerate([(-0.2, 0), (2.2, 2.4)])
    ]
    worn = model("worker", '<rad:dosimeter topic="worn" update_rate="10"/>', at=(0.6, -1, 1))
    text = world(nuclide(at=(3, 0.6, 1)), *parts, worn, air="")
    result = route(
        text, "--start", 0.6, -1, "--goal", 0.6, 3.4, "--z", 1, "--tolerance", "10%", speed=1
    )
    path = np.array(result["path"])
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    live.start_gazebo(text)
    live.start_node(transport="true", wait_for_scatter="true")
    readings, count = live.listen("worn"), round(10 * along[-1])

    for middle in (np.arange(count) + 0.5) / count * along[-1]:
        live.client.set_pose("worker", from_xyz_rpy(*(np.interp(middle, along, x) for x in path.T)))
        live.client.step(10)
        wanted = len(readings) + 1
        live.until(lambda: len(readings) >= wanted, "a reading")  # noqa: B023

    assert sum(reading.dose for reading in readings) == pytest.approx(result["dose"], rel=0.1)


def test_the_page_on_planning_an_entry(gzrad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rough = {"10%": "20%", "0.15": "0.3"}

    runs = [
        gzrad(*(rough.get(w, w) for w in words), "--json") for words in entry_commands(tmp_path)
    ]

    assert [err for status, _, err in runs if status] == []
    _, _, twin, zones, _, entry = (json.loads(out) for _, out, _ in runs)
    found = {re.search(r"D\d+", each["object"])[0]: each["activity"] for each in twin["sources"]}
    assert found == pytest.approx({"D0005": 20e9, "D0002": 4e9}, rel=0.15)
    assert 40 < zones["zones"][1]["area"] < zones["zones"][0]["area"] < 70  # The store has 70 m².
    assert entry["compare"]["dose"] < entry["budget"] < entry["dose"]
