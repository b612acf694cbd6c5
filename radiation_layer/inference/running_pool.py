"""A robot's readings as a bounded number of bins, so that its fit never grows slower."""

import math
from typing import NamedTuple

import numpy as np

from radiation_core.compiled import compiled, inlined
from radiation_core.transforms import Floats
from radiation_layer.inference.pooling import USUAL_NOISE, Counts
from radiation_layer.survey.counting import Count

RUNNING_BINS = 400

_NEAR = 0.1  # m. A reading joins a bin that is this near.
_APART = 1e12  # m. Lower bounds lie this far along an axis of their own, to have their own bins.
_TURN = 0.3  # m. To turn a directional detector by its own width counts as moving this far.
# A row is a place, a direction, a sharpness, a leakage and a bound, between which there are
# distances; and then:
_SHARPNESS, _LEAKAGE, _BOUND, _COUNTS, _EXPOSURE, _EPOCH, _WIDTH = range(6, 13)


class Views(NamedTuple):
    """How and when each bin saw the field.

    Attributes:
        axes, sharpnesses, leakages: As in `Count`.
        epochs: How many changes of the field had been noticed.
    """

    axes: Floats
    sharpnesses: Floats
    leakages: Floats
    epochs: Floats


def rows_of(counts: list[Count]) -> Floats:
    """Return what `RunningPool.add` takes. A row begins with its place."""
    rows = np.array(
        [
            (*c.place, *c.axis, c.sharpness, c.leakage, c.is_bound, c.counts, c.exposure, c.epoch)
            for c in counts
        ],
        dtype=np.float64,
    ).reshape(-1, _WIDTH)
    rows[:, 3:6] *= _TURN * np.sqrt(rows[:, _SHARPNESS, None])
    rows[:, _BOUND] *= _APART
    return rows


class RunningPool:
    """Keeps only the bins. When full it joins neighbours, first where the field is flat.

    Most bins keep their row from one call to the next. Where readings from before and after a
    change of the field would share a bin, the later take the place of the earlier.
    """

    def __init__(self) -> None:
        self._bins, self._used = np.zeros((RUNNING_BINS, _WIDTH)), 0

    def add(self, rows: Floats) -> None:
        self._used = _add(self._bins, self._used, np.ascontiguousarray(rows))

    def counts(self) -> tuple[Counts, Views]:
        bins = self._bins[: self._used]
        sharpnesses, leakages, bounds, counts, exposures, epochs = bins[:, _SHARPNESS:].T.copy()
        axes = bins[:, 3:6] / (np.linalg.norm(bins[:, 3:6], axis=1, keepdims=True) + 1e-30)
        ones = np.ones(len(bins))
        columns = bins[:, :3].copy(), counts, exposures, bounds > 0, ones
        data = Counts(*columns, 0.0, 0.0, False, ones / USUAL_NOISE**2)
        return data, Views(axes, sharpnesses, leakages, epochs)


@inlined
def _nearest(bins: Floats, used: int, row: Floats, but: int) -> tuple[int, float]:
    """Return the nearest bin but one, and the square of its distance."""
    best, least = -1, math.inf
    for index in range(used):
        square = (bins[index, 0] - row[0]) ** 2 + (bins[index, 1] - row[1]) ** 2
        if square < least and index != but:
            for column in range(2, _COUNTS):
                square += (bins[index, column] - row[column]) ** 2
            if square < least:
                best, least = index, square
    return best, least


@inlined
def copy_row(target: np.ndarray, values: np.ndarray) -> None:
    """Assign to a whole row. A slice would take numba some seconds more to compile."""
    for i in range(len(target)):
        target[i] = values[i]


@inlined
def _rate(row: Floats) -> float:
    return (row[_COUNTS] + 0.5) / row[_EXPOSURE]


@inlined
def _join(kept: Floats, other: Floats) -> None:
    if other[_EPOCH] > kept[_EPOCH]:
        copy_row(kept, other)
    elif other[_EPOCH] == kept[_EPOCH]:
        kept[_COUNTS] += other[_COUNTS]
        kept[_EXPOSURE] += other[_EXPOSURE]
        for column in range(_COUNTS):
            kept[column] += other[_EXPOSURE] / kept[_EXPOSURE] * (other[column] - kept[column])


@compiled
def _add(bins: Floats, used: int, rows: Floats) -> int:
    for row in rows:
        nearest, square = _nearest(bins, used, row, -1)
        if square < _NEAR**2:
            _join(bins[nearest], row)
        else:
            used = _thin(bins) if used == len(bins) else used
            copy_row(bins[used], row)
            used += 1
    return used


@compiled
def _thin(bins: Floats) -> int:
    """Join some pairs, and return how many bins are left."""
    used = len(bins)
    partners, harm = np.empty(used, np.int64), np.empty(used)
    for one in range(used):
        other, square = _nearest(bins, used, bins[one], one)
        # At r from a source, pooling over d errs by about (d / r)², and 1 / r² goes as the rate.
        a, b = _rate(bins[one]), _rate(bins[other])
        partners[one], harm[one] = other, square * max(a, b) * (1 + math.log(a / b) ** 2)
    is_joined, is_gone = np.zeros(used, np.bool_), np.zeros(used, np.bool_)
    for _ in range(used // 8):
        one = int(harm.argmin())
        other, harm[one] = partners[one], math.inf
        if not (is_joined[one] or is_joined[other]):
            _join(bins[one], bins[other])
            is_joined[one] = is_joined[other] = is_gone[other] = True
    for one in range(used - 1, -1, -1):
        if is_gone[one]:
            used -= 1
            copy_row(bins[one], bins[used])
    return used
