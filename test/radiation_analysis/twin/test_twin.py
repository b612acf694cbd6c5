"""`gzrad locate --world`. benchmarks/geant4/surveys.py tries it on another program's physics."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh

from drum_stores import random_store, surveyed, write_survey
from gazebo_radiation import load_scene
from needs import needs_gazebo
from radiation_analysis.twin.linear_model import Normal
from radiation_analysis.twin.sampler import sample
from radiation_core.transforms import apply, from_xyz_rpy, invert
from sdf_text import box, collision, detector, material, model, nuclide, pose, sdf, world

pytestmark = pytest.mark.filterwarnings("ignore::radiation_core.errors.OutOfDataWarning")

AT_1M = 92.7e-9  # µSv/h of H*(10) for 1 Bq of Cs-137: 0.0773 µGy m²/(MBq h), and 1.2 Sv/Gy
STRAIGHT = ("--transport", "off")
RING = [(r * np.cos(a), r * np.sin(a)) for r in (1.9, 2.6) for a in np.arange(0, 6.28, 0.15)]
TOUR = np.array([(x, y, 0.4 + 0.6 * (n % 2)) for n, (x, y) in enumerate(RING)])
FLOOR = model("floor", collision(box(12, 12, 0.3), material("concrete")), at=(0, 0, -0.15))
DRUM = "<cylinder><radius>0.29</radius><length>0.88</length></cylinder>"
FILLED = '<rad:material name="steel" thickness="1.2 mm" filling="water"/>'
PLACES = {"a": (-0.9, 0), "b": (0.5, 0.8), "c": (0.6, -0.7)}


def active(activity, which="Cs-137"):
    settings = f"<nuclide>{which}</nuclide><activity>{activity} Bq</activity><volume/>"
    return f"<rad:source>{settings}</rad:source>"


def drums(*more, places=PLACES, **sources):
    own = [
        model(name, collision(DRUM, FILLED), sources.get(name, ""), at=(*at, 0.44))
        for name, at in places.items()
    ]
    return world(FLOOR, *own, *more, air="")


@pytest.fixture
def survey(write, tmp_path):
    """Survey a world by straight rays, with 3% of noise."""

    def take(text, places=TOUR, written=None, **options):
        values = load_scene(write(text, "true.sdf")).field(places, transport=False, **options)
        values *= np.random.default_rng(0).normal(1, 0.03, len(values))
        return write_survey(tmp_path / "a.csv", places if written is None else written, values)

    return take


@pytest.fixture
def locate(gzrad, write, tmp_path):
    def call(readings, site, *options, nuclide="Cs-137"):
        site = write(site) if isinstance(site, str) else site
        given = ("--nuclide", nuclide) * bool(nuclide)
        status, out, err = gzrad(
            "locate", readings, "--world", site, "-o", tmp_path / "twin", "--json", *given, *options
        )
        assert status in (0, 2), err
        return json.loads(out) if status == 0 else err

    return call


def activities(result):
    return {(s["object"] or "").partition("::")[0]: s["activity"] for s in result["sources"]}


def test_a_bare_source_has_the_activity_of_the_dose_rate_constant(locate, tmp_path):
    true = np.array([0.4, -0.3, 0.8])
    values = AT_1M * 1e8 / ((TOUR - true) ** 2).sum(axis=1) + 0.1

    result = locate(write_survey(tmp_path / "a.csv", TOUR, values), world())

    (source,) = result["sources"]
    assert [source[axis] for axis in "xyz"] == pytest.approx(true, abs=0.04)
    assert source["activity"] == pytest.approx(1e8, rel=0.04)
    assert source["activity_interval"][0] < 1e8 < source["activity_interval"][1]
    assert source["object"] is None and result["warnings"] == []


def test_drums_have_their_activities_and_the_twin_has_the_dose_elsewhere(locate, write, tmp_path):
    scene = load_scene(write(drums(a=active(2e9), b=active(4e8)), "true.sdf"))
    values = scene.field(TOUR, tolerance=0.15, seed=1)

    result = locate(write_survey(tmp_path / "a.csv", TOUR, values), drums(), "--tolerance", "15%")

    assert activities(result) == pytest.approx({"a": 2e9, "b": 4e8}, rel=0.1)
    assert 0 < result["detection_limits"]["c::link::shape"] < 2e8
    assert result["held_out_error"] < 0.06 and result["warnings"] == []
    elsewhere = [(0, 0, 1.5), (-1.4, 0, 0.4), (4, 4, 1)]
    twin = load_scene(result["world"]).field(elsewhere, transport=False)
    assert twin == pytest.approx(scene.field(elsewhere, transport=False), rel=0.1)
    assert "data:image/png" in (tmp_path / "twin/report.html").read_text()


def test_a_store_whose_model_is_a_little_wrong_calls_no_empty_drum_hot(locate, tmp_path):
    rng = np.random.default_rng(3)
    store = random_store(rng)
    shares = surveyed(store, tmp_path, rng, transport=False)

    found = activities(locate(tmp_path / "survey.csv", tmp_path / "world.sdf", *STRAIGHT))

    own = np.array([found.get(f"drum_{n}", 0) for n in range(len(shares))])
    assert not own[store.activities == 0].any()
    assert own[shares > 0.3] == pytest.approx(store.activities[shares > 0.3], rel=0.25)


def test_drums_that_are_seen_from_afar_are_reported_together(locate, survey):
    pair, far = {"a": (0, 0.3), "b": (0, -0.3)}, TOUR * (0.3, 0.3, 1) + (5, 0, 0)
    readings = survey(drums(places=pair, a=active(1e9), b=active(1e9)), far)

    result = locate(readings, drums(places=pair), *STRAIGHT, "--candidates", "[ab]")

    (source,) = result["sources"]
    assert source["object"] is None and source["objects"] == ["a::link::shape", "b::link::shape"]
    assert source["activity"] == pytest.approx(2e9, rel=0.1)
    x, y, _ = result["next_reading"]
    assert x < 4.2 and abs(y) > 0.5  # nearer, and off the line on which both look alike


def test_a_spill_is_a_patch_on_the_floor_and_a_point_beside_drums_is_a_point(locate, survey):
    spill = nuclide(activity="2e8 Bq", more="<disc>0.75</disc>", at=(2.2, 1, 0.001), name="spill")
    readings = survey(drums(spill, nuclide(activity="1e8 Bq", at=(-1.2, -1, 0.7)), b=active(1e9)))

    result = locate(readings, drums(), *STRAIGHT)

    assert activities(result) == pytest.approx({"b": 1e9, "floor": 2e8, "": 1e8}, rel=0.12)
    _, patch, point = result["sources"]
    assert [patch[key] for key in ("x", "y", "radius")] == pytest.approx([2.2, 1, 0.75], abs=0.1)
    assert [point[axis] for axis in "xyz"] == pytest.approx([-1.2, -1, 0.7], abs=0.1)
    twin, true = (load_scene(f) for f in (result["world"], readings.with_name("true.sdf")))
    assert twin.field(TOUR, transport=False) == pytest.approx(
        true.field(TOUR, transport=False), rel=0.1
    )


def test_a_survey_of_the_background_finds_nothing_and_says_what_could_hide(locate, tmp_path):
    values = np.random.default_rng(0).normal(0.1, 0.01, len(TOUR))

    result = locate(write_survey(tmp_path / "a.csv", TOUR, values), drums(a=active(1e9)))

    assert result["sources"] == [] and result["background"] == pytest.approx(0.1, rel=0.1)
    assert 1e5 < result["hiding_activity"] < 0.1 / AT_1M * 9
    assert "own sources (1) are not used" in result["warnings"][0]
    assert load_scene(result["world"]).sources == []


@pytest.mark.parametrize("name", ["geiger", "gamma"])
def test_counts_need_the_instrument_and_are_corrected_for_its_dead_time(locate, write, name):
    post = model("post", detector(settings="<preset>geiger</preset>"), at=(5, 5, 1))
    true = 1.8 * AT_1M * 4e10 / ((TOUR - (0, 0, 0.7)) ** 2).sum(axis=1)
    shown = true / (1 + true * 190e-6)
    counts = np.random.default_rng(0).poisson(2 * shown)
    rows = "".join(f"{x},{y},{z},{n},2\n" for (x, y, z), n in zip(TOUR, counts, strict=True))
    readings = write(f"x,y,z,counts,duration\n{rows}", "a.csv")

    result = locate(readings, world(post), "--detector", name)

    assert [s["activity"] for s in result["sources"]] == pytest.approx([4e10], rel=0.05)
    assert re.search("--detector: .*post::link::gamma, .*geiger", locate(readings, world(post)))


def test_a_second_detector_gets_an_efficiency_of_its_own(locate, write):
    values, is_other = AT_1M * 1e9 / ((TOUR - (0.5, 0, 0.7)) ** 2).sum(axis=1), TOUR[:, 0] > 1
    rows = zip(
        TOUR, np.where(is_other, 0.25, 1) * values, np.where(is_other, "b", "a"), strict=True
    )
    text = "".join(f"{x},{y},{z},{value},{name}\n" for (x, y, z), value, name in rows)

    result = locate(write(f"x,y,z,usv_h,detector\n{text}", "a.csv"), world())

    assert result["efficiencies"] == pytest.approx({"a": 1, "b": 0.25}, rel=0.05)
    assert [s["activity"] for s in result["sources"]] == pytest.approx([1e9], rel=0.06)


def test_objects_can_have_nuclides_of_their_own(locate, survey):
    readings = survey(drums(a=active(1e9), c=active(2e8, "Co-60")))

    result = locate(readings, drums(), *STRAIGHT, "--nuclide", "c=Co-60")

    assert activities(result) == pytest.approx({"a": 1e9, "c": 2e8}, rel=0.08)
    assert [s["nuclide"] for s in result["sources"]] == ["Cs-137", "Co-60"]
    assert "taken for Cs-137" in locate(readings, drums(), *STRAIGHT, nuclide="")["warnings"][0]


def test_a_survey_in_another_frame_is_told_of_and_its_offset_is_fitted(locate, survey):
    written = apply(invert(from_xyz_rpy(0.5, -0.4, yaw=np.radians(8))), TOUR)
    readings = survey(drums(a=active(1e9), b=active(2e9), c=active(5e8)), written=written)

    plain = locate(readings, drums(), *STRAIGHT)
    fitted = locate(readings, drums(), *STRAIGHT, "--fit-offset")
    given = locate(readings, drums(), *STRAIGHT, "--offset", 0.5, -0.4, 8)

    assert "--fit-offset" in plain["warnings"][-1]
    assert fitted["offset"][:2] == pytest.approx([0.5, -0.4], abs=0.08)
    for result in (fitted, given):
        assert activities(result) == pytest.approx({"a": 1e9, "b": 2e9, "c": 5e8}, rel=0.12)


def test_readings_that_the_world_cannot_explain_give_no_sure_source(locate, tmp_path):
    values = np.random.default_rng(0).lognormal(3, 0.5, len(TOUR))
    values /= ((TOUR[:, :2] - PLACES["a"]) ** 2).sum(axis=1)

    result = locate(write_survey(tmp_path / "a.csv", TOUR, values), drums(), *STRAIGHT)

    assert max(source["probability"] for source in result["sources"]) < 0.5
    assert any("scatter by" in text for text in result["warnings"])


def included_world(write):
    trimesh.creation.box((0.6, 0.6, 0.8)).export(write("", "site/models/crate/crate.stl"))
    crate = collision("<mesh><uri>model://crate/crate.stl</uri></mesh>")
    write(sdf(model("crate", crate)), "site/models/crate/model.sdf")
    includes = [
        f"<include><uri>model://crate</uri><name>{name}</name>{pose(*at, 0.4)}</include>"
        for name, at in {"x&lt;1": (-0.8, 0), "y": (0.8, 0)}.items()
    ]
    config = write("version: 1\nmaterials:\n  'x*': concrete\n  y: {name: wood}\n", "site/a.yaml")
    return write(world(FLOOR, *includes, air=""), "site/world.sdf"), config


def test_the_twin_of_included_meshes_with_materials_from_yaml_stands_alone(locate, write, tmp_path):
    site, config = included_world(write)
    source = "sources:\n  'x*': {nuclide: Cs-137, activity: 1 GBq, volume: shape}\n"
    true = load_scene(site, write(config.read_text() + source, "true.yaml"))
    readings = write_survey(tmp_path / "a.csv", TOUR, true.field(TOUR, transport=False))

    result = locate(readings, site.parent, *STRAIGHT, "--config", config, "--date", "2030-01-01")

    assert activities(result) == pytest.approx({"x<1": 1e9}, rel=0.05)
    later = load_scene(result["world"], date="2060-01-29").field(TOUR, transport=False)
    assert later == pytest.approx(true.field(TOUR, transport=False) / 2, rel=0.07)
    assert "x<1" not in (tmp_path / "twin/report.html").read_text()


@needs_gazebo
def test_gazebo_and_the_trials_load_the_twin(locate, survey, gzrad, env, tmp_path):
    spill = nuclide(activity="2e8 Bq", more="<disc>0.75</disc>", at=(2.2, 1, 0.001))
    twin = locate(survey(drums(spill, a=active(1e9))), drums(), *STRAIGHT)["world"]

    check = subprocess.run(["gz", "sdf", "-k", twin], env=env, capture_output=True, text=True)
    status, out, _ = gzrad(
        *("trial", "avoid", "--world", twin, "--methods", "unaware", "--seeds", 1, "--json"),
        *("--start", -4, -2, "--goal", 4, -2, "--lower", "1 uSv/h", "--upper", "9 uSv/h"),
        *(*STRAIGHT, "--sim", "kinematic", "-o", tmp_path / "trial"),
    )

    assert "Valid" in check.stdout
    assert status == 0 and json.loads(out)["runs"][0]["dose"] > 0


def lidar_cloud(rng):
    """Return where beams from three places meet the walls of a room of 6 × 4 × 3 m, to 1 cm."""
    eyes = np.repeat([(1.5, 2, 1), (3, 1, 1.2), (4.5, 3, 1)], 8000, axis=0)
    ways = rng.normal(size=eyes.shape)
    reach = (np.where(ways > 0, (6, 4, 3), 0) - eyes) / ways
    return eyes + reach.min(axis=1)[:, None] * ways + rng.normal(0, 0.01, eyes.shape)


@pytest.mark.parametrize("suffix", ["ply", "pcd", "las"])
def test_a_patch_on_a_wall_is_found_in_a_point_cloud(locate, tmp_path, suffix):
    rng, path = np.random.default_rng(0), tmp_path / f"room.{suffix}"
    cloud = lidar_cloud(rng)
    if suffix == "ply":
        trimesh.PointCloud(cloud).export(path)
    elif suffix == "pcd":
        pytest.importorskip("pypcd4").PointCloud.from_xyz_points(cloud.astype("f4")).save(path)
    else:
        laspy = pytest.importorskip("laspy")
        file = laspy.LasData(laspy.LasHeader())
        file.xyz = cloud
        file.write(path)
    places = rng.uniform((0.6, 0.6, 0.4), (5.4, 3.4, 2.4), (200, 3))
    patch = rng.uniform((3.7, 4, 1.5), (4.3, 4, 2.1), (400, 3))
    values = AT_1M * 5e7 * (1 / ((places[:, None] - patch) ** 2).sum(axis=2)).mean(axis=1)
    values = (values + 0.1) * rng.normal(1, 0.05, len(values))

    result = locate(write_survey(tmp_path / "a.csv", places, values), path)

    (source,) = result["sources"]
    assert [source[axis] for axis in "xyz"] == pytest.approx([4, 4, 1.8], abs=0.1)
    assert source["activity"] == pytest.approx(5e7, rel=0.08)
    coloured = trimesh.load(tmp_path / "twin/activity.ply")
    shares = coloured.metadata["_ply_raw"]["vertex"]["data"]["activity"] / source["activity"]
    assert shares @ coloured.vertices == pytest.approx([4, 4, 1.8], abs=0.15)
    assert ((coloured.colors[:, 0] > coloured.colors[:, 2]) == (shares > 0)).all()


@pytest.mark.parametrize("has_world", [True, False])
def test_the_spectra_of_a_bag_give_each_source_its_nuclide(gzrad, write, tmp_path, has_world):
    from bags import Bag
    from radiation_analysis.spectra.acquisition import acquire

    post = model("post", detector(settings="<preset>cebr3</preset>"), at=(5, 5, 1))
    true = drums(post, a=active(1e8), c=active(3e7, "Co-60"))
    scene, bag = load_scene(write(true, "true.sdf")), Bag(tmp_path)
    view = scene.view("gamma", transport=False)[0]
    rates = scene.field(TOUR, "gamma", transport=False)
    for time, (at, rate) in enumerate(zip(TOUR, rates, strict=True), 100):
        taken = acquire(scene, scene.detector("gamma"), view, at, rate, 1.0, time).spectrum
        place, total = dict(zip("xyz", at, strict=True)), taken.counts.sum()
        bag.cloud("/gamma", time, "map", **place, cps=total, counts=total, duration=1)
        bag.cloud("/gamma/spectrum", time, "map", energy_kev=taken.energies, counts=taken.counts)
    site = ("--world", write(drums(post)), "--detector", "gamma", *STRAIGHT) * has_world

    _, out, err = gzrad("locate", bag.write(), "--json", *site)

    found = sorted(json.loads(out)["sources"], key=lambda source: source["x"])
    assert [source["nuclide"] for source in found] == ["Cs-137", "Co-60"], err
    if has_world:
        assert [source["activity"] for source in found] == pytest.approx([1e8, 3e7], rel=0.1)


@pytest.mark.parametrize(
    ("places", "options", "message"),
    [
        (TOUR + np.array([500, 0, 0]), [], r"a.csv: the survey lies outside the world.*--offset"),
        (TOUR, ["--candidates", "tank*"], r"--candidates: 'tank\*' matches no object"),
        (TOUR, ["--nuclide", "Cs-731"], "--nuclide: unknown or stable"),
        (TOUR, ["--nuclide", "H-3"], "--nuclide: H-3 emits no photons"),
        (TOUR, ["--detector", "geigr"], "--detector: .*Did you mean 'geiger'"),
        (TOUR, ["--height", "0"], "--height: in a world"),
        (TOUR * np.array([1, 1, np.nan]), [], "have no height.*--reading-height"),
        (TOUR[:3], [], "needs 5 readings"),
    ],
    ids=range(8),
)
def test_what_cannot_be_fitted_gets_one_error(locate, tmp_path, places, options, message):
    readings = write_survey(tmp_path / "a.csv", places, np.ones(len(places)))

    assert re.search(message, locate(readings, drums(), *options))
    assert not (tmp_path / "twin").exists()


def test_the_twin_is_never_written_over_its_own_world(locate, survey, write):
    readings, site = survey(drums(a=active(1e9))), write(drums(), "twin/twin.sdf")

    assert "this is an input" in locate(readings, site)


def test_what_survey_writes_is_a_field_that_is_flagged_between_the_tracks(gzrad, write, tmp_path):
    places = np.array([(x, y, 1) for y in (0, 4) for x in np.arange(0, 5, 0.1)])
    readings = write_survey(tmp_path / "a.csv", places, 2 + places[:, 0] + places[:, 1])
    gzrad("survey", readings, "-o", tmp_path / "maps")
    site = write(world("<rad:source><field>maps/estimate.csv</field></rad:source>"))

    _, out, _ = gzrad("probe", site, "--at", 2, 0, 1, "--at", 3, 4, 0, "--at", 2, 2, 1, "--json")

    assert json.loads(out)["values"] == pytest.approx([4, 9, 0], abs=0.05)
    assert json.loads(out)["flags"] == [0, 0, 8]


def test_every_sample_of_a_store_of_hundreds_is_from_the_posterior():
    truth = np.random.default_rng(0).uniform(50, 100, 200)
    equations = Normal(np.eye(200), truth, float(truth @ truth))

    samples = sample(equations, truth, 199, seed=0)

    # The columns are independent, and each has a standard deviation of 1.
    assert np.abs(samples - truth).max() < 6


def test_the_twin_of_a_survey_that_geant4_made_gives_its_doses_elsewhere(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks/geant4")
    import surveys

    room = next(room for room in surveys.ROOMS if room.name == "low wall")

    result, ratios = surveys.twin_of(room, tmp_path)

    total = sum(source["activity"] for source in result["sources"])
    assert total == pytest.approx(surveys.ACTIVITY, rel=0.15)
    assert len(ratios) > 10
    assert ratios == pytest.approx(1, abs=0.25)
