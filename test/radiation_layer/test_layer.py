import dataclasses
import subprocess
import sys

import numpy as np
import pytest
import yaml

from layers import FREE, GRID, at, cost_at, make_layer, rate_at
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_core.resources import share_path
from radiation_core.transforms import from_xyz_rpy
from radiation_layer import Layer, LayerSettings
from radiation_layer.prediction.interpolation import Interpolation
from radiation_missions.trials.avoid.trial import AvoidTrial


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
        (at(1e308, 0, 5), "its position is over"),
        (at(0, 0, 5, unit="Bq"), "its unit is 'Bq'"),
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
        ({"radius": np.nan}, "radius: nan is not above zero"),
        ({"scale": 0.001}, "Raise the scale"),
        ({"weighting": "gausian"}, "Did you mean 'gaussian'"),
        ({"ceiling": "5 uSv/h"}, "ceiling: '5 uSv/h' is not a rate above zero of the thresholds'"),
        ({"cost_curve": "logarithmic", "lower_threshold": "0 cps"}, "cannot start at zero"),
        ({"footprint": "[[1, 1], [2"}, "not a list of corners"),
        ({"footprint": "[[1, 1], [2, 1], [1, 2]]"}, "must go round the detector"),
        ({"overload_rate": "5 uSv/h"}, "overload_rate: '5 uSv/h' is not a rate"),
        ({"half_life": -1.0}, "half_life: -1 is not 0 or more"),
        ({"lethal": True, "robot_frames": []}, "name the robot's frame"),
    ],
)
def test_a_bad_setting_is_named_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        LayerSettings(**settings)


def test_the_shipped_parameter_file_has_the_defaults():
    (node,) = yaml.safe_load(share_path("config/layer.yaml").read_text()).values()
    names = dataclasses.asdict(LayerSettings())

    assert LayerSettings(**{n: node["ros__parameters"][n] for n in names}) == LayerSettings()


def test_importing_the_layer_loads_nothing_heavy():
    code = "import sys, radiation_layer; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"numba", "trimesh", "gz", "rclpy", "matplotlib"} & set(loaded)


def test_a_logarithmic_cost_gives_each_decade_the_same_share():
    layer, _ = make_layer(
        lower_threshold="1 cps", upper_threshold="1 kcps", cost_curve="logarithmic", radius=0.2
    )

    for x, rate in [(-1, 0), (0, 10), (1, 100)]:
        layer.add_reading(at(x, 0, rate))

    assert [cost_at(layer, x, 0) for x in (-1, 0, 1)] == [-1, 33, 66]


@pytest.mark.parametrize(
    ("ceiling", "costs"), [("auto", [-1, 2, 20, 79, 99]), ("6000 cpm", [-1, 4, 50, 99, 99])]
)
def test_a_proportional_cost_has_no_dead_band_and_rises_up_to_the_ceiling(ceiling, costs):
    layer, _ = make_layer(cost_curve="proportional", ceiling=ceiling, radius=0.2)
    rates = {-2: 0, -1: 4, 0: 50.5, 1: 200, 1.8: 400}

    for x, rate in rates.items():
        layer.add_reading(at(x, 0, rate))

    assert [cost_at(layer, x, 0) for x in rates] == costs


@pytest.mark.parametrize("estimator", ["interpolation", "gaussian_process"])
def test_headroom_keeps_a_slope_in_the_mask_while_the_detector_is_over_the_ceiling(estimator):
    own = {"cost_curve": "proportional", "ceiling": "100 cps", "estimator": estimator}
    layer, _ = make_layer(headroom=4.0, radius=0.2, detect_changes="never", **own)
    rates = {-1.5: 10, 1.5: 600, 0: 200}
    for x, rate in rates.items():
        layer.add_reading(at(x, 0, rate, counts=1000 * rate, duration=1000.0))
        layer.mask()

    within = [cost_at(layer, x, 0) for x in rates]
    layer.add_reading(at(-1.5, 0, 10, counts=10_000, duration=1000.0))

    assert within == pytest.approx([99 * rate / 800 for rate in rates.values()], rel=0.15, abs=1)
    assert [cost_at(layer, x, 0) for x in rates] == pytest.approx([10, 99, 99], abs=1)


def test_the_recommended_settings_are_those_of_the_trials():
    (node,) = yaml.safe_load(share_path("config/recommended.yaml").read_text()).values()
    del node["ros__parameters"]["readings"]

    settings = LayerSettings(**node["ros__parameters"])

    assert settings.cost_range() == (0, 250, "cps", False)
    assert settings == AvoidTrial("avoid").layer("ours")


def test_a_robot_that_outruns_the_radius_is_warned_of_but_two_robots_apart_are_not():
    layer, warnings = make_layer()
    for time in range(3):
        layer.add_reading(at(0.4 * time, 0, 5, time=time), "one")
        layer.add_reading(at(-1.5, 0.4 * time, 5, time=time), "other")
    assert warnings == []

    layer.add_reading(at(1.6, 0, 5, time=4.0), "one")

    assert "0.40 m/s for 2.00 s is over the 0.5 m" in warnings[0]


def drive(layer, times, y):
    for time in times:
        layer.add_pose("map", "base", time, from_xyz_rpy(time / 10, y))


def test_a_reading_out_of_order_is_counted_and_lands_in_its_own_place():
    layer, _ = make_layer()
    drive(layer, range(10), 0)

    for time in (5.0, 4.5):
        layer.add_reading(at(0, 0, 30, frame="base", time=time, duration=0.0))

    assert [m.x for m in layer.survey] == pytest.approx([0.5, 0.45])
    assert layer.problems == {"out of order": 1}


def test_a_reading_from_after_a_reset_is_not_placed_by_poses_from_before_it():
    layer, _ = make_layer(radius=1.5)
    drive(layer, range(10), 0)
    layer.add_reading(at(0, 0, 30, frame="base", time=9.0))

    layer.add_reading(at(0, 0, 30, frame="base", time=1.0))
    drive(layer, range(3), 1)
    layer.add_reading(at(0, 0, 30, frame="base", time=2.0))

    assert [m.y for m in layer.survey] == [0, 1]
    assert layer.problems == {"late": 1, "times reset": 1}


def test_one_stamp_far_in_the_future_does_not_block_its_detector():
    layer, _ = make_layer()
    drive(layer, range(10), 0)

    for time in (1.0, 1e9, 2.0, 3.0):
        layer.add_reading(at(0, 0, 30, frame="base", time=time))

    assert (len(layer.survey), layer.problems) == (3, {"unplaced": 1})


@pytest.mark.parametrize("seed", range(5))
def test_changes_of_map_and_settings_leave_what_the_last_of_each_would_have_drawn(seed):
    rng = np.random.default_rng(seed)
    final = {"radius": 0.8, "weighting": "inverse_distance", "upper_threshold": "90 cps"}
    final["estimator"] = "interpolation"
    changed, fresh = make_layer(None)[0], make_layer(**final)[0]

    for x, y, value in rng.uniform((-3, -3, 0), (3, 3, 100), (20, 3)):
        changed.add_reading(at(x, y, value))
        fresh.add_reading(at(x, y, value))
        changed.configure(LayerSettings(radius=rng.uniform(0.1, 1)))
        grid = Grid(tuple(rng.uniform(-4, 0, 2)), rng.uniform(0.05, 0.3), (9, 14))
        changed.set_map(grid, np.zeros(grid.shape, dtype=np.int8))
    changed.set_map(GRID, FREE)
    changed.configure(LayerSettings(**final))

    assert fresh.mask().max() > 0
    np.testing.assert_array_equal(changed.mask(), fresh.mask())
    np.testing.assert_array_equal(changed.estimate.rates(), fresh.estimate.rates())


@pytest.mark.parametrize(
    "change", [{"frame": "odom"}, {"lower_threshold": "1 uSv/h", "upper_threshold": "2 uSv/h"}]
)
def test_the_frame_and_the_kind_of_rate_change_only_while_the_survey_is_empty(change):
    layer, _ = make_layer()
    layer.add_reading(at(0, 0, 50))

    with pytest.raises(InputError, match="Clear it first"):
        layer.configure(LayerSettings(**change))
    assert cost_at(layer, 0, 0) == 99
    layer.replace_survey()
    layer.configure(LayerSettings(**change))

    assert (layer.settings, layer.mask().max()) == (LayerSettings(**change), -1)


def test_another_estimator_can_stand_behind_the_layer():
    layer = Layer(LayerSettings(), print, lambda grid, _: Interpolation(grid, 10.0, 10.0))
    layer.set_map(GRID, FREE)

    layer.add_reading(at(0, 0, 50))

    assert (layer.mask() == 99).all()
