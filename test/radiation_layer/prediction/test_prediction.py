"""The predicting estimators, against simulated fields and some that are written out."""

import numpy as np
import pytest

from layers import at, cost_at, rate_at
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_layer import Layer, LayerSettings, Measurement
from radiation_layer.prediction.sources import SourceFit
from simulated_fields import drum, flask, simulated, spill, wall

GRID = Grid((-5.05, -5.05), 0.1, (101, 101))  # Cells have their middles at whole tenths.
FREE = np.zeros(GRID.shape, dtype=np.int8)
LAWN = [(x, y) for x in np.arange(-4, 4.1, 0.8) for y in np.arange(-4, 4.1, 0.8)]
BOTH = pytest.mark.parametrize("estimator", ["sources", "gaussian_process"])


def bare(*sources, background=2.0):
    return lambda x, y: (
        background + sum(s / ((x - a) ** 2 + (y - b) ** 2 + c**2) for a, b, c, s in sources)
    )


def sampled(field, places=LAWN):
    x, y = np.reshape(places, (-1, 2)).T
    return np.transpose(np.broadcast_arrays(x, y, field(x, y))).tolist() if places else []


def surveyed(field, places=LAWN, occupancy=FREE, estimator="sources", seed=0, **settings):
    layer = Layer(LayerSettings(estimator=estimator, **settings), [].append)
    layer.set_map(GRID, occupancy)
    rng = np.random.default_rng(seed)
    for x, y, rate in sampled(field, places):
        layer.add_reading(at(x, y, float(rng.poisson(rate))))
    return layer


def uncertainty_at(layer, x, y):
    return layer.estimate.uncertainties()[GRID.cell_of((x, y))]


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_the_sources_are_counted_and_found(count):
    sources = [(-2.1, 1.2, -0.5, 300), (2.0, -1.9, -0.5, 600), (1.3, 2.8, -0.5, 200)][:count]

    found = surveyed(simulated(*(flask(*each) for each in sources))).estimate.solutions()[0].sources

    assert len(found) == count
    for x, y, z, strength in sources:
        match = found[np.hypot(found[:, 0] - x, found[:, 1] - y).argmin()]
        # Some ten readings of 10% noise, 0.8 m apart, bear on each. A plane hides the sign of z.
        assert [*match[:2], -abs(match[2])] == pytest.approx([x, y, z], abs=0.15)
        assert np.exp(match[3]) == pytest.approx(strength, rel=0.15)


def test_the_way_to_a_source_has_a_cost_before_the_detector_gets_there():
    field = simulated(spill(1, 0, -0.2, 250))
    way = [(x, 0.5 * np.sin(2 * x)) for x in np.arange(-5, -1, 0.1)]

    # From 2 m away a near, weak source can look like a far, strong one, so not every seed tells.
    costs = [cost_at(surveyed(field, way, seed=seed), 0, 0) for seed in range(10)]

    assert costs.count(99) >= 8
    assert cost_at(surveyed(field, way, estimator="interpolation"), 0, 0) == -1


def test_a_straight_line_leaves_both_sides_hot_and_in_doubt():
    field = simulated(flask(0, 2, -0.3, 500, "Co-60"))

    layer = surveyed(field, [(x, 0) for x in np.arange(-4, 4, 0.1)], source_height="0 m")

    for y in (2, -2):
        assert cost_at(layer, 0, y) == 99
        assert uncertainty_at(layer, 0, y) > 0.5 * rate_at(layer, 0, y)


def test_a_given_height_is_kept():
    layer = surveyed(simulated(spill(0.3, 0.3, 0.7, 300)), source_height="70 cm")

    assert layer.estimate.solutions()[0].sources[:, 2] == pytest.approx([0.7], abs=1e-3)


@BOTH
def test_the_true_field_is_within_three_standard_deviations_nearly_everywhere(estimator):
    field = simulated(spill(-2.1, 1.2, -0.8, 300), flask(2.0, -1.9, -0.8, 600, "Co-60"))
    estimate = surveyed(field, estimator=estimator).estimate
    inside = np.s_[10:-10:3, 10:-10:3]
    truth = field(*GRID.centres()[inside].transpose(2, 0, 1))

    errors = np.abs(estimate.rates()[inside] - truth)

    assert (errors < 3 * estimate.uncertainties()[inside]).mean() > 0.95
    assert np.median(errors / truth) < 0.12  # One reading of 70 counts has that much noise.


def test_an_empty_survey_vouches_less_for_places_far_from_it():
    layer = surveyed(bare(), [(x, -4) for x in np.arange(-4, 4, 0.2)])

    assert uncertainty_at(layer, 0, -4) < 2 < 10 < uncertainty_at(layer, 0, 4)


@pytest.mark.parametrize("attenuation", [0.0, 6.0])
def test_a_wall_on_the_map_shields_as_much_as_the_readings_show(attenuation):
    occupancy = FREE.copy()
    occupancy[:, 53:56] = 100  # x from 0.25 to 0.55 m

    def field(x, y):
        path = 0.3 * np.hypot(x + 2, y) / (x + 2) * (x > 0.55)
        return 2 + 2000 * np.exp(-attenuation * path) / ((x + 2) ** 2 + y**2 + 0.25)

    layer = surveyed(field, occupancy=occupancy)

    assert len(layer.estimate.solutions()[0].sources) == 1
    assert rate_at(layer, 2, 0.4) == pytest.approx(field(2, 0.4), rel=0.25)


@pytest.mark.parametrize("nuclide", ["Cs-137", "Co-60"])
def test_the_rate_behind_a_concrete_wall_includes_its_build_up(nuclide):
    occupancy = FREE.copy()
    occupancy[:, 53:56] = 100  # x from 0.25 to 0.55 m
    field = simulated(flask(-2, 0, -0.5, 20e3, nuclide), wall(0.4, 0.3))

    layer = surveyed(field, occupancy=occupancy)

    assert rate_at(layer, 2, 0.4) == pytest.approx(field(2, 0.4), rel=0.25)
    assert rate_at(layer, -2, 0.4) == pytest.approx(field(-2, 0.4), rel=0.25)


def test_the_field_of_a_drum_is_mapped_between_the_rows_of_readings():
    field = simulated(drum(0.4, 0.4, 0, 2000))

    layer = surveyed(field)

    for place in [(1.2, 0.4), (-1.2, 2.0), (4.4, -4.4)]:
        assert rate_at(layer, *place) == pytest.approx(field(*place), rel=0.25)


def test_a_known_transmission_gives_the_unshielded_strength():
    fit = SourceFit(GRID, LayerSettings(), lambda s, p: np.full((len(s), len(p)), 0.25))
    for x, y in LAWN:
        fit.add(Measurement(x, y, 0, at(x, y, bare((0.3, 0.3, -0.6, 100))(x, y))))

    assert np.exp(fit.solutions()[0].sources[:, 3]) == pytest.approx([400], rel=0.05)


@BOTH
def test_a_shine_path_is_never_shown_below_its_readings(estimator):
    layer = surveyed(lambda x, y: np.where(abs(y) < 0.1, 400, 2), estimator=estimator)

    # 400 counts have a standard deviation of 20: two for the floor's margin, three for chance.
    assert min(rate_at(layer, x, 0) for x in np.arange(-4, 4.1, 0.8)) > 300


@BOTH
def test_saturated_readings_are_lower_bounds(estimator):
    field = simulated(flask(0.4, 0.4, -0.3, 1000))
    layer = surveyed(field, [], estimator=estimator)
    for x, y, rate in sampled(field):
        flags = Flag.SATURATED if rate > 500 else Flag.NONE
        layer.add_reading(at(x, y, 5.0 if flags else rate, flags=flags))

    assert rate_at(layer, 0, 0) > (0.7 * field(0, 0) if estimator == "sources" else 400)
    assert cost_at(layer, 0, 0) == 99


@BOTH
@pytest.mark.parametrize("flags", [Flag.NONE, Flag.SATURATED])
@pytest.mark.parametrize("value", [0.0, 1e7])
def test_one_reading_of_any_size_gives_about_its_rate(estimator, flags, value):
    layer = surveyed(bare(), [], estimator=estimator)
    assert (layer.mask() == -1).all()

    layer.add_reading(at(0, 0, value, flags=flags))

    assert rate_at(layer, 0, 0) >= 0.9 * value
    assert flags or rate_at(layer, 0, 0) < 2 * value + 1


def test_dose_rates_without_counts_are_fitted_too():
    thresholds = {"lower_threshold": "1 uSv/h", "upper_threshold": "5 uSv/h"}
    field = simulated(spill(1, 1, -0.5, 25), background=0.1)
    layer = surveyed(field, [], **thresholds)
    for x, y, rate in sampled(field):
        layer.add_reading(at(x, y, rate, unit="usv_h", counts=0, duration=0))

    assert rate_at(layer, 4.8, 4.8) == pytest.approx(field(4.8, 4.8), rel=0.05)


def test_a_large_map_is_predicted_only_near_the_readings():
    field, grid = simulated(flask(0.3, 0.3, -0.5, 3000)), Grid((-30, -30), 0.05, (1200, 1200))
    layer = surveyed(field, [])
    for x, y, rate in sampled(field):
        layer.add_reading(at(x, y, rate))

    layer.set_map(grid, np.zeros(grid.shape, dtype=np.int8))

    assert 0.9 < rate_at(layer, 5, -4) / field(5, -4) < 1.15
    # The mean allows for unseen sources, which the mask hardly heeds.
    assert rate_at(layer, 12, -9) > 0.9 * field(12, -9)
    assert np.median(layer.mask()[grid.window(12, -9, 1)]) < 99 * (2 * field(12, -9) - 10) / 40
    assert np.isnan(rate_at(layer, 25, 25))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": "source"}, "Did you mean 'sources'"),
        ({"estimator": "sources", "half_life": 60.0}, "forgets nothing"),
        ({"source_height": "0.2"}, "has no unit"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(settings, message):
    with pytest.raises(InputError, match=message):
        LayerSettings(**settings)


def test_a_source_inside_a_ring_of_equal_readings_is_not_taken_for_background():
    ring = [(1.2 * np.cos(angle), 1.2 * np.sin(angle)) for angle in np.linspace(0, 6.2, 40)]
    places = ring + [(x, 0) for x in np.linspace(0.8, 1.6, 9)]

    field = simulated(spill(0, 0, -0.2, 90))

    layers = [surveyed(field, places, seed=seed) for seed in range(10)]

    assert sum(rate_at(layer, 0, 0) > 200 for layer in layers) >= 8  # The ring reads 63 cps.


def test_readings_vouch_less_for_what_is_behind_a_wall():
    occupancy = FREE.copy()
    occupancy[:, 70:75] = 100  # x from 1.95 to 2.45 m

    layer = surveyed(bare(), [(0, y) for y in np.arange(-4, 4, 0.2)], occupancy)

    # Half a metre passes exp(-5) at most.
    assert uncertainty_at(layer, 4, 0) > 50 * uncertainty_at(layer, -4, 0)
