"""CSV files and instruments' logs give the right readings, or say what is in doubt."""

from pathlib import Path

import numpy as np
import pyproj
import pytest

from radiation_core.errors import InputError
from radiation_core.reading import Flag, Reading
from radiation_layer.logs.formats import read_log
from radiation_layer.survey import Measurement
from radiation_layer.survey_file import heading, rows

SAMPLES = Path(__file__).parents[4] / "shared/surveys"


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip(f"the real log {name} is not beside the checkout")
    return SAMPLES / name


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z,cps\n1.5,2,0.5,30\n3,4,0.5,1200\n",
        "Hall 3\n\nX;Y;Z;CPS\n1,5;2;0,5;30\n;;;\n\n3;4;0,5;1.200,0\n",
        "x;y;z;cps\n1,5;2;0,5;30\n3;4;0,500;1200,0\n",
        "x (cm)\ty (cm)\tz (cm)\tCount rate [cpm]\n150\t200\t50\t1800\n300\t400\t50\t72000\n",
        'Time,Pos X,Pos Y,Height,kcps,Country\n"1 May",1.5,2,0.5,0.03,UK\n"2 May",3,4,0.5,1.2,UK',
        "x,y,z,counts,duration (ms)\n1.5,2,0.5,15,500\n3,4,0.5,2400,2000\n",
        "x,y,z,value,unit\n1.5,2,0.5,1800,CPM\n3,4,0.5,72000,CPM\n",
    ],
)
def test_a_table_gives_the_same_readings_however_it_is_written(write, text):
    log = read_log(write(text, "walk.csv"))

    assert log.points == pytest.approx(np.array([[1.5, 2, 0.5], [3, 4, 0.5]]))
    assert (log.values.tolist(), log.unit, log.warnings) == (pytest.approx([30, 1200]), "cps", [])


@pytest.mark.parametrize(
    ("header", "usv_h"),
    [
        ("usv_h", 1),
        ("Dose rate (µSv/h)", 1),
        ("dose_rate_nSv_h", 1e-3),
        ("H*(10) [mSv/h]", 1e3),
        ("mrem/hr", 10),
        ("nSv per min", 0.06),
    ],
)
def test_dose_rates_are_converted_to_microsieverts_an_hour(write, header, usv_h):
    log = read_log(write(f"x,y,{header}\n0,0,1\n", "walk.csv"))

    assert (log.values[0], log.unit) == (pytest.approx(usv_h), "usv_h")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y,cps,usv_h\n0,0,1,2", {}, ":1: several columns .* 'cps', 'usv_h'"),
        ("x,y,cps,cps\n0,0,1,2", {"column": "cps"}, "several columns"),
        ("x,y,foo\n0,0,1", {}, "--column"),
        ("x,y,cps\n0,0,1", {"column": "cpss"}, "Did you mean 'cps'"),
        ("x,y,dose rate\n0,0,1", {}, "states no unit"),
        ("x,y,counts\n0,0,1", {}, "states no unit"),
        ("x,y,dose (microsieverts)\n0,0,1", {}, "states no unit"),
        ("x,y,dose (uSv)\n0,0,1", {}, "states no unit"),
        ("x,y,dose (?Sv/h)\n0,0,1", {}, "states no unit"),
        ("x,y,dose (uGy/h)\n0,0,1", {}, "states no unit"),
        ("x,y,cps (x1000)\n0,0,1", {}, "states no unit"),
        ("x,y,cpm\n0,0,1", {"unit": "cps"}, "more than one unit"),
        ("x,y,value,unit\n0,0,1,uSv/h\n1,0,1,mSv/h", {}, ":3: .*more than one unit"),
        ("x,y,cps\n0,0,1\n1,0,OVER", {}, ":3: .*'OVER' is not a number"),
        ("x,y,cps\n0,0,1\n1,0,inf", {}, ":3: .*not a finite number"),
        ("x,y,cps\n0,0,1\n1,0,2,5", {}, ":3: this row has 4 cells"),
        ("x;y;cps\n0;0;1\n1;0;1.200", {}, ":3: '1.200' is ambiguous"),
        ("x;y;cps\n0;0;1\n1;0;1,200", {}, ":3: .*'1,200' is ambiguous"),
        ("x,y,cps\n0,0,-1", {}, "no usable reading.*negative"),
        ("x,y,cps\n", {}, "no rows"),
        ("lat,lon,cps\n4141.88,7355.36,1", {}, ":2: .*decimal degrees"),
        ("lat,N/S,lon,cps\n41.5,S,73.5,1", {}, "negative to the south"),
        ("lat,lon,cps\n41,73,1\n41,-73,1", {}, ":3: .*over 300 km"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_by_name(write, text, options, message):
    with pytest.raises(InputError, match=message):
        read_log(write(text, "walk.csv"), **options)


def test_the_options_settle_a_column_and_its_unit(write):
    log = read_log(write("x,y,cps,Dose Rate\n0,0,1,2", "a.csv"), "dose_rate", "mSv/h")

    assert (log.values[0], log.unit) == (2000, "usv_h")


def test_rows_that_are_left_out_are_counted_with_their_first_line(write):
    text = "lat,lon,cps\n50,8,1\n50,8,NaN\n50,8,\n50,8,-3\n,,5\n0,0,7\n50,8,2\n"

    log = read_log(write(text, "walk.csv"))

    assert log.values.tolist() == [1, 2]
    assert [(w[:6], w[-7:-1]) for w in log.warnings] == [
        ("2 of 7", "line 3"),
        ("1 of 7", "line 5"),
        ("1 of 7", "line 6"),
        ("1 of 7", "line 7"),
    ]


@pytest.mark.parametrize("start", [(37.4, 141.0), (-16.8, 179.9), (78.2, 15.6)])
def test_thirty_kilometres_keep_their_length_and_bearing(write, start):
    longitude, latitude, _ = pyproj.Geod(ellps="WGS84").fwd(start[1], start[0], 60, 30e3)
    text = (
        f"Latitude,Longitude,Alt (ft),cps\n{start[0]},{start[1]},0,1\n{latitude},{longitude},100,2"
    )

    log = read_log(write(text, "drive.csv"))

    # The projection stretches by x² / (6 R²) on the way out: 8 cm here.
    assert log.points[1] == pytest.approx([30e3 * np.sqrt(3) / 2, 15e3, 30.48], abs=0.2)


def sentence(minute, five, flags="AA"):
    text = f"BNRDD,1,2020-01-01T00:00:00Z,{minute},{five},99,{flags[0]},3330.0000,S,07045.0000,W"
    text += f",12.5,{flags[1]},5,100"
    return f"${text}*{np.bitwise_xor.reduce(list(text.encode())):02X}"


def test_a_safecast_log_gives_only_its_sound_rows(write):
    lines = ["# NEW LOG", sentence(120, 15), sentence(9, 1, "VA"), sentence(9, 1, "AV")]
    path = write("\n".join([*lines, sentence(120, 15).replace("120", "720")]), "a.log")

    log = read_log(path)

    assert (log.frame.latitude, log.frame.longitude, log.points[0, 2]) == (-33.5, -70.75, 12.5)
    assert (log.values.tolist(), read_log(path, "counts_5s").values.tolist()) == ([2], [3])
    assert "2 of 4" in log.warnings[0] and "checksum (first: line 5)" in log.warnings[1]


def test_a_real_safecast_log_has_17_valid_rows():
    log = read_log(sample("safecast_nyc.log"))

    assert len(log.values) == 17
    assert (log.values.min() * 60, log.values.max() * 60) == pytest.approx((33, 43))


def test_a_real_radiacode_track_is_in_degrees_and_its_dose_rate_needs_a_unit():
    path = sample("radiacode_walk.rctrk")

    log = read_log(path, "CountRate")

    assert (len(log.values), log.values.min(), log.values.max()) == (223, 4.43, 5.05)
    assert np.ptp(log.points[:, 0]) > 100
    with pytest.raises(InputError, match="states no unit"):
        read_log(path, "DoseRate")


def test_a_spreadsheets_total_is_not_taken_for_a_reading(write):
    log = read_log(write("name,x,y,cps\na,1,1,5\nb,2,1,7\nTotal,3,2,12\n", "walk.csv"))

    assert log.values.tolist() == [5, 7] and "totals or means (first: line 4)" in log.warnings[0]


@pytest.mark.parametrize("unit", ["cps", "usv_h"])
def test_the_layers_stored_survey_keeps_its_saturation_and_loses_a_cut_line(unit, write):
    flags = [Flag.NONE, Flag.SATURATED | Flag.STALE, Flag.STALE]
    readings = [Reading(1.0, 1.0, 7.0, unit, flags=flag) for flag in flags]
    text = heading("map", unit) + rows(Measurement(1, 2, 0, reading) for reading in readings)

    log = read_log(write(text + "2.0,1.0,1.0,2.0,0.0,0.0,1.0,0.0,0.0,12", "survey.csv"))

    assert (log.unit, log.values.tolist()) == (unit, [7, 7, 7])
    assert log.saturated.tolist() == [False, True, False]
    assert "cut short (first: line 6)" in log.warnings[0]
    assert "2 of 3 readings are flagged" in log.warnings[1]
