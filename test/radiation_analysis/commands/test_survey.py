"""`gzrad survey` writes maps that agree with the formula, and with each other."""

import json
import math
import sys

import numpy as np
import pytest
import yaml
from PIL import Image


@pytest.fixture
def survey(gzrad, write, tmp_path):
    def run(text, *options, name="walk.csv"):
        status, out, error = gzrad("survey", write(text, name), "-o", tmp_path, "--json", *options)
        return json.loads(out) if status == 0 else (status, error)

    return run


def test_the_table_and_the_nav2_mask_hold_the_weighted_mean(survey, tmp_path):
    text = "x,y,cps,duration\n1.025,2.025,20,2\n1.325,2.025,50,2\n1,5,5,2\n"

    result = survey(text, name="$\\frac$.csv")

    near, far = (math.exp(-(d**2) / (2 * 0.15**2)) for d in (0.1, 0.2))
    rate = (20 * near + 50 * far) / (near + far)
    deviation = math.sqrt(near**2 * 20 / 2 + far**2 * 50 / 2) / (near + far)
    table = np.genfromtxt(tmp_path / "estimate.csv", delimiter=",", names=True)
    (row,) = table[np.isclose(table["x"], 1.125) & np.isclose(table["y"], 2.025)]
    assert (row["cps"], row["uncertainty"]) == (
        pytest.approx(rate, 1e-5),
        pytest.approx(deviation, 2e-3),
    )
    mask = yaml.safe_load((tmp_path / "mask.yaml").read_text())
    column, line = ((np.array([1.125, 2.025]) - mask["origin"][:2]) / mask["resolution"]).astype(
        int
    )
    assert np.array(Image.open(tmp_path / "mask.pgm"))[::-1][line, column] == round(
        99 * (rate - 10) / 40
    )
    assert [result[key] for key in ("readings", "min", "max", "unit")] == [3, 5, 50, "cps"]


def test_a_geotiff_of_thirty_kilometres_has_each_rate_at_its_place_on_earth(survey, tmp_path):
    rasterio, warp = pytest.importorskip("rasterio"), pytest.importorskip("rasterio.warp")
    latitudes, longitudes = np.linspace(37.3, 37.5, 200), np.linspace(141.0, 140.66, 200)
    rows = [f"{a},{o},{n}" for n, (a, o) in enumerate(zip(latitudes, longitudes, strict=True))]

    result = survey("\n".join(["lat,lon,usv_h", *rows]))

    with rasterio.open(tmp_path / "estimate.tif") as image:
        places = zip(*warp.transform("EPSG:4326", image.crs, longitudes, latitudes), strict=True)
        rates = [bands[0] for bands in image.sample(places)]
    assert rates == pytest.approx(range(200), abs=0.1)  # the neighbours have a little weight
    table = np.genfromtxt(tmp_path / "estimate.csv", delimiter=",", names=True)
    hottest = table[table["usv_h"].argmax()]
    assert (hottest["latitude"], hottest["longitude"]) == pytest.approx((37.5, 140.66), abs=0.003)
    assert max(result["shape"]) < 2100


def test_mixed_heights_are_warned_of_and_one_level_can_be_kept(survey):
    text = "x,y,z,cps\n0,0,1,900\n0,0,30,1\n0,0,30,1\n"

    mixed, low = survey(text), survey(text, "--heights", 0, 2)

    assert "1 to 30 m" in mixed["warnings"][0]
    assert "averaged down to 300.7 cps" in mixed["warnings"][1]
    assert (low["readings"], low["min"]) == (1, 900)
    assert [text for text in low["warnings"] if "extra `geotiff`" not in text] == []


def test_a_column_of_heights_is_never_passed_over_in_silence(survey):
    text = "x (m),y (m),RadarAlt (ft),cps\n0,0,100,900\n1,0,150,800\n2,0,600,200\n"

    mixed = survey(text)
    low = survey(text, "--height-column", "RadarAlt", "--heights", 30, 50)

    assert "'RadarAlt (ft)' were not used" in mixed["warnings"][0]
    assert (low["readings"], low["min"]) == (2, 800)
    assert low["heights"] == pytest.approx([30.48, 45.72])


def test_bounds_cut_out_a_part_in_the_files_own_coordinates(survey):
    text = "lat,lon,cps\n35,139,1\n35.0001,139,2\n-34,151,3\n-34.0001,151,4\n"

    result = survey(text, "--bounds", 150, -35, 152, -33)

    assert (result["readings"], result["min"], result["max"]) == (2, 3, 4)
    assert result["resolution"] < 1


def test_thresholds_for_an_exposure_rate_may_be_in_roentgens_or_grays(survey):
    result = survey("x,y,mR/h\n0,0,1\n", "--lower", "500 uR/h", "--upper", "0.02 mGy/h")

    assert result["unit"] == "µGy/h"
    assert [result["max"], *result["thresholds"]] == pytest.approx([8.76, 4.38, 20])


def cost_at(folder, x, y):
    mask = yaml.safe_load((folder / "mask.yaml").read_text())
    column, row = ((np.array([x, y]) - mask["origin"][:2]) / mask["resolution"]).astype(int)
    return np.array(Image.open(folder / "mask.pgm"))[::-1][row, column]


@pytest.mark.parametrize("options", [[], ["--dead-time", "200 us"]])
@pytest.mark.parametrize("first", [-40, 0])
def test_a_source_that_paralysed_the_detector_has_the_highest_cost(
    survey, tmp_path, options, first
):
    x = np.arange(first, 40, 0.1)
    true = 60_000 / (x**2 + 0.3**2)
    shown = true * np.exp(-true * 200e-6)  # Under 10 cps within 1.1 m of the source.
    rows = [f"{a},0,{b}" for a, b in zip(x, shown, strict=True)]

    result = survey("\n".join(["x,y,cps", *rows]), "--upper", "500 cps", *options)

    assert {cost_at(tmp_path, a, 0) for a in np.arange(0, 8, 0.1)} == {99}
    assert cost_at(tmp_path, 30, 0) == pytest.approx(99 * (60_000 / 30**2 - 10) / 490, abs=1)
    assert any("paralysed" in warning for warning in result["warnings"])


@pytest.mark.parametrize("upper", ["50 cps", "5 kcps"])
@pytest.mark.parametrize("nearest", [1, 6, 10])
def test_no_rate_past_the_counters_peak_passes_for_a_true_one(survey, tmp_path, upper, nearest):
    x = np.arange(-200, 200, 0.5)
    true = 1.5e6 / (x**2 + nearest**2)  # The peak is at 1 / 200 µs, which is 5,000 cps.
    counts = np.random.default_rng(0).poisson(true * np.exp(-true * 200e-6))
    rows = [f"{a},0,{b}" for a, b in zip(x, counts, strict=True)]

    survey("\n".join(["x,y,cps", *rows]), "--upper", upper, "--dead-time", "200 us")

    table = np.genfromtxt(tmp_path / "estimate.csv", delimiter=",", names=True)
    field = 1.5e6 / (table["x"] ** 2 + nearest**2)
    assert table["saturated"][field > 5000].all() and not table["saturated"][field < 700].any()


def test_rows_in_no_order_show_no_false_collapse_and_a_ringed_blind_spot(survey, tmp_path):
    x, y = np.random.default_rng(0).uniform(-15, 15, (2, 6000))
    true = 100_000 / (x**2 + y**2 + 0.3**2)

    def run(shown, *options):
        rows = [f"{a},{b},{c}" for a, b, c in zip(x, y, shown, strict=True)]
        return survey("\n".join(["x,y,cps", *rows]), *options)["warnings"]

    unharmed = run(true / 100)
    run(true * np.exp(-true * 200e-6), "--dead-time", "200 us")

    assert "not in the order of a walk" in unharmed[0] and "paralysed" not in str(unharmed)
    assert cost_at(tmp_path, 0, 0) == 99


@pytest.mark.parametrize(
    ("shown", "options"),
    [(800 * math.exp(-800 * 200e-6), []), (800 / (1 + 800 * 200e-6), ["--non-paralysable"])],
)
def test_the_counts_lost_to_dead_time_are_restored(survey, shown, options):
    result = survey(f"x,y,cps\n0,0,{shown}\n", "--dead-time", "200 us", *options)

    assert result["max"] == pytest.approx(800)
    assert not any("saturated" in warning for warning in result["warnings"])


def test_a_zero_does_not_flatten_the_picture(survey, tmp_path):
    rates = np.linspace(0.04, 0.1, 60)
    rates[10:14] = 0

    survey("\n".join(["x,y,usv_h", *(f"{n / 2},0,{rate}" for n, rate in enumerate(rates))]))

    picture = np.array(Image.open(tmp_path / "estimate.png").convert("RGB")).astype(int)
    left = picture[:, : picture.shape[1] * 3 // 4]  # The rest has the colour bar.
    # The colours run from pale yellow through orange (green > 100) to dark red (green = 0).
    green = left[(left[..., 0] - left[..., 2] > 80)][:, 1]
    assert np.ptp(np.quantile(green, [0.1, 0.9])) > 100


def test_a_survey_that_fails_leaves_the_folder_as_it_was(survey, tmp_path):
    survey("x,y,cps\n0,0,20\n")
    (tmp_path / "mask.yaml").unlink()
    (tmp_path / "mask.yaml").mkdir()
    (tmp_path / "walk.csv").write_text(text := "x,y,cps\n5,5,40\n")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}

    status, error = survey(text)

    assert status == 2 and "mask.yaml: cannot write" in error
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before


def test_without_the_geotiff_extra_the_rest_is_written(survey, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio.io", None)

    result = survey("x,y,cps\n0,0,0\n")

    assert ".[geotiff]" in result["warnings"][0]
    assert {str(path) for path in tmp_path.iterdir() if path.stem != "walk"} == set(result["files"])
    assert len(result["files"]) == 4


def test_an_input_is_never_written_over(survey, tmp_path):
    status, error = survey("x,y,cps\n0,0,1\n", name="estimate.csv")

    assert status == 2 and "this is an input" in error
    assert (tmp_path / "estimate.csv").read_text() == "x,y,cps\n0,0,1\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lower", "10", "--upper", "50"], "has no unit"),
        (["--lower", "50 cps", "--upper", "10 cps"], "is not above"),
        (["--lower", "1 uSv/h", "--upper", "5 uSv/h"], "the readings are in cps"),
        (["--radius", "nan"], "not a length"),
        (["--radius", "0.5"], "more than the limit"),
        (["--radius", "1", "--resolution", "50"], "from 1 to 200 cells"),
        (["--heights", "0", "1"], "no heights"),
        (["--topic", "gamma"], "not a bag"),
        (["--height-column", "radar"], "unknown column 'radar'"),
        (["--bounds", "5", "5", "6", "6"], "no reading lies there"),
        (["--bounds", "6", "6", "5", "5"], "lower corner first"),
        (["--dead-time", "200"], "has no unit"),
        (["--dead-time", "2 s"], "at most"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(survey, tmp_path, options, message):
    status, error = survey("x,y,cps\n0,0,1\n9000,9000,1\n", *options)

    assert status == 2 and message in error
    assert [path.name for path in tmp_path.iterdir()] == ["walk.csv"]
