"""The layer never contradicts what was just measured, and follows a field that changes."""

from pathlib import Path

import numpy as np
import pytest

from layers import at, cost_at, rate_at
from radiation_core.grid import Grid
from radiation_layer import Layer, LayerSettings
from radiation_layer.survey.file_format import read_survey
from simulated_fields import drum, flask, simulated

DRIVE = Path(__file__).parents[4] / "shared/cases/labyrinth-store/drive.csv"
GRID = Grid((-6.05, -6.05), 0.1, (121, 121))  # Cells have their middles at whole tenths.
FOLLOWERS = pytest.mark.parametrize(
    "settings",
    [
        {},
        {"estimator": "gaussian_process"},
        {"estimator": "interpolation", "detect_changes": "always"},
    ],
    ids=["sources", "gaussian_process", "interpolation"],
)


class Robot:
    """Counts for `period` s at each place that it is put."""

    def __init__(self, period=1.0, **settings):
        self.layer, self.period = Layer(LayerSettings(**settings), [].append), period
        self.layer.set_map(GRID, np.zeros(GRID.shape, dtype=np.int8))
        self.time, self.rng = 0.0, np.random.default_rng(0)

    def read(self, places, rates):
        for (x, y), rate in zip(places, np.broadcast_to(rates, len(places)), strict=True):
            self.time += self.period
            counts = float(self.rng.poisson(rate * self.period))
            window = {"time": self.time, "duration": self.period, "counts": counts}
            self.layer.add_reading(at(x, y, counts / self.period, **window))

    def wait(self, seconds, rate):
        """Stand at the origin, with a pose that trembles by a centimetre."""
        self.read(self.rng.normal(0, 0.01, (round(seconds / self.period), 2)).tolist(), rate)


def loop(radius, count=40):
    return (radius * np.exp(2j * np.pi * np.arange(count) / count)).view(float).reshape(-1, 2)


@FOLLOWERS
def test_no_wait_before_or_after_outvotes_a_beam_20_cm_away(settings):
    robot = Robot(**settings)
    robot.wait(1000, 2)

    robot.read([(0.2, 0)], 400)
    assert rate_at(robot.layer, 0.2, 0) > 300  # 2.5 standard deviations, and as many for chance
    robot.wait(1000, 2)

    assert rate_at(robot.layer, 0.2, 0) > 300
    assert rate_at(robot.layer, 0, 0) < 4


def test_the_papers_interpolation_stays_a_plain_mean_unless_asked():
    robot = Robot(estimator="interpolation")
    robot.wait(1000, 2)

    robot.wait(5, 400)

    assert rate_at(robot.layer, 0, 0) == pytest.approx((1000 * 2 + 5 * 400) / 1005, rel=0.1)


@FOLLOWERS
@pytest.mark.parametrize(("period", "rate"), [(1.0, 60), (0.1, 60), (0.1, 500)])
def test_a_source_that_comes_to_a_waiting_robot_or_goes_shows_within_5_s(settings, period, rate):
    robot = Robot(period, **settings)
    robot.wait(200, 2)
    assert cost_at(robot.layer, 0, 0) == -1

    robot.wait(5, rate)
    assert rate_at(robot.layer, 0, 0) == pytest.approx(rate, rel=0.25)
    assert cost_at(robot.layer, 0.3, 0) > 75
    robot.wait(100, rate)
    robot.wait(5, 2)

    assert cost_at(robot.layer, 0, 0) == -1


def test_a_patrol_predicts_a_source_that_was_brought_in_and_forgets_it_when_it_has_gone():
    way = loop(2.5)
    old, new = flask(-4, 3, -0.3, 200), flask(0.5, 0, -0.3, 300)
    before, after = simulated(old)(*way.T), simulated(old, new)(*way.T)
    robot, costs = Robot(), []

    for rates in (before, before, before, after, before):
        for first in range(0, len(way), 4):
            robot.read(way[first : first + 4].tolist(), rates[first : first + 4])
            robot.layer.mask()
        costs.append([cost_at(robot.layer, *place) for place in [(0.5, 0), (-4, 3)]])

    # The old source alone gives 9 cps at the new one's place, where the cost is about to begin.
    assert costs[2:] == pytest.approx(np.array([[0, 99], [99, 99], [0, 99]]), abs=10)


def test_a_steady_field_is_not_taken_to_change():
    way, robot = loop(1.5, 25), Robot()
    field = simulated(flask(0.7, 0, -0.3, 500))

    for _ in range(40):
        true = way + robot.rng.normal(0, 0.03, way.shape)
        robot.read(way.tolist(), field(*true.T))

    assert robot.layer.estimate.measured.latest.epoch == 0


@pytest.mark.parametrize("estimator", ["sources", "gaussian_process"])
def test_a_shadow_that_is_not_on_the_map_is_shown_as_read(estimator):
    way, robot = loop(2.0), Robot(estimator=estimator)
    is_hidden = way[:, 0] < -1.8

    robot.read(way.tolist(), np.where(is_hidden, 0.5, 2000 / 2.0**2))

    assert max(rate_at(robot.layer, *place) for place in way[is_hidden]) < 10


def test_readings_that_no_sources_explain_are_told_of_and_those_that_they_do_are_not():
    way, sound, striped = loop(2.0), Robot(), Robot()

    sound.read(way.tolist(), simulated(flask(0.5, 0, -0.3, 500))(*way.T))
    striped.read(way.tolist(), np.where(np.arange(len(way)) % 3, 500, 2))
    for robot in (sound, striped):
        robot.layer.mask()

    assert sound.layer.doubts == []
    assert "do not explain the readings" in striped.layer.doubts[0]


@pytest.mark.skipif(not DRIVE.exists(), reason="the case is not here")
def test_behind_the_labyrinths_wall_the_estimate_is_as_low_as_the_readings():
    thresholds = {"lower_threshold": "10 uSv/h", "upper_threshold": "50 uSv/h"}
    layer = Layer(LayerSettings(**thresholds), [].append)

    layer.replace_survey(read_survey(DRIVE, "map", "usv_h", pytest.fail))

    assert rate_at(layer, 1.5, 3) < 1.5


def test_twenty_sources_leave_no_hot_cell_clean():
    rng, robot = np.random.default_rng(1), Robot()
    places = rng.uniform(-5.5, 5.5, (20, 2))
    field = simulated(*((drum if n % 4 else flask)(*p, -0.5, 40) for n, p in enumerate(places)))
    lawn = np.array([(x, y) for y in np.arange(-5.5, 6, 1.5) for x in np.arange(-5.8, 6, 0.4)])
    truth = field(*GRID.centres()[::3, ::3].transpose(2, 0, 1))

    robot.read(lawn.tolist(), field(*lawn.T))

    estimate, hot = robot.layer.estimate, truth > 30
    rates, deviations = estimate.rates()[::3, ::3], estimate.uncertainties()[::3, ::3]
    assert hot.sum() > 100
    assert (rates[hot] > 10).all()
    assert (truth > rates + 3 * deviations)[hot].mean() < 0.05
