"""`gzrad spectrum` and its files."""

import json
import math
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from sdf_text import detector, model, source, world

LINE = source(strength="<energy>600 keV</energy><activity>100 MBq</activity>")
SPECTROMETER = (
    "<effective_area>4 cm2</effective_area><resolution>4%</resolution>"
    '<dead_time model="non-paralysable">20 us</dead_time>'
)
TRUE = 4 * 1e8 / (4 * math.pi * 100**2)  # cps at 1 m
LIVE = 1 / (1 + 20e-6 * TRUE)


@pytest.fixture
def spectrum(gzrad, write):
    def call(*options, emitter=LINE, settings=SPECTROMETER, at=(1, 0, 0)):
        path = write(world(emitter, model("probe", detector(settings=settings), at=(5,))))
        status, out, err = gzrad(
            "spectrum", path, "--detector", "gamma", "--at", *at, *options, "--json"
        )
        return json.loads(out) if status == 0 else (status, err)

    return call


@pytest.mark.parametrize("unit", ["", "<unit>µSv/h</unit>"])
def test_the_counts_are_those_of_the_live_time_and_peak_at_the_line(spectrum, unit):
    result = spectrum("--seconds", 10, settings=SPECTROMETER + unit)

    assert sum(result["counts"]) == pytest.approx(10 * TRUE * LIVE, rel=1e-3)
    assert (result["real_time"], result["live_time"]) == pytest.approx((10, 10 * LIVE), rel=1e-3)
    assert result["energies"][np.argmax(result["counts"])] == pytest.approx(600, abs=3)
    assert result["warnings"] == []


def test_a_seed_draws_whole_counts_round_the_expected_ones_and_repeats(spectrum):
    expected, drawn = (np.array(spectrum(*seed)["counts"]) for seed in ((), ("--seed", 0)))

    full = expected > 20
    squares = ((drawn - expected)[full] ** 2 / expected[full]).mean()
    assert (drawn % 1 == 0).all()
    assert squares == pytest.approx(1, abs=4 * math.sqrt(2 / full.sum()))
    assert drawn.tolist() == spectrum("--seed", 0)["counts"] != spectrum("--seed", 1)["counts"]


def test_the_table_holds_the_counts_and_the_picture_opens(spectrum, tmp_path):
    result = spectrum("-o", tmp_path / "a.csv", "-o", tmp_path / "new/a.PNG")

    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert table["energy_kev"] == pytest.approx(result["energies"])
    assert table["counts"] == pytest.approx(result["counts"])
    with Image.open(tmp_path / "new/a.PNG") as picture:
        assert picture.format == "PNG"


def test_an_n42_file_holds_the_counts_the_times_and_the_calibration(spectrum, tmp_path):
    pytest.importorskip("SpecUtils")

    result = spectrum("--seed", 1, "--date", "2030-01-31", "-o", tmp_path / "a.n42")

    root = ElementTree.parse(tmp_path / "a.n42").getroot()
    assert root.tag == "{http://physics.nist.gov/N42/2011/N42}RadInstrumentData"
    words, counts = iter(root.findtext(".//{*}ChannelData").split()), []
    for word in words:  # A zero is followed by the length of its run.
        counts += [float(word)] if float(word) else [0] * int(next(words))
    assert counts == result["counts"]
    assert [float(c) for c in root.findtext(".//{*}CoefficientValues").split()][:2] == [0, 3]
    times = [root.findtext(f".//{{*}}{kind}TimeDuration") for kind in ("Real", "Live")]
    assert [float(t.strip("PTS")) for t in times] == pytest.approx([60, 60 * LIVE], rel=1e-3)
    assert root.findtext(".//{*}StartDateTime").startswith("2030-01-31T00:00:00")


def test_without_the_extra_nothing_is_written(spectrum, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "SpecUtils", None)

    status, err = spectrum("-o", tmp_path / "a.csv", "-o", tmp_path / "a.n42")

    assert (status, ".[n42]" in err, list(tmp_path.glob("a.*"))) == (1, True, [])


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"emitter": source(1000)}, "first channel"),
        ({"at": (0.1, 0, 0)}, "saturated"),
        ({"emitter": ""}, "no source"),
    ],
)
def test_a_doubtful_spectrum_is_drawn_with_a_warning(spectrum, tmp_path, changes, warning):
    assert warning in " ".join(spectrum("-o", tmp_path / "a.png", **changes)["warnings"])


@pytest.mark.parametrize(
    ("options", "changes", "cause"),
    [
        (("--seconds", 0), {}, "--seconds: 0 is not a time"),
        (("--seconds", "nan"), {}, "--seconds: nan"),
        (("-o", "a.spe"), {}, "a.spe: the name must end in one of .png, .csv, .n42"),
        ((), {"settings": "<preset>geiger</preset>"}, "world.sdf:4: probe::link::gamma has no sp"),
        ((), {"at": ("inf", 0, 0)}, "three finite numbers"),
    ],
)
def test_bad_input_gets_one_message(spectrum, options, changes, cause):
    status, err = spectrum(*options, **changes)

    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err


def test_an_imported_field_is_not_written_over(spectrum, write):
    rows = "".join(f"{x},{y},0,5\n" for x in (0, 2) for y in (-1, 1))
    path = write(f"x,y,z,cps\n{rows}", "field.csv")

    status, err = spectrum("-o", path, emitter=source(strength="<field>field.csv</field>"))

    assert (status, "this is an input" in err) == (2, True)
