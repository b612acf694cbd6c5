import dataclasses
import subprocess
import sys

import numpy as np
import pytest
import yaml

from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.reading import Flag, Reading
from radiation_core.resources import share_path
from radiation_core.transforms import from_xyz_rpy
from radiation_layer import Layer, LayerSettings

GRID = Grid((-2.0, -1.0), 0.1, (30, 40))
FREE = np.zeros(GRID.shape, dtype=np.int8)


def make_layer(occupancy=FREE, **settings):
    warnings = []
    layer = Layer(LayerSettings(**settings), warnings.append)
    if occupancy is not None:
        layer.set_map(GRID, occupancy)
    return layer, warnings


def at(x, y, value, **fields):
    reading = Reading(1.0, 1.0, value, counts=value, frame="map", position=(x, y, 0.0))
    return dataclasses.replace(reading, **fields)


def rate_at(layer, x, y):
    return layer.estimate.rates()[layer.estimate.grid.cell_of((x, y))]


@pytest.mark.parametrize("seed", range(10))
def test_the_estimate_is_the_gaussian_weighted_mean_of_the_readings_within_the_radius(seed):
    rng = np.random.default_rng(seed)
    radius, scale = rng.uniform(0.2, 1), rng.uniform(0.1, 0.4)
    places, values = rng.uniform(-2.5, 2.5, (60, 2)), rng.uniform(0, 200, 60)
    layer, _ = make_layer(radius=radius, scale=scale)

    for place, value in zip(places, values, strict=True):
        layer.add_reading(at(*place, value))

    # Equations 5 and 6 of West et al. (2022), for all cells and readings at once.
    distances = np.linalg.norm(GRID.centres()[:, :, None] - places, axis=-1)
    weights = np.exp(-(distances**2) / (2 * scale**2)) * (distances <= radius)
    with np.errstate(invalid="ignore"):
        expected = weights @ values / weights.sum(axis=-1)
    np.testing.assert_allclose(layer.estimate.rates(), expected, rtol=1e-9)


def test_the_uncertainty_of_repeated_readings_is_that_of_their_total_counts():
    layer, _ = make_layer()
    for counts in (90, 110, 95, 105):
        layer.add_reading(at(0, 0, counts / 2, counts=counts, duration=2.0))

    # 400 counts in 8 s: a standard deviation of 20 counts.
    assert layer.estimate.uncertainties()[GRID.cell_of((0.2, 0))] == pytest.approx(20 / 8)


@pytest.mark.parametrize(
    ("rate", "cost"), [(0, -1), (10, -1), (20, 25), (40, 74), (50, 99), (1e30, 99)]
)
def test_cost_rises_evenly_between_the_thresholds_and_is_never_lethal(rate, cost):
    layer, _ = make_layer(lower_threshold="600 cpm", upper_threshold="50 cps")

    layer.add_reading(at(0, 0, rate))

    assert layer.mask()[GRID.cell_of((0, 0))] == cost
    assert layer.mask()[GRID.cell_of((1, 0))] == -1


def test_a_saturated_reading_gives_the_highest_cost_however_low_it_is():
    layer, warnings = make_layer()

    layer.add_reading(at(0, 0, 0.1, flags=Flag.SATURATED))

    assert layer.mask()[GRID.cell_of((0.3, 0))] == 99
    assert warnings == ["reading flagged: saturated"]


@pytest.mark.parametrize(("keep_unknown", "cost"), [(True, -1), (False, 99)])
def test_cells_that_the_map_has_not_seen_have_a_cost_only_on_request(keep_unknown, cost):
    layer, _ = make_layer(FREE - 1, keep_unknown=keep_unknown)

    layer.add_reading(at(0, 0, 100))

    assert layer.mask()[GRID.cell_of((0, 0))] == cost


def test_a_reading_waits_for_its_pose_and_lands_where_the_detector_was_in_mid_window():
    layer, warnings = make_layer()
    layer.add_pose("map", "base", 0.0, from_xyz_rpy(1, 0, yaw=np.pi / 2))
    layer.add_reading(at(0.2, 0.1, 30, frame="base"))
    assert (layer.waiting, layer.survey) == (1, [])

    layer.add_pose("map", "base", 1.0, from_xyz_rpy(1, 1, yaw=np.pi / 2))

    (placed,) = layer.survey
    assert (placed.x, placed.y) == pytest.approx((1 - 0.1, 0.5 + 0.2))
    assert warnings == []


def test_a_detector_with_no_pose_is_reported_and_holds_up_no_other():
    layer, warnings = make_layer()

    for time in range(10):
        layer.add_reading(at(0, 0, 30, frame="lost", time=time))
        layer.add_reading(at(0, 0, 30, time=time))

    assert len(layer.survey) == 10
    assert layer.problems["unplaced"] + layer.waiting == 10
    assert "joins 'lost' to 'map'" in warnings[0]


def test_a_reading_from_before_a_reset_is_not_placed_by_poses_from_after_it():
    layer, warnings = make_layer()
    layer.add_reading(at(0, 0, 500, frame="base", time=4.0))

    for time in range(6):
        layer.add_pose("map", "base", time, np.eye(4))
        layer.add_reading(at(0, 0, 1, frame="base", time=time, duration=0.0))

    assert rate_at(layer, 0, 0) == pytest.approx(1)
    assert "the clock went back" in warnings[0]


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        (at(0, 0, np.nan), "its value is nan"),
        (at(0, 0, -1.0), "its value is -1.0"),
        (at(0, 0, 5, duration=np.inf), "its duration is inf"),
        (at(np.nan, 0, 5), "position is not finite"),
        (at(0, 0, 5, unit="usv_h"), "it is in µSv/h, and the thresholds are in cps"),
    ],
)
def test_a_reading_that_makes_no_sense_is_refused_and_changes_nothing(reading, cause):
    layer, warnings = make_layer()
    layer.add_reading(at(0, 0, 30))

    layer.add_reading(reading)

    assert rate_at(layer, 0, 0) == pytest.approx(30)
    assert layer.problems == {"refused": 1}
    assert cause in warnings[0]


def test_thresholds_in_sieverts_serve_readings_in_sieverts():
    layer, _ = make_layer(lower_threshold="0 uSv/h", upper_threshold="0.099 mSv/h")

    layer.add_reading(at(0, 0, 40.0, unit="usv_h"))

    assert layer.mask().max() == 40


def test_a_reading_off_the_map_is_reported_and_appears_when_the_map_grows():
    layer, warnings = make_layer()
    layer.add_reading(at(5, 5, 30))
    assert "off the map" in warnings[0]

    layer.set_map(Grid((-3.0, -3.0), 0.2, (50, 50)), np.zeros((50, 50), dtype=np.int8))

    assert rate_at(layer, 5, 5) == pytest.approx(30)


def test_with_no_map_the_grid_grows_around_the_readings_but_not_to_a_wild_one():
    layer, warnings = make_layer(None)

    for x in (0, -12, 1e7):
        layer.add_reading(at(x, 3, 20 + abs(x)))

    assert [rate_at(layer, x, 3) for x in (0, -12)] == pytest.approx([20, 32])
    assert len(warnings) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lower_threshold": "10"}, "lower_threshold: '10' has no unit"),
        ({"lower_threshold": "50 cps"}, "upper_threshold: '50 cps' is not above"),
        ({"upper_threshold": "50 uSv/h"}, "another kind of rate"),
        ({"radius": np.nan}, "radius: nan is not a length"),
        ({"scale": 0.001}, "Raise the scale"),
    ],
)
def test_a_bad_setting_is_named_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        LayerSettings(**settings)


def test_the_shipped_parameter_file_has_the_defaults():
    (node,) = yaml.safe_load(share_path("config/layer.yaml").read_text()).values()

    assert node["ros__parameters"].items() >= dataclasses.asdict(LayerSettings()).items()


def test_importing_the_layer_loads_nothing_heavy():
    code = "import sys, radiation_layer; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"numba", "trimesh", "gz", "rclpy", "matplotlib"} & set(loaded)
