"""`gzrad identify`, on peaks that are drawn from published lines, and on real spectra."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr

from sdf_text import box, collision, detector, material, model, nuclide, world

SpecUtils = pytest.importorskip("SpecUtils")

REAL = Path(__file__).parents[4] / "shared/real/spectra"
EDGES = np.linspace(0, 3072, 1025)
# In keV, with their photons in 100 decays, from the Decay Data Evaluation Project.
LINES = {
    "Cs-137": {661.7: 85},
    "Co-60": {1173.2: 99.9, 1332.5: 100},
    "Ir-192": {296: 28.7, 308.5: 29.7, 316.5: 82.8, 468.1: 47.8, 604.4: 8.2, 612.5: 5.3},
    "Tc-99m": {140.5: 88.5},
    "I-131": {284.3: 6.1, 364.5: 81.2, 637: 7.1},
}


def drawn(lines, gain=1.0, resolution=0.07, counts=2e4):
    """Return Gaussian peaks, each on a flat Compton continuum, over a falling background."""
    energies, expected = gain * EDGES, -np.diff(2e4 * np.exp(-EDGES / 250))
    for energy, share in lines.items():
        width, edge = resolution * (662 * energy) ** 0.5 / 2.355, energy / (1 + 255.5 / energy)
        peak = counts * share / 100 / (1 + energy / 400) ** 1.5
        expected += peak * np.diff(ndtr((energies - energy) / width))
        expected += (
            peak * energy / 400 * np.diff(energies) / edge * ndtr((edge - energies[1:]) / width)
        )
    return np.random.default_rng(0).poisson(expected * (EDGES[1:] > 20))


@pytest.fixture
def saved(tmp_path):
    def save(counts, suffix="spe", live_time=300.0, is_calibrated=True, name="a"):
        record, file = SpecUtils.Measurement.new(), SpecUtils.SpecFile()
        record.setGammaCounts(list(map(float, counts)), live_time, live_time)
        record.setEnergyCalibration(SpecUtils.EnergyCalibration.fromPolynomial(1024, [0, 3]))
        file.addMeasurement(record, True)
        kind = {"spe": "SpeIaea", "chn": "Chn", "n42": "N42_2012", "csv": "Csv"}[suffix]
        with open(path := tmp_path / f"{name}.{suffix}", "wb") as out:
            file.writeToStream(
                out,
                file.sampleNumbers(),
                file.detectorNames(),
                getattr(SpecUtils.SaveSpectrumAsType, kind),
            )
        if not is_calibrated:
            path.write_bytes(path.read_bytes().partition(b"$ENER_FIT")[0])
        return path

    return save


@pytest.fixture
def identify(gzrad):
    def call(*arguments):
        status, out, err = gzrad("identify", *arguments, "--json")
        assert status in (0, 2), err
        return json.loads(out) if status == 0 else err

    return call


def names(result):
    return {each["name"] for each in result["nuclides"]}


@pytest.mark.parametrize(
    ("which", "gain", "resolution", "suffix"),
    [
        (["Cs-137", "Co-60"], 1.04, 0.07, "spe"),
        (["Ir-192"], 0.96, 0.03, "chn"),
        (["Tc-99m", "I-131"], 1.0, 0.09, "n42"),
        (["Co-60"], 1.0, 0.004, "csv"),
    ],
)
def test_nuclides_are_named_in_each_format_though_the_calibration_is_off(
    identify, saved, which, gain, resolution, suffix
):
    lines = {energy: share for name in which for energy, share in LINES[name].items()}

    result = identify(saved(drawn(lines, gain, resolution), suffix))

    assert names(result) == set(which) and result["unknown_peaks"] == []
    assert result["gain"] == pytest.approx(gain, abs=0.015)


def test_a_background_is_none_and_a_strange_peak_is_unknown(identify, saved, tmp_path):
    background = saved(drawn({}), name="background")

    strange = identify(
        saved(drawn({661.7: 85, 2000: 90})), "--background", background, "-o", tmp_path
    )

    assert identify(background)["verdict"] == "none"
    assert strange["verdict"] == "Cs-137, unknown"
    assert strange["unknown_peaks"] == pytest.approx([2000], rel=0.02)
    assert (tmp_path / "identify.png").stat().st_size > 1000


def test_a_raised_rate_with_no_peak_is_not_called_none(identify, saved):
    result = identify(saved(drawn({}), live_time=30.0), "--background", saved(drawn({}), name="b"))

    assert result["verdict"] == "unknown" and "10 times" in result["warnings"][0]


def test_a_source_behind_a_wall_is_named_through_its_scatter(identify, gzrad, write, tmp_path):
    wall = model("wall", collision(box(0.25, 4, 4), material("concrete")), at=(1,))
    site = world(
        nuclide("Cs-137", "100 MBq"), wall, model("m", detector(settings="<preset>nai</preset>"))
    )
    path = tmp_path / "a.n42"
    gzrad("spectrum", write(site), "--detector", "gamma", "--at", 2, 0, 0, "--seed", 1, "-o", path)

    assert identify(path)["verdict"] == "Cs-137"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"suffix": "spe", "kept": 0.5}, "a.spe: it is cut short"),
        ({"suffix": "chn", "kept": 0.5}, "a.chn: it is cut short"),
        ({"suffix": "n42", "kept": 0.9}, r"a.n42:\d+: broken XML"),
        ({"suffix": "spe", "is_calibrated": False}, "a.spe: it has no energy calibration"),
        ({"suffix": "n42", "live_time": 0.0}, "a.n42: it has no live time"),
    ],
    ids=range(5),
)
def test_a_faulty_file_gets_one_error(identify, saved, fault, message):
    path = saved(drawn(LINES["Cs-137"]), **{k: v for k, v in fault.items() if k != "kept"})
    path.write_bytes(path.read_bytes()[: round(fault.get("kept", 1) * path.stat().st_size)])

    assert re.search(message, identify(path))


def test_a_table_needs_energies_and_cannot_scale_a_background(identify, saved, write):
    channels = write("channel,counts\n" + "".join(f"{n},5\n" for n in range(256)), "c.csv")

    assert "c.csv:1: it has no energy calibration" in identify(channels)
    assert "no live time" in identify(saved(drawn({}), "csv"), "--background", saved(drawn({})))


@pytest.mark.skipif(not REAL.is_dir(), reason="needs SÚRO's spectra")
@pytest.mark.parametrize(
    ("file", "verdict"),
    {
        "cs137": "Cs-137",
        "co60": "Co-60",
        "am241": "Am-241",
        "ba133": "Ba-133",
        "potassium": "K-40",
        "background": "none",
    }.items(),
)
def test_a_radiacode_s_real_spectra(identify, file, verdict):
    assert identify(REAL / f"{file}.xml")["verdict"] == verdict
