import numpy as np
import pytest

from layers import FREE, GRID, at, cost_at, make_layer
from radiation_core.errors import InputError
from radiation_core.grid import Grid
from radiation_layer.costmap.merging import resample


@pytest.mark.parametrize(
    ("method", "other", "expected"),
    [
        ("maximum", 40, [60, 40, 40]),
        ("addition", 30, [90, 30, 30]),
        ("addition", 70, [99, 70, 70]),
        ("addition", 100, [100, 100, 100]),
        ("addition", -1, [60, -1, -1]),
        ("overwrite", 80, [60, -1, 80]),
        ("maximum", 0, [60, -1, -1]),
    ],
)
def test_another_mask_merges_with_a_costly_a_clean_and_an_unvisited_cell(method, other, expected):
    layer, _ = make_layer(merge=method, lower_threshold="0 cps", upper_threshold="99 cps")
    layer.add_reading(at(-1.5, 0, 60))
    layer.add_reading(at(0, 0, 0))

    layer.set_other_mask("other", Grid((-5.0, -5.0), 10.0, (1, 1)), np.array([[other]]))

    assert [cost_at(layer, x, 0) for x in (-1.5, 0, 1.5)] == expected


@pytest.mark.parametrize(
    ("keep_unknown", "other", "cost"), [(True, 40, -1), (False, 40, 40), (True, 100, 100)]
)
def test_unknown_space_is_never_opened_by_a_merged_cost_unless_asked(keep_unknown, other, cost):
    layer, _ = make_layer(FREE - 1, keep_unknown=keep_unknown)

    layer.set_other_mask("other", GRID, FREE + other)

    assert (layer.mask() == cost).all()


def test_a_mask_with_values_over_100_is_refused():
    with pytest.raises(InputError, match="from -1 to 100"):
        make_layer()[0].set_other_mask("other", GRID, FREE + 101)


@pytest.mark.parametrize("seed", range(20))
def test_a_resampled_cell_has_the_highest_value_that_overlaps_it(seed):
    rng = np.random.default_rng(seed)
    source, target = (
        Grid(tuple(rng.uniform(-1, 0, 2)), rng.uniform(0.1, 0.5), tuple(rng.integers(1, 12, 2)))
        for _ in range(2)
    )
    mask = rng.integers(-1, 101, source.shape).astype(np.int8)

    apart = np.abs(target.centres()[:, :, None, None] - source.centres()).max(axis=-1)
    overlaps = apart < (source.resolution + target.resolution) / 2
    expected = np.where(overlaps, mask, -1).max(axis=(2, 3))
    np.testing.assert_array_equal(resample(mask, source, target), expected)
