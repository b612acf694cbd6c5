"""A tree over stored collisions, in which each cluster is one run of like brightness."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.transport.scatter.bank_tally import Sites
from radiation_core.compiled import compiled, inlined

CLUSTER = np.dtype(
    [
        ("low", np.float32, 3),
        ("high", np.float32, 3),
        ("brightness", np.float32),
        ("first", np.int32),
        ("end", np.int32),
        ("child", np.int32),  # the first of two, or 0
        ("is_mixed", np.int32),  # whether it holds several classes of brightness
    ]
)
Clusters = NDArray[np.void]

_LEAF = 48  # sites
_BITS, _STEP = 19, 0.01  # of each coordinate in a key, and the last one's worth in m
_CLASS = 3.0  # the width of a class of brightness, in powers of two


def clustered(sites: Sites) -> tuple[Sites, Clusters]:
    """Sort sites by their class and then along a Morton curve. Return them with their tree."""
    keys = _keys(sites)
    order = np.argsort(keys, kind="stable")
    sites = sites[order]
    return sites, _tree(sites, keys[order])


@compiled
def _keys(sites: Sites) -> NDArray[np.int64]:
    keys = np.empty(len(sites), np.int64)
    for n in range(len(sites)):
        site: Any = sites[n]
        key = int(min(max(-np.log2(site.brightness + 1e-45) / _CLASS + 8, 0), 63)) << 3 * _BITS
        for axis in range(3):
            cell = int(min(max(site.position[axis] / _STEP + 2 ** (_BITS - 2), 0), 2**_BITS - 1))
            for bit in range(_BITS):
                key |= (cell >> bit & 1) << 3 * bit + axis
        keys[n] = key
    return keys


@inlined
def _include(cluster: Any, low: Any, high: Any, brightness: float) -> None:
    cluster.brightness += brightness
    for axis in range(3):
        cluster.low[axis] = min(cluster.low[axis], low[axis])
        cluster.high[axis] = max(cluster.high[axis], high[axis])


@compiled
def _tree(sites: Sites, keys: NDArray[np.int64]) -> Clusters:
    """Split each run at the highest bit in which its keys differ."""
    tree, count, n = np.zeros(len(sites) // 4 + 256, CLUSTER), 1, 0
    tree[0]["end"] = len(sites)
    while n < count:
        cluster: Any = tree[n]
        first, end, n = cluster.first, cluster.end, n + 1
        differing = keys[first] ^ keys[end - 1] if end > first else 0
        cluster.is_mixed = differing >> 3 * _BITS > 0
        if differing and (end - first > _LEAF or cluster.is_mixed) and count + 2 <= len(tree):
            bit = 0
            while differing >> bit + 1:
                bit += 1
            middle = first + np.searchsorted(keys[first:end], keys[end - 1] >> bit << bit)
            cluster.child, count = count, count + 2
            tree[count - 2]["first"], tree[count - 2]["end"] = first, middle
            tree[count - 1]["first"], tree[count - 1]["end"] = middle, end
    for n in range(count - 1, -1, -1):
        cluster = tree[n]
        for axis in range(3):
            cluster.low[axis], cluster.high[axis] = np.inf, -np.inf
        if cluster.child:
            for i in range(cluster.child, cluster.child + 2):
                _include(cluster, tree[i]["low"], tree[i]["high"], tree[i]["brightness"])
        else:
            for i in range(cluster.first, cluster.end):
                _include(
                    cluster, sites[i]["position"], sites[i]["position"], sites[i]["brightness"]
                )
    return tree[:count].copy()
