"""The batch interpolation is the layer's."""

import numpy as np
import pytest

from radiation_analysis.logs.log import Log
from radiation_analysis.maps.interpolation import interpolate
from radiation_core.grid import Grid
from radiation_core.reading import Flag, Reading
from radiation_core.readings import Measurement
from radiation_layer.prediction.interpolation import Interpolation


@pytest.mark.parametrize(("radius", "scale"), [(0.5, 0.15), (0.25, 2.0), (1.0, 0.04)])
def test_a_batch_gives_what_readings_added_one_by_one_give(radius, scale):
    random, grid = np.random.default_rng(1), Grid((-2.0, 1.0), 0.125, (50, 70))
    # Some lie off the grid, and some on a cell's middle, so that others are one radius away.
    points = np.vstack([random.uniform([-4, -1], [9, 9], (300, 2)), grid.centre_of(range(9), 30)])
    layer, measurements = Interpolation(grid, radius, scale), []
    for index, (x, y) in enumerate(points):
        flags = Flag.SATURATED if index % 40 == 0 else Flag.NONE
        reading = Reading(index, 0 if index % 30 == 0 else 2, random.uniform(0, 99), flags=flags)
        measurements.append(Measurement(x, y, 0, reading))
        layer.add(measurements[-1])
    log = Log.of(measurements)

    batch = interpolate(log, grid, radius, scale)

    np.testing.assert_allclose(batch.rates, layer.rates(), rtol=1e-11)
    np.testing.assert_allclose(batch.uncertainties, layer.uncertainties(), rtol=1e-11)
    np.testing.assert_array_equal(batch.saturated, layer.saturated)
    assert batch.saturated.any() and np.isfinite(batch.uncertainties).any()
