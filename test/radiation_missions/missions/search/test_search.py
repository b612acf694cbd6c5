import base64
import dataclasses
import io
import itertools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from radiation_core.detector.dead_time import DeadTime
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_core.readings import Readings
from radiation_layer import Measurement
from radiation_layer.inference.wall_fit import FittedWalls
from radiation_missions.missions.search.active import ActiveSearch
from radiation_missions.missions.search.area import Area, check_polygon
from radiation_missions.missions.search.boustrophedon import sweep
from radiation_missions.missions.search.graph import SearchGraph
from radiation_missions.missions.search.model import among_walls
from radiation_missions.missions.search.settings import SearchSettings
from radiation_missions.trials.runs import Job
from radiation_missions.trials.search import report
from radiation_missions.trials.search.running import run_search
from radiation_missions.trials.search.scenarios import SearchTrial, room

GRID = Grid((-6.0, -6.0), 0.1, (120, 120))


def on_open_floor(noise):
    free = np.zeros(GRID.shape, np.int8)
    posterior = among_walls(FittedWalls(GRID, free > 0), DeadTime(), noise)
    return ActiveSearch(Area(GRID, free, (0, 0), 0.4), posterior, SearchSettings())


@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_covers_a_concave_polygon_and_keeps_clear_of_obstacles(seed):
    rng, centres = np.random.default_rng(seed), GRID.centres()
    pillar = rng.uniform(-4, -2, 2)
    occupancy = (100 * (np.linalg.norm(centres - pillar, axis=-1) < 0.6)).astype(np.int8)
    ell = [-5, -5, 5, -5, 5, 0, 5, 0, 0, 0, 0, 5, -5, 5, -5, -5]  # with repeated corners

    waypoints = sweep(Area(GRID, occupancy, (4, -4), 0.4, ell), 1.0, (4, -4))

    assert np.linalg.norm(waypoints - pillar, axis=1).min() > 0.9
    assert np.abs(waypoints).max() < 5.1 and waypoints.min(axis=1).max() < 0.1
    lanes = [np.linspace(a, b, 20) for a, b in itertools.pairwise(waypoints) if a[1] == b[1]]
    inside = (np.abs(centres).max(axis=-1) < 4.9) & (centres.min(axis=-1) < -0.5)
    inside &= np.linalg.norm(centres - pillar, axis=-1) > 1.6
    assert KDTree(np.vstack(lanes)).query(centres[inside])[0].max() < 0.6


@pytest.mark.parametrize(
    ("corners", "message"),
    [
        ([0, 0, 4, 4, 4, 0, 0, 4], r"crosses itself: the sides from \(0, 0\) and \(4, 0\)"),
        ([0, 0, 1, 1, 2, 2], "not in one line"),
        ([0, 0, 1, 1, 2], "a finite x and y"),
    ],
)
def test_a_bad_polygon_is_refused(corners, message):
    with pytest.raises(InputError, match=message):
        check_polygon(corners, None)


def test_all_three_methods_find_the_thesis_s_first_source(gzrad, tmp_path):
    options = ["--seeds", 1, "--workers", 1, "--area", "-2 -2 8 -2 8 8 -2 8", "--start", -2, 7]

    status, out, err = gzrad("trial", "search", *options, "--json", "-o", tmp_path)

    assert status == 0, err
    result = json.loads(out)
    paper, sweeping, ours = result["runs"]
    assert ours["truth"] == [pytest.approx([3, 3, 10_000], rel=1e-3)]
    assert ours["success"] and ours["errors"][0] < 0.15 and abs(ours["strength_errors"][0]) < 0.1
    assert ours["hiding"] < 3000 and ours["background"] == pytest.approx(200, rel=0.25)
    assert sweeping["success"] and ours["time"] < sweeping["time"]
    assert ours["dose"] < 1.1 * sweeping["dose"]  # In so small an area, the two take about as much.
    assert paper["finished"] and paper["errors"][0] < 2
    pictures = re.findall(r"base64,([^\"]+)", Path(result["report"]).read_text(encoding="utf-8"))
    assert Image.open(io.BytesIO(base64.b64decode(pictures[1]))).n_frames > 5


def test_a_source_outside_a_small_area_shows_in_the_background():
    trial = SearchTrial(area=(0, 0, 6, 0, 6, 0.6, 0, 0.6), start=(1, 0.3))

    run = run_search(trial, Job(0, "ours"))

    # 200 cps, and 10,000 at 1 m from 2.4 to 4.2 m away.
    assert run.sources == []
    assert 200 + 10_000 / 4.2**2 < run.background < 200 + 10_000 / 2.4**2


def test_the_report_gives_the_doubts_and_shows_a_seed_that_has_a_source(tmp_path):
    trial = SearchTrial(area=(2, 2, 4, 2, 4, 4, 2, 4), start=(2, 2))
    run = run_search(trial, Job(1, "ours"))
    empty = dataclasses.replace(run, seed=0, truth=[], frames=[], doubts=["it may be two"] * 11)
    runs, page = [empty, dataclasses.replace(run, doubts=[])], tmp_path / "report.html"

    report.page(trial, runs, report.summarise(runs), tmp_path).write(page)

    text = page.read_text(encoding="utf-8")
    assert text.count("ours, seed 0: it may be two") == 8 and "3 are not shown" in text
    assert "The belief" in text


@pytest.mark.parametrize("rate", [12_000, 2e5, 5e6])
def test_a_search_goes_on_in_a_room_that_is_hot_everywhere(rate):
    search, rng = on_open_floor(0.1), np.random.default_rng(0)

    path = [(0, 0)]
    while path[-1] and len(path) < 20:
        for x, y in np.linspace(path[max(len(path) - 2, 0)], path[-1], 4):
            shown = rate * rng.normal(1, 0.1)
            search.add(Measurement(x, y, 0.19, Reading(1.0, 1.0, shown, counts=shown)))
        path.append(search.next_goal(*path[-1], True))

    assert (np.ptp(list(filter(None, path)), axis=0) > 6).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_cheapest_way_goes_round_a_source_that_lies_across_it(seed):
    shapely, rng = pytest.importorskip("shapely"), np.random.default_rng(seed)
    graph = SearchGraph(Area(GRID, np.zeros(GRID.shape, np.int8), (0, 0), 0.4))
    source, step = rng.uniform(-1, 1, 2), 3 * np.exp(1j * rng.uniform(0, math.tau))
    ends = source + np.outer([-1, 1], [step.real, step.imag])
    start, *way = KDTree(graph.stops).query(ends)[1]

    before = graph.ways(start, np.ones(len(graph.stops)), source[None])[1]

    while way[-1] != start:
        way.append(before[way[-1]])
    line = shapely.LineString(graph.stops[way])
    assert line.distance(shapely.Point(source)) >= 0.8 and line.length < 7.5


def test_a_reading_far_over_the_forecast_ends_a_stride():
    search = on_open_floor(0.1)

    def read(x, shown):
        search.add(Measurement(x, 0, 0.19, Reading(1.0, 1.0, shown, counts=shown)))
        search.next_goal(x, 0, False)
        return search.posterior.readings.size

    assert [read(0, 200), read(0.5, 300), read(1, 210), read(1.5, 20_000)] == [1, 1, 1, 4]


@pytest.mark.parametrize(("strength", "reported"), [(2000, 1), (6000, 2)])
def test_a_neighbour_as_faint_as_a_source_s_scatter_is_only_warned_of(strength, reported):
    search = on_open_floor(0.02)
    for x, y in np.mgrid[-4:4.1:0.5, -4:4.1:0.5].reshape(2, -1).T + 0.25:
        shown = 200 + 50_000 / (x**2 + y**2 + 0.25) + strength / ((x - 2) ** 2 + y**2 + 0.25)
        search.add(Measurement(x, y, 0.5, Reading(1.0, 1.0, shown, counts=shown)))

    answer = search.answer()

    assert [each.x for each in answer.sources] == pytest.approx([0, 2][:reported], abs=0.1)
    assert any("told from scatter" in text for text in answer.doubts) == (reported == 1)


def test_the_robot_stays_inside_a_concave_area():
    hook = (0, 0, 7, 0, 7, 6, 5, 6, 5, 2, 2, 2, 2, 6, 0, 6)
    outline = pytest.importorskip("shapely").Polygon(np.reshape(hook, (-1, 2)))

    run = run_search(SearchTrial(area=hook, start=(1, 5)), Job(0, "ours"))

    track = pytest.importorskip("shapely").LineString(run.track)
    assert outline.buffer(0.05).contains(track) and track.bounds[2] > 5.5


def test_walls_of_two_builds_are_fitted_and_give_no_false_source():
    """A lead wall and a wooden one, with a tenth of the source scattered round either."""
    x, y = GRID.centres().transpose(2, 0, 1)
    walls = FittedWalls(GRID, (np.abs(np.abs(x) - 2) < 0.1) & (np.abs(y) < 3))
    places = np.reshape(np.mgrid[-5.25:5.5:0.5, -5.25:5.5:0.5].T, (-1, 2))
    east, north = np.abs(places).T
    slant = np.hypot(east, north) / east * ((east > 2) & (north / east < 1.5))
    passed = 0.1 + 0.9 * np.exp(-np.where(places[:, 0] > 0, 3.0, 0.2) * slant)
    rates = 200 + 2e4 * passed / (east**2 + north**2 + 0.6**2)
    posterior = among_walls(walls, DeadTime(), 0.1)
    shown = rates * np.random.default_rng(0).normal(1, 0.1, len(rates))
    posterior.readings.add(
        Readings(points=np.pad(places, ((0, 0), (0, 1))), values=shown, durations=1)
    )

    posterior.update(6)

    ((x, y, z, strength),) = posterior.solutions[0].sources
    assert (x, y, abs(z)) == pytest.approx((0, 0, 0.6), abs=0.08)
    assert math.exp(strength) == pytest.approx(2e4, rel=0.06)
    behind = walls(np.zeros((1, 3)), np.array([[4.0, 0.3, 0], [-4.0, 0.3, 0]]))[0]
    assert behind == pytest.approx(0.1 + 0.9 * np.exp([-3.0, -0.2]), abs=0.06)


def test_a_fit_that_takes_the_detector_to_be_paralysed_everywhere_is_not_stuck_there():
    places = np.pad(np.reshape(np.mgrid[-5:6, -5:6].T, (-1, 2)), ((0, 0), (0, 1)))
    true, dead_time = 200 + 5e3 / (((places - (1.3, 2.4, 0.5)) ** 2).sum(axis=1)), 19.7e-6
    posterior = among_walls(FittedWalls(GRID, np.zeros(GRID.shape, bool)), DeadTime(dead_time), 0.1)
    posterior.readings.add(
        Readings(points=places, values=true * np.exp(-true * dead_time), durations=1)
    )
    posterior.update()
    posterior.solutions = [posterior.likelihood.solve(np.array([12.5, 1, -9, -9, -5, 15]))]

    posterior.update()

    assert posterior.solutions[0].sources[:, :2].tolist() == [pytest.approx([1.3, 2.4], abs=0.05)]


def test_random_scenes_have_what_the_trial_promises():
    rooms = [room(SearchTrial(scene="random"), seed) for seed in range(60)]

    assert {len(scene.sources) for scene in rooms} == set(range(7))
    gaps = [math.dist(a[:2], b[:2]) for r in rooms for a in r.sources for b in r.sources if a < b]
    assert min(gaps) == pytest.approx(1, abs=0.002) and any(scene.walls for scene in rooms)


@pytest.mark.parametrize("name", ["RadiationAvoid-v0", "RadiationSearch-v0"])
def test_an_environment_passes_gymnasium_s_checker(name):
    gymnasium = pytest.importorskip("gymnasium")
    from gymnasium.utils.env_checker import check_env

    env = gymnasium.make(f"radiation_missions.learning:{name}")
    check_env(env.unwrapped)
    first, _ = env.reset(seed=0)

    steps = [env.step(np.float32([-1, 0])) for _ in range(3)]

    # It starts 1.25 m from the middle of a wall 0.2 m thick, and backs into it at 0.4 m/s.
    assert first[7] == pytest.approx(0.115) and steps[0][0][7] == pytest.approx(0.075)
    assert [step[2] for step in steps] == [False, False, True] and steps[2][1] < -100
    env.close()
