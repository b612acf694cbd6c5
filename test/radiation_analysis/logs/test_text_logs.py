"""CSV files and instruments' logs give the right readings, or say what is in doubt."""

import json
from pathlib import Path

import numpy as np
import pyproj
import pytest

from radiation_analysis.logs.formats import read_log
from radiation_core.errors import InputError
from radiation_core.reading import Flag, Reading
from radiation_core.readings import Measurement, Readings
from radiation_layer.survey.file_format import heading, rows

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
        ("dose m Sv/h", 1e3),
        ("nSv per min", 0.06),
    ],
)
def test_dose_rates_are_converted_to_microsieverts_an_hour(write, header, usv_h):
    log = read_log(write(f"x,y,{header}\n0,0,1\n", "walk.csv"))

    assert (log.values[0], log.unit) == (pytest.approx(usv_h), "usv_h")


@pytest.mark.parametrize(
    ("header", "value", "unit"),
    [
        ("Dose_uGy/h", 1, "ugy_h"),
        ("ADR (nGy h-1)", 1e-3, "ugy_h"),
        ("cGy/min", 1e4 * 60, "ugy_h"),
        ("Exposure (µR/hr)", 8.76e-3, "ugy_h"),  # 2.58e-4 C/kg × 33.97 J/C is 8.76 mGy to the R.
        ("mR/h", 8.76, "ugy_h"),
        ("R/h", 8760, "ugy_h"),
        ("Fast_uSvph", 1, "usv_h"),
        ("H*(10) nSv/h", 1e-3, "usv_h"),
        ("mSv/h at 1 m", 1e3, "usv_h"),
        ("Tube7_CPM", 1 / 60, "cps"),
        ("cps_left", 1, "cps"),
        ("GammaCPS", 1, "cps"),
    ],
)
def test_an_instruments_unit_is_found_anywhere_in_a_header(write, header, value, unit):
    log = read_log(write(f"x,y,{header}\n0,0,1\n", "walk.csv"))

    assert (log.values[0], log.unit) == (pytest.approx(value), unit)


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
        ("x,y,dose (uGy)\n0,0,1", {}, "states no unit"),
        ("x,y,cps/2\n0,0,1", {}, "states no unit"),
        ("x,y,K_cps\n0,0,1", {}, "states no unit"),
        ("x,y,cps per uSv/h\n0,0,1", {}, "states no unit"),
        ("x,y,RH\n0,0,1", {"column": "RH"}, "states no unit"),
        ("x,y,uGy/h\n0,0,1", {"unit": "uSv/h"}, "more than one unit"),
        ('x,y,cps,note\n0,0,1,"6 inch\n1,0,900,a\n2,0,5,12"', {}, ":2: .*takes in the rows below"),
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
        ("lat,lon,cps\n41,73,1\n41,-73,1", {}, "Cut out a part with --bounds"),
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


def test_a_drive_of_a_thousand_kilometres_keeps_its_length(write):
    places = (pyproj.Geod(ellps="WGS84").fwd(135, 35, 80, n * 10e3) for n in range(101))
    rows = [f"{north},{east},1" for east, north, _ in places]

    log = read_log(write("\n".join(["lat,lon,cps", *rows]), "drive.csv"))

    # 500 km from its meridian, the projection stretches by x² / (2 R²) = 0.3%.
    assert np.hypot(*np.diff(log.points[:, :2], axis=0).T) == pytest.approx([10e3] * 100, rel=0.004)
    assert log.warnings == []


@pytest.mark.parametrize("index", [0, 7, 20])
@pytest.mark.parametrize(
    ("header", "start", "step", "false"),
    [
        ("x,y", (412000, 5600000), 1, "0,0"),
        ("lat,lon", (48, 11), 1e-5, "48.1,11"),
        ("lat,lon", (48, 11), 1e-5, "0.0001,0.0001"),
    ],
)
def test_one_false_fix_is_named_and_left_out(write, header, start, step, false, index):
    rows = [f"{start[0] + n * step},{start[1]},{n}" for n in range(20)]
    rows.insert(index, f"{false},777")

    log = read_log(write("\n".join([f"{header},cps", *rows]), "walk.csv"))

    assert log.values.tolist() == list(range(20))
    assert np.ptp(log.points[:, :2], axis=0).max() < 22
    assert "1 of 21" in log.warnings[0] and f"line {index + 2})" in log.warnings[0]


def test_two_sites_far_apart_are_no_false_fixes(write):
    rows = [f"{n % 10 + 5000 * (n > 16)},0,1" for n in range(20)]

    log = read_log(write("\n".join(["x,y,cps", *rows]), "walk.csv"))

    assert (len(log.values), log.warnings) == (20, [])


MARKERS = [{"lat": 50, "lon": 8, "countRate": 4.5}, {"lat": 50.001, "lon": 8, "countRate": 30}]
FEATURES = [
    {"geometry": {"type": "Point", "coordinates": [8, north]}, "properties": {"cpm": cpm}}
    for north, cpm in [(50, 270), (50.001, 1800)]
]
RECORDS = [{"gps": {"lat": m["lat"], "lng": 8}, "cps": str(m["countRate"])} for m in MARKERS]


@pytest.mark.parametrize(
    ("document", "name"),
    [
        ({"title": "Walk", "markers": MARKERS}, "a.rctrk"),
        ({"type": "FeatureCollection", "features": FEATURES}, "a.geojson"),
        (RECORDS, "a.json"),
    ],
)
def test_a_json_track_is_known_by_its_content(write, document, name):
    log = read_log(write("\ufeff" + json.dumps(document, indent=1), name))

    assert (log.values.tolist(), log.unit, log.warnings) == ([4.5, 30], "cps", [])
    assert log.points[1, :2] == pytest.approx([0, 111.23], abs=0.01)  # a degree is 111.23 km there


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"markers": [\n{"lat": 1,', ":2: broken JSON"),
        ('{"markers": []}', "one list of readings"),
        ('[{"x": 0, "y": 0, "cps": 1}, {"x": 0, "y": 0, "cps": "OVER"}]', "record 2: .*'OVER'"),
        ('{"markers": [{"lat": 1, "lon": 1, "doseRate": 0.1}]}', "states no unit"),
    ],
)
def test_a_faulty_json_track_is_refused_by_place(write, text, message):
    with pytest.raises(InputError, match=message):
        read_log(write(text, "a.json"))


def sentence(minute, five, flags="AA", tag="BNRDD", place="3330.0000,S,07045.0000,W"):
    text = f"{tag},1,2020-01-01T00:00:00Z,{minute},{five},99,{flags[0]},{place}"
    text += f",12.5,{flags[1]},5,100"
    return f"${text}*{np.bitwise_xor.reduce(list(text.encode())):02X}"


def test_a_safecast_log_gives_only_its_sound_rows(write):
    lines = ["# NEW LOG", sentence(120, 15), sentence(9, 1, "VA"), sentence(9, 1, "AV")]
    path = write("\n".join([*lines, sentence(120, 15).replace("120", "720")]), "a.log")

    log = read_log(path)

    assert (log.origin.latitude, log.origin.longitude, log.points[0, 2]) == (-33.5, -70.75, 12.5)
    assert (log.values.tolist(), read_log(path, "counts_5s").values.tolist()) == ([2], [3])
    assert "2 of 4" in log.warnings[0] and "checksum (first: line 5)" in log.warnings[1]


@pytest.mark.parametrize(
    "firmware",
    [{"tag": "BNXRDD"}, {"tag": "PNTDD"}, {"place": "-3330.0000,S,-7045.0000,W"}],
)
def test_each_safecast_firmware_gives_the_same_reading(write, firmware):
    log = read_log(write(sentence(120, 15, **firmware), "a.log"))

    assert (log.origin.latitude, log.origin.longitude, log.values.tolist()) == (-33.5, -70.75, [2])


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


@pytest.mark.parametrize("label", ["max at drum 7", "Max", "Total station", "min shield"])
def test_a_row_with_numbers_of_its_own_is_a_reading_whatever_its_label(write, label):
    log = read_log(write(f"name,x,y,cps\na,1,1,5\n{label},4,1,900\nb,2,1,7\n", "walk.csv"))

    assert (log.values.tolist(), log.warnings) == ([5, 900, 7], [])


@pytest.mark.parametrize("row", ["Average,1.5,1,6", "Maximum,2,1,7", "Hall total,3,2,12"])
def test_a_row_that_holds_a_statistic_of_the_others_is_named_and_left_out(write, row):
    log = read_log(write(f"name,x,y,cps\na,1,1,5\nb,2,1,7\n{row}\n", "walk.csv"))

    assert log.values.tolist() == [5, 7] and "totals or means (first: line 4)" in log.warnings[0]


def test_a_short_row_whose_label_starts_with_a_hash_is_no_remark(write):
    log = read_log(write("id,x,y,cps,note\n#1,0,0,5,door\n#2,1,0,900\n# back\n", "walk.csv"))

    assert log.values.tolist() == [5, 900]


@pytest.mark.parametrize("unit", ["cps", "usv_h"])
def test_the_layers_stored_survey_keeps_its_saturation_and_loses_a_cut_line(unit, write):
    flags = [Flag.NONE, Flag.SATURATED | Flag.STALE, Flag.STALE]
    readings = [Reading(1.0, 1.0, 7.0, unit, flags=flag) for flag in flags]
    text = heading("map", unit) + rows(Readings.of(Measurement(1, 2, 0, each) for each in readings))

    log = read_log(write(text + "2.0,1.0,1.0,2.0,0.0,0.0,1.0,0.0,0.0,12", "survey.csv"))

    assert (log.unit, log.values.tolist()) == (unit, [7, 7, 7])
    assert log.saturated.tolist() == [False, True, False]
    assert "cut short (first: line 6)" in log.warnings[0]
    assert "2 of 3 readings are flagged" in log.warnings[1]
