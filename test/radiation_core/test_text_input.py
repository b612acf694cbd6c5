import numpy as np
import pytest

from radiation_core import units
from radiation_core.errors import InputError
from radiation_core.files import read_text, write_atomic
from radiation_core.tables import read_table
from radiation_core.yaml_files import read_yaml


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("0.0896 1/cm", units.ATTENUATION, 8.96),
        ("0,0896 cm⁻¹", units.ATTENUATION, 8.96),
        ("8.96/m", units.ATTENUATION, 8.96),
        ("120 cpm", units.COUNT_RATE, 2),
        ("2.5e2\u00a0cps", units.COUNT_RATE, 250),
        ("19.7 µs", units.TIME, 19.7e-6),
        ("4 cm²", units.AREA, 4),
        ("180°", units.ANGLE, np.pi),
    ],
)
def test_a_quantity_is_read_as_people_write_it(text, kind, expected):
    assert units.parse_quantity(text, kind, None) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text", ["", "cps", "1,000 cps", "1.000,5 cps", "inf cps", "1e999 cps", "3 m"]
)
def test_a_doubtful_quantity_is_refused(text):
    with pytest.raises(InputError):
        units.parse_quantity(text, units.COUNT_RATE, None)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n1.5,-2,0.25\n3,4,5\n",
        "\ufeffSurvey, north hall\n\nX;Y;Z\n1,5;-2;0,25\n;;\n3;4;5",
        'id\tz [cm]\tx (mm)\ty_m\n"a b"\t25\t1500\t-2\nb\t500\t3000\t4\n',
        'x, y, z,\n"1,5", −2, "0,25",\n# moved\n3, 4, 5,\n',
        "# x y z of the drums\nid,x,y,z\n#1,1.5,-2,0.25\n#2,3,4,5\n",
        "x y z\n1.5   -2 0.25\n3 4 5\n",
    ],
)
def test_points_are_read_as_spreadsheets_save_them(write, text):
    points = read_table(write(text, "points.csv"), "xyz").points()

    np.testing.assert_allclose(points, [[1.5, -2, 0.25], [3, 4, 5]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y;z\n1;2;3\n1,234;2;3", r":3: column 'x': '1,234' is ambiguous"),
        ("x;y;z\n1,5;2;3\n1.234;2;3", r":3: column 'x': '1.234' is ambiguous"),
        ("x,y,z\n1,5,2,3", ":2: this row has 4 cells"),
        ("x,y,z\n1,2,3\nx,z,y\n1,2,3", ":3: column 'x'"),
        ("# units: mm\nx,y,z\n1,2,3", ":1: x, y and z are in metres unless"),
        ("x (cm),y,z\n1,2,3", ":1: give a unit for each"),
        ("x,y,z\n1,2", ":2: column 'z': no value"),
        ("x,y,z\n1,nan,2", ":2: column 'y': 'nan' is not a finite"),
        ("x (m),y (m),z (furlong)\n1,2,3", ":1: unknown unit"),
        ("a,b,c\n1,2,3", ":1: no header"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(write(text, "points.csv"), "xyz").points()


def test_yaml_aliases_that_multiply_are_refused(write):
    lines = ["a0: &a0 [x]", *(f"a{i}: &a{i} [{f'*a{i - 1},' * 10}]" for i in range(1, 12))]

    with pytest.raises(InputError, match="more entries than the limit"):
        read_yaml(write("\n".join(lines), "bomb.yaml"))


def test_a_no_break_space_in_yaml_is_named(write):
    with pytest.raises(InputError, match=r":2: .*no-break space"):
        read_yaml(write("a: 1\nb:\xa02\nc: 3\n", "pasted.yaml"))


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()

    with pytest.raises(InputError, match="cannot write"):
        write_atomic(tmp_path / "taken", "text")

    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["µ", "é\n", "3 µSv/h, 20 °C – “hall”", '<?xml version="1.0" encoding="koi8-r"?>µ']
)
def test_even_short_text_reads_the_same_in_each_encoding(tmp_path, text, encoding):
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))

    assert read_text(path) == text


@pytest.mark.parametrize(
    "data",
    [b"\x81\x8d", "x,y\n、μSv".encode("shift_jis"), "x,y".encode("utf-16le"), b"\xff\xfea\0b"],
)
def test_text_in_another_encoding_is_refused_and_not_guessed(tmp_path, caplog, data):
    (path := tmp_path / "a.txt").write_bytes(data)

    with pytest.raises(InputError, match="a.txt: this is not a text file"):
        read_text(path)
    assert not caplog.records


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_empty_text(tmp_path, data):
    (path := tmp_path / "a.txt").write_bytes(data)

    assert read_text(path) == ""
