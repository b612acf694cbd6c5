import math

import numpy as np
import pytest

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel


def recorded(times, tau, paralysable):
    """Follow a counter pulse by pulse."""
    kept, blind_until = [], 0.0
    for time in times.tolist():
        if is_counted := time >= blind_until:
            kept.append(time)
        if is_counted or paralysable:
            blind_until = time + tau
    return kept


@pytest.mark.parametrize("paralysable", [True, False])
@pytest.mark.parametrize("rate", [300.0, 1500.0])
def test_mean_and_variance_are_those_of_a_train_of_single_pulses(rate, paralysable):
    dead_time, window, windows = DeadTime(1e-3, paralysable), 0.1, 4000
    times = np.cumsum(np.random.default_rng(1).exponential(1 / rate, int(rate * 410)))

    counts = np.histogram(recorded(times, 1e-3, paralysable), windows, (0, window * windows))[0]

    # Standard errors: 0.3% of the mean, 2.2% of the variance.
    assert counts.mean() == pytest.approx(dead_time.observed(rate) * window, rel=0.01)
    assert counts.var() == pytest.approx(dead_time.variance(rate) * window, rel=0.08)


def test_a_low_reading_past_the_peak_is_saturated_and_the_same_reading_before_it_is_not():
    shown, saturated = DetectorModel(dead_time=DeadTime(19.7e-6)).expected([20.0, 516_000.0])

    assert shown == pytest.approx([x * math.exp(-1.97e-5 * x) for x in (20, 516_000)])
    assert shown[1] == pytest.approx(shown[0], rel=0.02)
    assert saturated.tolist() == [False, True]
