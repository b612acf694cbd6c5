"""What the user tells the layer of each detector."""

import numpy as np
import pytest

from layers import at, cost_at, make_layer, rate_at
from radiation_core.errors import InputError
from radiation_layer import LayerSettings
from simulated_fields import flask, simulated


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("dead_time=200us", 1000 * np.exp(-0.2)),
        ("dead_time=200us paralysable=false", 1000 / 1.2),
        ("dead_time=200us paralysable=false efficiency=0.25", 250 / 1.05),
    ],
)
@pytest.mark.parametrize("gain", [1.0, 4.0])
def test_dead_time_and_efficiency_are_undone_for_the_named_detector(options, shown, gain):
    unit, text = ("cps", "cps") if gain == 1 else ("usv_h", "uSv/h")
    thresholds = {"lower_threshold": f"1 {text}", "upper_threshold": f"5 {text}"}
    layer, _ = make_layer(responses=[f"geiger {options}"], **thresholds)

    for x, name in [(-1, "/robot/geiger data"), (1, "/robot/old_geiger data")]:
        layer.add_reading(at(x, 0, shown / gain, counts=shown, unit=unit), name)

    assert [rate_at(layer, x, 0) * gain for x in (-1, 1)] == pytest.approx([1000, shown])


def test_a_collimated_detector_that_turns_on_two_spots_finds_the_source_off_its_way():
    field, rng = simulated(flask(1, 1.2, 0, 400), background=0.0), np.random.default_rng(0)
    layer, _ = make_layer(estimator="sources", responses=["gamma fwhm=60deg leakage=0.03"])
    for x, y in [(-1.5, -0.5), (1.5, -0.7)]:
        for yaw in np.arange(24) * np.pi / 12:
            aside = np.degrees(np.angle(complex(1 - x, 1.2 - y) / np.exp(1j * yaw)))
            rate = 1 + field(x, y) * (0.03 + 0.97 * 0.5 ** ((aside / 30) ** 2))
            axis = (np.cos(yaw), np.sin(yaw), 0.0)
            layer.add_reading(at(x, y, float(rng.poisson(rate)), axis=axis), "gamma")

    rates = layer.estimate.rates()
    top = layer.estimate.grid.centre_of(*np.unravel_index(rates.argmax(), rates.shape))

    assert top == pytest.approx([1, 1.2], abs=0.35)
    assert rate_at(layer, -1.5, -0.5) == pytest.approx(field(-1.5, -0.5), rel=0.3)


def test_a_name_that_fits_no_detector_is_told_of():
    layer, _ = make_layer(responses=["gieger efficiency=2"])

    layer.add_reading(at(0, 0, 5), "/geiger")

    assert layer.doubts == ["responses names 'gieger', and no reading has come from it"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("deadtime=1us", "Did you mean 'dead_time'"),
        ("dead_time=190", "has no unit"),
        ("dead_time=-1us", "negative|below"),
        ("efficiency=0", "efficiency=0 is not a number above 0"),
        ("efficiency=nan", "efficiency=nan is not a number"),
        ("fwhm=400deg", "up to 360 deg"),
        ("paralysable=false", "means nothing without dead_time"),
    ],
)
def test_a_bad_response_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=f"parameter responses: .*({cause})"):
        LayerSettings(responses=[f"geiger {options}"])


def test_a_good_detector_is_believed_at_any_rate():
    layer, _ = make_layer(cost_curve="proportional", upper_threshold="4000 cps")

    for time, x in enumerate(np.arange(-1.8, 1.9, 0.3)):
        layer.add_reading(at(x, 0, 5000 / (x**2 + 0.5), time=time))

    assert not layer.estimate.saturated.any()
    assert cost_at(layer, 0, 0) < 50
    assert layer.problems == {}


@pytest.mark.parametrize(("options", "is_held"), [("efficiency=1", True), ("dead_time=1us", False)])
def test_a_collapse_is_doubted_unless_the_dead_time_rules_paralysis_out(options, is_held):
    layer, _ = make_layer(responses=[f"map {options}"])

    for time, (x, shown) in enumerate(
        [(-1.9, 500), (-1.5, 900), (-1.1, 1800), (-0.7, 1), (-0.3, 1)]
    ):
        layer.add_reading(at(x, 0, shown, time=time))

    assert (cost_at(layer, 0, 0) == 99) == is_held
