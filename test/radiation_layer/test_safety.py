import numpy as np
import pytest
from scipy import ndimage

from layers import FREE, GRID, at, cost_at, make_layer
from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy
from radiation_layer import LayerSettings

HALL = Grid((-20.0, -1.0), 0.1, (20, 400))


def crossing(strength, dead_time, start, step, seed, flagged=False, **settings):
    """Drive along y = 0 and back, 0.1 m over a source. Yield the layer after each reading."""
    rng = np.random.default_rng(seed)
    layer, _ = make_layer(None, **settings)
    layer.set_map(HALL, np.zeros(HALL.shape, dtype=np.int8))
    there = np.arange(-start, start, step) + rng.uniform(0, step)
    for time, x in enumerate([*there, *there[::-1]]):
        true = strength / (x**2 + 0.1**2)
        shown = rng.poisson(true * np.exp(-true * dead_time))
        flags = Flag.SATURATED if flagged and true * dead_time > 1 else Flag.NONE
        layer.add_reading(at(x, 0, shown, time=time, flags=flags))
        yield layer


@pytest.mark.parametrize("flagged", [True, False])
@pytest.mark.parametrize(
    ("strength", "dead_time", "start", "step"),
    [
        (3e4, 19.7e-6, 6, 0.1),
        (3e4, 19.7e-6, 2, 0.1),
        (3e4, 200e-6, 8, 0.4),
        (3e5, 200e-6, 19, 0.4),  # Blind for 5 m, ten times the radius.
        (3e6, 19.7e-6, 19, 0.2),
    ],
)
def test_driving_over_a_source_that_paralyses_the_detector_never_lowers_the_cost_there(
    strength, dead_time, start, step, flagged
):
    hot = strength / (HALL.centres() ** 2).sum(axis=-1) > 1 / dead_time
    before = np.full(HALL.shape, -1)

    for layer in crossing(strength, dead_time, start, step, 0, flagged):
        mask = layer.mask()
        assert (mask >= before)[hot].all()
        assert (mask[hot & ~np.isnan(layer.estimate.rates())] == 99).all()
        before = mask

    assert cost_at(layer, 0, 0) == 99


@pytest.mark.parametrize("flagged", [True, False])
@pytest.mark.parametrize("case", [(3e4, 19.7e-6, 4, 0.3), (3e4, 200e-6, 8, 0.4)])
def test_nor_does_the_source_fit_lower_it(case, flagged):
    hot = case[0] / (HALL.centres() ** 2).sum(axis=-1) > 1 / case[1]

    for layer in crossing(*case, 0, flagged, estimator="sources"):
        assert (layer.mask()[hot & ~np.isnan(layer.estimate.rates())] == 99).all()


def test_paralysis_is_warned_of_and_without_the_watch_the_source_looks_clean():
    *_, layer = crossing(3e5, 200e-6, 19, 0.4, 0)
    assert layer.problems["in doubt"] > 0

    layer.configure(LayerSettings(estimator="interpolation", overload_rate="none"))

    assert cost_at(layer, 0, 0) == -1


@pytest.mark.parametrize("seed", range(10))
def test_a_detector_that_is_not_paralysed_is_not_doubted_and_keeps_the_papers_mask(seed):
    rng = np.random.default_rng(seed)
    run = 10 ** rng.uniform(2, 3.5), 0.0, rng.uniform(3, 19), rng.uniform(0.1, 0.45), seed

    *_, watched = crossing(*run)
    *_, plain = crossing(*run, overload_rate="none")

    assert watched.problems == {}
    np.testing.assert_array_equal(watched.mask(), plain.mask())


def test_a_source_brought_to_a_standing_robot_does_not_clear_its_cells_by_blinding_it():
    layer, _ = make_layer()

    for time, shown in enumerate([1, 300, 1800, 200] + [0] * 200):
        layer.add_reading(at(0, 0, shown, time=time))

    assert cost_at(layer, 0, 0) == 99


def move(layer, time, x, y, frame="base_link"):
    layer.add_pose("map", frame, time, from_xyz_rpy(x, y))


def can_reach(mask, start, goal):
    regions, _ = ndimage.label(mask < 100)
    return regions[GRID.cell_of(start)] == regions[GRID.cell_of(goal)] != 0


@pytest.mark.parametrize("seed", range(10))
def test_a_robot_on_any_cell_that_is_not_lethal_keeps_its_whole_footprint_off_hot_cells(seed):
    rng = np.random.default_rng(seed)
    radius = rng.uniform(0.1, 0.5)
    layer, _ = make_layer(lethal=True, robot_radius=radius, radius=0.2)
    move(layer, 0.0, -1.95, -0.95)
    for x, y in rng.uniform((-1, 0), (2, 2), (3, 2)):
        layer.add_reading(at(x, y, 80))

    hot = GRID.centres()[layer.estimate.rates() >= 50]
    apart = np.abs(GRID.centres()[:, :, None] - hot) - GRID.resolution
    gaps = np.linalg.norm(apart.clip(0), axis=-1).min(axis=-1)  # between the squares' edges
    np.testing.assert_array_equal(layer.mask() == 100, gaps < radius + 0.75 * GRID.resolution)


def test_a_rate_just_under_the_upper_threshold_is_not_lethal():
    layer, _ = make_layer(lethal=True)
    move(layer, 0.0, -1.9, 0)

    layer.add_reading(at(0, 0, 49.99))

    assert layer.mask().max() == 99


def test_a_robot_that_drove_into_a_lethal_zone_can_go_back_but_not_on_and_it_closes_behind():
    layer, _ = make_layer(lethal=True, radius=1.2, robot_radius=0.2)
    way = np.linspace(-1.8, 0.2, 21)
    for time, x in enumerate(way):
        move(layer, time, x, 0.5)
    layer.add_reading(at(0.2, 0.5, 80))  # Its zone spans the map from side to side.

    for time, x in enumerate(way[::-1], start=len(way)):
        move(layer, time, x, 0.5)
        mask = layer.mask()
        assert can_reach(mask, (x, 0.5), (-1.9, 0.5))
        assert mask[GRID.cell_of((x + 0.6, 0.5))] == 100 or x < -1.7
        assert (mask[np.linalg.norm(GRID.centres() - (x, 0.5), axis=-1) <= 0.2] < 100).all() or (
            x < -1.2
        )

    assert cost_at(layer, -0.9, 0.5) == 100


@pytest.mark.parametrize("seed", range(10))
def test_each_robot_in_a_lethal_zone_has_a_way_out_whatever_its_path(seed):
    rng = np.random.default_rng(seed)
    layer, _ = make_layer(lethal=True, robot_frames=["a", "b"], radius=0.4, robot_radius=0.1)
    starts = {"a": (-1.9, 0.0), "b": (1.9, 1.0)}
    ends = dict(zip("ab", rng.uniform((-0.5, 0), (0.5, 1), (2, 2)), strict=True))
    for name, start in starts.items():
        bend = rng.uniform((-0.5, -0.5), (0.5, 1.5))
        path = [*np.linspace(start, bend, 9), *np.linspace(bend, ends[name], 9)]
        for time, place in enumerate(path):
            move(layer, time, *place, frame=name)
        layer.add_reading(at(*ends[name], 80))

    mask = layer.mask()

    assert (mask == 100).any()
    assert all(can_reach(mask, ends[name], starts[name]) for name in "ab")


def test_a_robot_that_starts_in_a_lethal_zone_has_that_zone_opened_and_no_other():
    layer, _ = make_layer(lethal=True)
    move(layer, 0.0, -1.2, 0)

    for x in (-1.2, 1.2):
        layer.add_reading(at(x, 0, 80))

    assert can_reach(layer.mask(), (-1.2, 0), (-1.2, 1.9))
    assert [cost_at(layer, x, 0) for x in (-1.2, 1.2)] == [99, 100]


def test_nothing_is_lethal_until_the_robot_is_found_and_then_unknown_space_is_too():
    occupancy = np.where(GRID.centres()[..., 0] > 0, -1, FREE)
    layer, _ = make_layer(occupancy, lethal=True)
    layer.add_reading(at(0, 0, 80))
    assert (layer.mask().max(), layer.lost_robots) == (99, ["base_link"])

    move(layer, 0.0, -1.9, 0)

    assert [cost_at(layer, x, 0) for x in (-0.2, 0.2)] == [100, 100]
