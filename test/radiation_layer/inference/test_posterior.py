"""The posterior: its predictions of simulated fields, and its intervals under its own model."""

import numpy as np
import pytest

from radiation_core.detector.model import DetectorModel
from radiation_core.grid import Grid
from radiation_core.readings import Readings
from radiation_layer.inference.detection_limit import DetectionLimit
from radiation_layer.inference.forward_model import ATTENUATION, ForwardModel, Walls
from radiation_layer.inference.likelihood import Prior
from radiation_layer.inference.pooling import BatchPool
from radiation_layer.inference.posterior import Posterior
from radiation_layer.inference.source_report import report_sources
from simulated_fields import drum, flask, simulated, spill, wall

GRID = Grid((-5.05, -5.05), 0.1, (101, 101))  # Cells have their middles at whole tenths.
ROWS = np.array([(x * (-1) ** y, y, 0.99) for y in range(-5, 6) for x in np.arange(-5, 5.1, 0.5)])


def fitted(field, forward=None, places=ROWS):
    posterior = Posterior(BatchPool(DetectorModel()), forward or ForwardModel(), Prior(height=0.0))
    counts = np.random.default_rng(0).poisson(field(*places.T))
    posterior.readings.add(Readings(points=places, values=counts, durations=1))
    posterior.update(3)
    return posterior


def anywhere(low, high):
    return np.random.default_rng(1).uniform(low, high, (200, 3))


@pytest.mark.parametrize(
    "things",
    [[flask(1.2, -0.7, 0, 3000, "Co-60")], [spill(-2, 2.4, 0, 2000), flask(3, -1.5, 0, 4000)]],
    ids=["one", "two"],
)
def test_the_rate_is_predicted_off_the_survey_at_any_place_and_height(things):
    field, points = simulated(*things), anywhere((-8, -8, 0.5), (8, 8, 3))

    mean, _ = fitted(field).field(points)

    # The fit knows no air, which takes 3% to 5% of these photons' dose in 10 m, net of scatter.
    assert mean == pytest.approx(field(*points.T), rel=0.05)


def test_a_drum_that_shields_its_own_source_is_predicted_at_the_height_of_the_survey():
    field = simulated(drum(0.25, 0.5, 0, 6000))
    level = ROWS * (1, 1, 0)
    points = anywhere((-6, -6, 0), (6, 6, 0))
    points = points[np.hypot(*(points[:, :2] - (0.25, 0.5)).T) > 1]

    mean, _ = fitted(field, places=level).field(points)

    # What leaves a drum comes from its near side, up to 0.29 m off its axis. So from 1 m to 8 m
    # the field falls about a tenth faster than a point's would.
    assert mean == pytest.approx(field(*points.T), rel=0.1)


def test_the_shadow_of_a_concrete_wall_is_predicted_with_its_build_up():
    field, occupied = (
        simulated(flask(-2.2, 0.4, 0, 20e3), wall(0.25, 0.2)),
        np.zeros(GRID.shape, bool),
    )
    occupied[:, 52:54] = True  # x from 0.15 to 0.35 m
    points = anywhere((1, -2, 0.5), (5, 2, 1.5))

    walls = Walls(
        GRID, occupied, ATTENUATION
    )  # Its paths are exact, and its attenuation is fitted.

    mean, _ = fitted(field, ForwardModel(walls, is_exact=False)).field(points)

    # The wall passes about a tenth. The fit has one exponential for it, with no build-up.
    assert mean == pytest.approx(field(*points.T), rel=0.25)


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_nine_in_ten_intervals_hold_the_truth_whatever_the_noise(noise):
    rng, held, places = np.random.default_rng(1), [], ROWS[::3]
    for seed in range(30):
        x, y, strength = rng.uniform((-3, -3, 2e3), (3, 3, 2e4))
        posterior = Posterior(BatchPool(DetectorModel()), ForwardModel(), Prior(height=0.0), seed)
        order = rng.permutation(len(places))
        true = 200 + strength / ((places[order] - (x, y, 0)) ** 2).sum(axis=1)
        values = rng.poisson(true * rng.normal(1, noise, len(places)))
        posterior.readings.add(Readings(points=places[order], values=values))
        posterior.update(3)
        source = vars(report_sources(posterior).sources[0])
        for name, truth in (("x", x), ("y", y), ("strength", strength)):
            low, high = source[f"{name}_interval"]
            held.append(low <= truth <= high)

    # 90 draws at 90% have a standard deviation of 3%. Pure counting noise is given 1% more.
    assert 0.8 <= np.mean(held) <= (0.98 if noise else 1.0)


def test_the_weakest_hidden_source_is_where_the_signal_is_six_deviations():
    places = np.array([[0.0, 0.0, 0.0]] * 4 + [[500.0, 0.0, 0.0]] * 1000)
    posterior = Posterior(BatchPool(DetectorModel()), ForwardModel(), Prior(height=0.0, noise=0.1))
    spots = np.array([[0.0, 3.0, 0.0]])
    posterior.readings.add(Readings(points=places, values=[400] * 1004))
    posterior.update()

    limit = DetectionLimit(posterior, spots, ForwardModel()(spots, places))

    assert limit.weakest() == pytest.approx(6 * np.sqrt((400 + 40**2) / 4) * 3**2, rel=0.01)
