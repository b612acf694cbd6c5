from pathlib import Path

import numpy as np
import pytest

from layers import at, cost_at, make_layer
from radiation_core.errors import InputError
from radiation_core.transforms import from_xyz_rpy
from radiation_layer.survey.file_format import read_survey
from radiation_layer.survey.storage import Storage

SAMPLE = Path(__file__).parent / "data/survey_v1.csv"


@pytest.fixture
def start():
    """Makes a layer with its storage, and lets go of their files after the test."""
    made = []

    def make(autosave="none", **settings):
        layer, warnings = make_layer(**settings)
        made.append(Storage(layer, warnings.append))
        made[-1].autosave_to(str(autosave))
        return layer, made[-1], warnings

    yield make
    for storage in made:
        storage.autosave_to("none")


def test_a_survey_of_version_1_loads_and_is_written_with_no_odometry(start, tmp_path):
    layer, storage, _ = start()

    storage.load(str(SAMPLE))
    storage.save(str(tmp_path / "copy.csv"))

    assert [cost_at(layer, -1, 0), cost_at(layer, 1, 0.5)] == [round(99 * 10 / 40), 99]
    rows = [line + ",,0.0,0.0,0.0,0.0,0.0" for line in SAMPLE.read_text().splitlines()[2:]]
    assert (tmp_path / "copy.csv").read_text().splitlines()[2:] == rows


def test_a_survey_of_version_2_loads_and_is_written_the_same(start, tmp_path):
    (layer, storage, _), sample = start(), SAMPLE.with_name("survey_v2.csv")

    storage.load(str(sample))
    storage.save(str(tmp_path / "copy.csv"))

    assert (layer.survey[0].robot, layer.survey[0].odometry) == ("base_link", (-1.7, 0, 0.5, 0, 0))
    assert (tmp_path / "copy.csv").read_text() == sample.read_text()


def test_an_autosave_of_version_1_is_resumed_in_a_new_file_and_kept_as_it_was(start, write):
    path = write(SAMPLE.read_text(), "old.csv")
    layer, storage, _ = start(path)

    layer.add_reading(at(0, 0, 50))
    storage.autosave()

    assert [m.reading.value for m in read_survey(path, "map", "cps", pytest.fail)] == [20, 4, 50]
    assert path.with_name("old.1.csv").read_text() == SAMPLE.read_text()


def test_a_saved_survey_gives_back_the_same_grids_exactly(start, tmp_path):
    settings = {"footprint": "[[0.6, 0], [-0.2, 0.3], [-0.2, -0.3]]", "half_life": 9.0}
    (first, saver, _), (second, loader, _) = start(**settings), start(**settings)
    for time, (x, y, yaw, u) in enumerate(np.random.default_rng(0).uniform(-1, 2, (40, 4))):
        first.add_pose("map", "base", None, from_xyz_rpy(x, y, yaw=yaw))
        first.add_reading(at(0.1, 0, 20 * (u + 1), frame="base", time=time))

    saver.save(str(tmp_path / "survey.csv"))
    loader.load(str(tmp_path / "survey.csv"))

    np.testing.assert_array_equal(second.estimate.rates(), first.estimate.rates())
    np.testing.assert_array_equal(second.estimate.uncertainties(), first.estimate.uncertainties())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version 1", "version 3", ":1: it has version 3"),
        ("frame map", "frame odom", ":1: it is in 'odom'"),
        ("# radiation_layer", "", ":1: this is not a survey"),
        (",cps,", ",usv_h,", ":2: for thresholds in cps"),
        ("20.0,20.0", "nan,20.0", ":3: its value is nan"),
        ("4.0,2.0,", "4.0,", ":4: a row needs 12 numbers"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_the_survey_stays(old, new, cause, start, write):
    layer, storage, _ = start()
    layer.add_reading(at(0, 0, 50))

    with pytest.raises(InputError, match=cause):
        storage.load(str(write(SAMPLE.read_text().replace(old, new), "bad.csv")))

    assert cost_at(layer, 0, 0) == 99


def test_saving_replaces_neither_another_file_nor_the_one_that_was_loaded(start, write):
    notes, loaded = write("x,y,cps\n", "notes.csv"), write(SAMPLE.read_text(), "old.csv")
    _, storage, _ = start()
    storage.load(str(loaded))
    storage.clear()

    for path, cause in [(notes, "not a survey"), (loaded, "was loaded")]:
        with pytest.raises(InputError, match=cause):
            storage.save(str(path))
    with pytest.raises(InputError, match="not a survey"):
        storage.autosave_to(str(notes))

    assert (notes.read_text(), loaded.read_text()) == ("x,y,cps\n", SAMPLE.read_text())


def test_autosave_adds_to_its_file_and_rewrites_nothing(start, tmp_path):
    path = tmp_path / "auto.csv"
    layer, storage, _ = start(path)
    layer.add_reading(at(0, 0, 31))
    storage.autosave()
    path.write_text(path.read_text().replace("31.0", "77.0"))  # A rewrite would undo this.

    layer.add_reading(at(0, 0, 32))
    storage.autosave()

    assert [row.split(",")[9] for row in path.read_text().splitlines()[2:]] == ["77.0", "32.0"]


def test_a_crash_at_any_byte_of_a_row_loses_that_row_alone(start, write):
    text = SAMPLE.read_text()
    for cut in range(text.index("2.5,") + 1, len(text), 5):
        path = write(text[:cut], f"{cut}.csv")
        layer, storage, warnings = start(path)
        layer.add_reading(at(0, 0, 33))
        storage.autosave()

        again, loader, _ = start()
        loader.load(str(path))
        assert [m.reading.value for m in again.survey] == [20, 33]
        assert ":4: the last line is cut short" in warnings[0]


def test_clearing_sets_the_autosave_aside_so_that_a_restart_begins_empty(start, write):
    path = write(SAMPLE.read_text(), "auto.csv")
    layer, storage, _ = start(path)

    storage.clear()
    storage.autosave_to("none")

    assert (layer.mask().max(), start(path)[0].survey) == (-1, [])
    assert path.with_name("auto.1.csv").read_text() == SAMPLE.read_text()


def test_two_layers_cannot_resume_one_file(start, write):
    path = write(SAMPLE.read_text(), "auto.csv")
    start(path)

    with pytest.raises(InputError, match="another layer has it"):
        start(path)


def test_two_layers_cannot_begin_one_file_or_save_over_it(start, tmp_path):
    path = tmp_path / "auto.csv"
    layer, storage, _ = start(path)
    _, other, _ = start()

    for _ in range(2):  # before the file exists, and after a clear has moved it aside
        for attempt in (other.autosave_to, other.save):
            with pytest.raises(InputError, match="another layer has it"):
                attempt(str(path))
        layer.add_reading(at(0, 0, 30))
        storage.clear()

    storage.autosave_to("none")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["auto.1.csv", "auto.2.csv"]


def test_an_autosave_that_fails_or_is_deleted_catches_up_later(start, write):
    obstacle = write("", "folder")
    path = obstacle / "auto.csv"
    layer, storage, warnings = start(path)
    layer.add_reading(at(0, 0, 30))
    storage.autosave()
    assert "autosave failed" in warnings[0]

    obstacle.unlink()
    storage.autosave()
    path.unlink()
    layer.add_reading(at(0, 0, 30))
    storage.autosave()

    assert len(path.read_text().splitlines()) == 2 + 2


def test_a_survey_from_a_spreadsheet_loads_with_commas_and_is_told_why_not_with_semicolons(write):
    title, table = SAMPLE.read_text().split("\n", 1)
    text = f"{title}{',' * 12}\n{table}{',' * 12}\n"

    survey = read_survey(write(text, "commas.csv"), "map", "cps", pytest.fail)

    assert [m.reading.value for m in survey] == [20, 4]
    with pytest.raises(InputError, match="the header was changed"):
        read_survey(write(text.replace(",", ";"), "semicolons.csv"), "map", "cps", pytest.fail)
