"""Randomised quasi-Monte Carlo: scrambled Sobol' sequences.

An integral is estimated by several independently scrambled sequences, the replicates. Each is
unbiased, and their spread gives the error.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from radiation_core.transforms import Floats

REPLICATES = 4
_LEVELS = 14
LONGEST = 2**_LEVELS  # points of one replicate
_ODD = np.random.default_rng(0).integers(
    2**64, size=(1 + REPLICATES, 3), dtype=np.uint64
) | np.uint64(1)

Words = NDArray[np.uint32]


@cache
def sequences() -> Words:
    """Return (LONGEST, REPLICATES, 3) fractions of 2³², with Owen's nested scrambling."""
    # The direction numbers of the first three dimensions, by their primitive polynomials.
    second, third = [1, 3], [1, 3]
    while len(second) < _LEVELS:
        second.append(2 * second[-1] ^ second[-1])
        third.append(2 * third[-1] ^ 4 * third[-2] ^ third[-2])
    plain = np.zeros((1, 3), np.int64)
    for level, numbers in enumerate(zip([1] * _LEVELS, second, third, strict=True)):
        plain = np.vstack([plain, plain ^ np.array(numbers) << (_LEVELS - 1 - level)])
    random, shape = np.random.default_rng(0), (REPLICATES, 3)
    # Each bit is flipped or not by a coin of its own for each value of the bits above it.
    flips = np.zeros((1, *shape), np.int64)
    for _ in range(_LEVELS):
        flips = np.repeat(2 * flips + random.integers(2, size=flips.shape), 2, axis=0)
    plain = np.broadcast_to(plain[:, None], flips.shape)
    high = (plain ^ np.take_along_axis(flips, plain, axis=0)) << (32 - _LEVELS)
    return (high + random.integers(2 ** (32 - _LEVELS), size=high.shape)).astype(np.uint32)


def shifts_at(places: Floats) -> Words:
    """Return digital shifts (places, REPLICATES, 3) that differ from one 10 µm to the next."""
    keys = np.round(places * 1e5).astype(np.int64).view(np.uint64) @ _ODD[0]
    keys = (keys ^ keys >> np.uint64(29))[:, None, None] * _ODD[1:]
    return (keys >> np.uint64(32)).astype(np.uint32)
