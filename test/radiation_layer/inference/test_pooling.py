"""Readings, pooled into bins."""

import numpy as np
import pytest

from radiation_core.detector.model import DetectorModel
from radiation_core.readings import Readings
from radiation_layer.inference.pooling import RUNNING_BINS, RunningPool


def test_bins_stay_few_and_lose_no_count():
    bins, rng = RunningPool(DetectorModel()), np.random.default_rng(0)
    places, counts = rng.uniform(-50, 50, (3000, 2)), rng.poisson(20, 3000)
    bins.add(Readings(points=np.pad(places, [(0, 0), (0, 1)]), values=counts, durations=1))

    data = bins.counts()

    assert len(data.counts) <= RUNNING_BINS
    assert (data.counts.sum(), data.exposures.sum()) == pytest.approx((counts.sum(), 3000))
    assert data.exposures @ data.places[:, :2] == pytest.approx(places.sum(axis=0))
