"""The instants at which a moving detector's rate is traced, and what share of the time each has.

A slice of time is summed by the trapezoidal rule. Its nodes are so close that no beam wider than
`SPACING` lies between two, and more are added where the rate jumps, as at the edge of a shadow.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.physics.cubature import Indices
from radiation_core.transforms import Floats

SPACING = 0.01  # m: the most that anything moves between nodes
FASTEST = 40.0  # m/s: beyond this, a slice has nodes only at its ends
# An interval's length in m times the share by which the rate changes in it. A beam of 2 cm is then
# right to 3.5%, with both of its edges at their worst.
_MOST_DOUBT = 0.0007
_PARTS = 4  # into which an interval with a jump is cut
ROUNDING = 1e-7  # s
_AROUND = np.array([-3, 2]) * ROUNDING  # the nodes beside a corner, which rounding cannot swap

# From slices' numbers and times in them, to the rates there and their flags.
Trace = Callable[[Indices, Floats], tuple[Floats, NDArray[np.int64]]]


class Nodes(NamedTuple):
    """Rows in the order of their slices, and then of time. A slice has a node at each end."""

    slices: Indices
    times: Floats
    rates: Floats
    flags: NDArray[np.int64]

    def shares(self) -> Floats:
        """Return each node's share of its slice's time."""
        gaps = np.zeros(len(self.times) + 1)
        gaps[1:-1] = (self.times[1:] - self.times[:-1]) * (self.slices[1:] == self.slices[:-1])
        gaps[gaps < 6 * ROUNDING] = 0  # Nothing of a step's one side counts on its other.
        widths = gaps[1:] + gaps[:-1]
        return widths / np.bincount(self.slices, widths)[self.slices]


def even_times(
    starts: Floats, ends: Floats, speeds: Floats, shortest: float
) -> tuple[Indices, Floats]:
    """Return the slice and the time of each first node, for the top speed in each slice.

    They need be no closer than `shortest` s.
    """
    per_second = np.minimum(speeds / SPACING, 1 / shortest) * (speeds <= FASTEST)
    intervals = np.maximum(np.ceil(per_second * (ends - starts) - 1e-6), 1).astype(np.intp)
    slices = np.repeat(np.arange(len(starts)), intervals + 1)
    numbers = np.arange(len(slices)) - np.searchsorted(slices, slices)
    return slices, starts[slices] + numbers * ((ends - starts) / intervals)[slices]


def with_corners(
    slices: Indices, times: Floats, starts: Floats, ends: Floats, corners: Floats
) -> tuple[Indices, Floats]:
    """Add a node to each side of the sorted instants at which the rate may jump or bend."""
    first, stop = np.searchsorted(corners, np.array([starts, ends]) - ROUNDING)
    own = np.repeat(np.arange(len(starts)), stop - first)
    which = first[own] + np.arange(len(own)) - np.searchsorted(own, own)
    added = np.clip(corners[which, None] + _AROUND, starts[own, None], ends[own, None])
    slices, times = np.append(slices, np.repeat(own, 2)), np.append(times, added)
    order = np.lexsort((times, slices))
    return slices[order], times[order]


def refined(nodes: Nodes, speeds: Floats, trace: Trace) -> Nodes:
    """Add nodes wherever the rate jumps, by a share of itself and of its slice's mean."""
    speeds = np.where(speeds > FASTEST, 0.0, speeds)  # Beams are missed there in any case.
    means = np.bincount(nodes.slices, nodes.rates) / np.bincount(nodes.slices)
    while True:
        slices, early, late = nodes.slices[1:], nodes.rates[:-1], nodes.rates[1:]
        gaps = (nodes.times[1:] - nodes.times[:-1]) * (slices == nodes.slices[:-1])
        level = np.maximum(np.maximum(early, late), means[slices])
        cut = np.flatnonzero(np.abs(late - early) * gaps * speeds[slices] > _MOST_DOUBT * level)
        if not len(cut):
            return nodes
        times = (nodes.times[cut, None] + gaps[cut, None] * np.arange(1, _PARTS) / _PARTS).ravel()
        slices = np.repeat(slices[cut], _PARTS - 1)
        order = np.argsort(
            np.concatenate([np.arange(len(nodes.times)), np.repeat(cut, _PARTS - 1)]), kind="stable"
        )
        added = slices, times, *trace(slices, times)
        nodes = Nodes._make(np.concatenate(two)[order] for two in zip(nodes, added, strict=True))
