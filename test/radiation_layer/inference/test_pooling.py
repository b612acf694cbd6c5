"""Readings, pooled into bins."""

import numpy as np
import pytest

from radiation_layer.inference.running_pool import RUNNING_BINS, RunningPool, rows_of
from radiation_layer.survey.counting import Count


def pooled(counts):
    pool = RunningPool()
    pool.add(rows_of(counts))
    return pool.counts()


def test_bins_stay_few_and_lose_no_count():
    rng = np.random.default_rng(0)
    places, counts = rng.uniform(-50, 50, (3000, 2)), rng.poisson(20, 3000)

    data, _ = pooled([Count((*p, 0), n, 1.0) for p, n in zip(places, counts, strict=True)])

    assert len(data.counts) <= RUNNING_BINS
    assert (data.counts.sum(), data.exposures.sum()) == pytest.approx((counts.sum(), 3000))
    assert data.exposures @ data.places[:, :2] == pytest.approx(places.sum(axis=0))


def test_readings_after_a_change_take_the_place_of_those_before_it_and_of_no_others():
    before = [Count((x, 0, 0), 5, 1.0) for x in (0, 0, 0, 1)]

    data, views = pooled([*before, Count((0, 0, 0), 90, 1.0, epoch=1)])

    assert (data.counts.tolist(), views.epochs.tolist()) == ([90, 5], [1, 0])


def test_a_directional_detector_has_a_bin_for_each_way_that_it_looked():
    axes = [(1, 0, 0), (0, 1, 0), (1, 0, 0)]

    data, views = pooled([Count((0, 0, 0), 5, 1.0, axis=axis, sharpness=8.0) for axis in axes])

    assert data.counts.tolist() == [10, 5]
    assert views.axes == pytest.approx(np.array(axes[:2]))
