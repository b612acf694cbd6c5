"""The table of readings against a plain list of the same rows."""

import math

import numpy as np
import pytest

from radiation_core.reading import Flag, Reading
from radiation_core.readings import Measurement, Readings


def random_rows(seed, unit, count=50):
    rng, rows = np.random.default_rng(seed), []
    for time in range(count):
        place, axis = (tuple(rng.normal(size=3).tolist()) for _ in range(2))
        seconds, value, counts = (rng.uniform(0, 9, 3) * rng.integers(2, size=3)).tolist()
        flags = Flag(int(rng.integers(16)))
        reading = Reading(time, seconds, value, unit, counts, "map", place, axis, flags)
        rows.append(Measurement(*place, reading, rng.normal(), axis, f"d{time % 3}"))
    return rows


@pytest.mark.parametrize("unit", ["cps", "usv_h"])
@pytest.mark.parametrize("seed", range(3))
def test_rows_come_back_as_they_went_in(seed, unit):
    rows = random_rows(seed, unit)

    table = Readings.of(rows, "map")

    assert (list(table), table[-1], list(table[7:20])) == (rows, rows[-1], rows[7:20])
    assert list(table.select(table.saturated)) == [m for m in rows if m.reading.flags & 1]
    np.testing.assert_allclose(table.variances, [m.variance for m in rows])


def test_the_variance_is_poisson_s():
    table = Readings(values=[50, 50, 0, 50], counts=[100, 0, 0, 0], durations=[2, 2, 2, 0])

    # 100 counts in 2 s have a deviation of 10 counts. An empty window is given that of one count.
    np.testing.assert_allclose(table.variances, [(10 / 2) ** 2, (10 / 2) ** 2, 1 / 4, math.nan])


def test_a_part_and_the_whole_grow_apart():
    rows = random_rows(0, "cps", 4)
    whole = Readings.of(rows[:2], "map")
    part = whole[:1]

    part.append(rows[2])
    whole.append(rows[3])

    assert (list(part), list(whole)) == ([rows[0], rows[2]], [*rows[:2], rows[3]])
