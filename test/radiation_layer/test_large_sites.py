"""The layer works only where something has changed, and its result is the same for that."""

import numpy as np
import pytest

from layers import at, make_layer, rate_at
from radiation_core.grid import Grid
from radiation_layer import Layer, LayerSettings
from radiation_layer.costmap.cost import cost_mask
from radiation_layer.prediction.interpolation import Interpolation
from radiation_layer.prediction.windows import area, whole
from simulated_fields import flask, simulated


def free(grid):
    return grid, np.zeros(grid.shape, dtype=np.int8)


@pytest.mark.parametrize("offset", [0.0, 0.033])
def test_a_map_that_grows_needs_no_reading_again_and_moves_none_by_over_half_a_cell(
    offset, monkeypatch
):
    (layer, _), (fresh, _) = make_layer(), make_layer(None)
    fresh.set_map(*free(Grid((-4.0, -3.0), 0.1, (80, 90))))
    for x, y, value in np.random.default_rng(0).uniform((-4, -3, 0), (5, 5, 100), (60, 3)):
        layer.add_reading(at(x, y, value))
        fresh.add_reading(at(x, y, value))
    monkeypatch.delattr(Interpolation, "add")

    layer.set_map(*free(Grid((-4.0 + offset, -3.0 - offset), 0.1, (80, 90))))

    np.testing.assert_allclose(layer.estimate.rates(), fresh.estimate.rates(), rtol=1e-9)
    np.testing.assert_array_equal(layer.mask(), fresh.mask())


@pytest.mark.parametrize("estimator", ["interpolation", "sources"])
def test_a_mask_that_is_kept_up_in_parts_is_that_of_the_whole_and_covers_every_source(estimator):
    grid, places = Grid((-50.0, -20.0), 0.25, (160, 400)), [(-30, 1.5), (9.9, -1.2), (33, 1)]
    field = simulated(*(flask(x, y, -0.3, 300) for x, y in places))
    layer = Layer(LayerSettings(estimator=estimator), [].append)
    layer.set_map(*free(grid))
    xs = np.arange(-40, 40, 0.45)
    for time, (x, y, rate) in enumerate(
        zip(xs, np.sin(xs) / 2, field(xs, np.sin(xs) / 2), strict=True)
    ):
        layer.add_reading(at(x, y, rate, time=time))
        if time % 8 == 0:
            layer.mask()

    mask, rates = layer.mask(), layer.estimate.steering(whole(grid))[0]

    np.testing.assert_array_equal(mask, cost_mask(rates, layer.settings.cost_range()))
    assert estimator == "interpolation" or min(rate_at(layer, *place) for place in places) > 200
    layer.add_reading(at(40, 0, 5, time=len(xs) + 1))
    layer.estimate.rates()
    assert 0 < sum(map(area, layer.estimate.take_changes())) < mask.size / 3


def test_readings_that_never_came_are_counted():
    layer, warnings = make_layer()

    for step in [*range(10), *range(47, 60), *range(61, 70)]:
        layer.add_reading(at(0, 0, 5, time=step / 10, duration=0.1))

    assert layer.problems == {"missed": 38}
    assert "37 never came from 'map' before the one at 4.700 s" in warnings[0]


def test_after_a_whole_survey_the_robots_own_district_is_fitted_first_and_the_others_follow():
    layer, xs = Layer(LayerSettings(), [].append), np.arange(-45, 45, 0.9)
    layer.set_map(*free(Grid((-50.0, -5.0), 0.25, (40, 400))))
    for x in xs:
        layer.add_reading(at(x, 0, 30.0))
    ends = layer.estimate.grid.cell_of([(-45, 2), (45, 2)])

    layer.begin_fit()()

    assert (layer.latest_mask()[ends] > 0).tolist() == [False, True]
    assert (layer.mask()[ends] > 0).all()
