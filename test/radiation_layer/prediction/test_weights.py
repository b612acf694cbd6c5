import json

import numpy as np
import pytest
from matplotlib.path import Path

from layers import GRID, at, cost_at, make_layer, rate_at
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy


@pytest.mark.parametrize("seed", range(5))
def test_inverse_distance_weights_that_fade_give_shepards_mean_with_halved_old_readings(seed):
    rng = np.random.default_rng(seed)
    power, half_life = rng.uniform(1, 4), rng.uniform(5, 50)
    places, values = rng.uniform(-1, 2, (60, 2)), rng.uniform(0, 200, 60)
    times = 1.7e9 + np.sort(rng.uniform(0, 100, 60))
    layer, _ = make_layer(weighting="inverse_distance", power=power, half_life=half_life)

    for place, value, time in zip(places, values, times, strict=True):
        layer.add_reading(at(*place, value, time=time))

    distances = np.linalg.norm(GRID.centres()[:, :, None] - places, axis=-1)
    fading = 0.5 ** ((times[-1] - times) / half_life)
    weights = fading * (distances <= 0.5) / np.maximum(distances, GRID.resolution / 2) ** power
    with np.errstate(invalid="ignore"):
        expected = weights @ values / weights.sum(axis=-1)
        deviations = np.sqrt(weights**2 @ values) / weights.sum(axis=-1)
    np.testing.assert_allclose(layer.estimate.rates(), expected, rtol=1e-9)
    np.testing.assert_allclose(layer.estimate.uncertainties(), deviations, rtol=1e-9)


def test_forgetting_goes_on_after_the_clock_jumps_back():
    layer, _ = make_layer(half_life=10.0)

    for time, value in [(1000.0, 70), (0.0, 70), (20.0, 10)]:
        layer.add_reading(at(0, 0, value, time=time))

    assert rate_at(layer, 0, 0) == pytest.approx((70 / 4 + 70 / 4 + 10) / 1.5)


def test_a_saturated_cell_is_forgotten_only_when_it_is_measured_again():
    layer, _ = make_layer(half_life=1.0)
    layer.add_reading(at(0, 0, 1, time=0.0, flags=Flag.SATURATED))
    layer.add_reading(at(0, 0, 1, time=5.0))
    layer.add_reading(at(1.5, 0, 1, time=5000.0))
    assert cost_at(layer, 0, 0) == 99

    layer.add_reading(at(0, 0, 1, time=5001.0))

    assert cost_at(layer, 0, 0) == -1


@pytest.mark.parametrize("seed", range(10))
def test_a_reading_covers_its_polygon_turned_with_the_robot(seed):
    rng = np.random.default_rng(seed)
    angles = (np.arange(7) + rng.uniform(0, 1, 7)) * 2 * np.pi / 7
    corners = rng.uniform(0.2, 1.2, (7, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    pose = from_xyz_rpy(*rng.uniform(-1, 1, 2), yaw=rng.uniform(-np.pi, np.pi))
    layer, _ = make_layer(footprint=json.dumps(corners.tolist()))
    layer.add_pose("map", "base", None, pose)

    layer.add_reading(at(0.1, 0, 50, frame="base"))

    outline = Path((corners + np.array([0.1, 0])) @ pose[:2, :2].T + pose[:2, 3])
    inside = outline.contains_points(GRID.centres().reshape(-1, 2)).reshape(GRID.shape)
    np.testing.assert_array_equal(layer.mask(), np.where(inside, 99, -1))
