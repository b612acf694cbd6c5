"""Readings follow the robot's path when a loop closure corrects it."""

import numpy as np
import pytest

from layers import at
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.transforms import from_xyz_rpy
from radiation_layer import Layer, LayerSettings
from radiation_layer.survey.file_format import read_survey
from radiation_layer.survey.storage import Storage

GRID = Grid((-7.0, -7.0), 0.1, (140, 140))
TIMES = np.arange(0, 90.01, 0.25)
# A round of 4 m in radius at 0.4 m/s, with a wait of 20 s on the way.
ANGLES = (TIMES - (TIMES - 30).clip(0, 20)) / 10
TRUE, HEADINGS = 4 * np.exp(1j * ANGLES), ANGLES + np.pi / 2
# The odometry's heading drifts, which leaves it over 1 m off.
TURNS = 0.045 * ANGLES
DRIFTED = TRUE[0] + np.cumsum(np.diff(TRUE, prepend=TRUE[0]) * np.exp(1j * TURNS))
KEYS = np.flatnonzero(np.diff(np.floor(ANGLES / 0.125), prepend=-1))  # each 0.5 m, as SLAM's


def pairs(places):
    return np.column_stack([places.real, places.imag])


def driven(drifts, estimator="interpolation", after=lambda layer, step: None):
    layer = Layer(LayerSettings(estimator=estimator), [].append)
    layer.set_map(GRID, np.zeros(GRID.shape, dtype=np.int8))
    detector = TRUE + (0.2 + 0.1j) * np.exp(1j * HEADINGS)
    rates = 2 + 300 / (np.abs(detector - (2 - 2j)) ** 2 + 0.1)
    for step, time in enumerate(TIMES.tolist()):
        place, yaw = (DRIFTED, HEADINGS + TURNS) if drifts else (TRUE, HEADINGS)
        layer.add_pose("map", "odom", time, np.eye(4))
        layer.add_pose("odom", "base_link", time, from_xyz_rpy(*pairs(place)[step], yaw=yaw[step]))
        if step and step % 4 == 0:
            layer.add_reading(at(0.2, 0.1, rates[step - 2], time=time, frame="base_link"))
        after(layer, step)
    return layer


def furthest(layer, other):
    return np.abs(layer.survey.points - other.survey.points).max()


@pytest.mark.parametrize("estimator", ["interpolation", "sources"])
def test_after_a_loop_closure_the_estimate_is_that_of_the_same_survey_with_no_drift(estimator):
    layer, sound = driven(True, estimator), driven(False, estimator)
    assert furthest(layer, sound) > 1

    layer.correct_path(TIMES[KEYS], pairs(TRUE[KEYS]))

    assert furthest(layer, sound) < 0.03
    assert layer.survey.axes == pytest.approx(sound.survey.axes, abs=0.03)
    ratios = layer.estimate.rates() / sound.estimate.rates()
    inside = np.linalg.norm(GRID.centres(), axis=-1) < 4.5
    assert np.nanmedian(np.abs(ratios - 1)[inside]) < (0.1 if estimator == "sources" else 0.01)


def test_a_graph_with_no_stamps_moves_nothing_until_its_nodes_move():
    def publish(layer, step):
        if step % 20 == 0:
            layer.correct_graph(dict(enumerate(pairs(DRIFTED[KEYS[step >= KEYS]]).tolist())))

    layer = driven(True, after=publish)
    assert layer.corrections == 0

    shift = TRUE[-1] - DRIFTED[-1] * np.exp(-1j * TURNS[-1])
    layer.add_pose("map", "odom", 90.2, from_xyz_rpy(shift.real, shift.imag, yaw=-TURNS[-1]))
    layer.correct_graph(dict(enumerate(pairs(TRUE[KEYS]).tolist())))

    assert furthest(layer, driven(False)) < 0.05


def test_a_stored_survey_can_be_corrected_and_its_autosave_follows(tmp_path):
    path, layer = tmp_path / "survey.csv", Layer(LayerSettings(estimator="interpolation"), print)
    Storage(driven(True), pytest.fail).save(str(path))
    storage = Storage(layer, pytest.fail)
    storage.autosave_to(str(path))

    layer.correct_path(TIMES, pairs(TRUE))
    storage.autosave()
    storage.autosave_to("none")

    assert furthest(layer, driven(False)) < 0.03
    assert layer.survey == read_survey(path, "map", "cps", pytest.fail)
    assert list(tmp_path.iterdir()) == [path]


def test_a_gradual_correction_keeps_the_old_estimate_and_every_new_reading():
    layer, at_once = driven(True), driven(True)
    before = layer.mask()
    at_once.correct_path(TIMES, pairs(TRUE))

    layer.correct_path(TIMES, pairs(TRUE), gradually=True)
    assert layer.catch_up(10)
    np.testing.assert_array_equal(layer.mask(), before)
    for each in (layer, at_once):
        each.add_reading(at(0, 0, 30))
    assert not layer.catch_up()

    np.testing.assert_array_equal(layer.mask(), at_once.mask())


def test_another_robots_path_is_refused_and_one_of_other_times_moves_nothing():
    layer = driven(True)

    with pytest.raises(InputError, match="not the shape of the robot's odometry"):
        layer.correct_path(TIMES, pairs(0.2 * TRUE))
    layer.correct_path(TIMES + 1000, pairs(TRUE))

    assert layer.survey == driven(True).survey
