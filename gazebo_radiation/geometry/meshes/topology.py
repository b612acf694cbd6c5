"""How triangles join. Side 3 f + k of a mesh runs from corner k of face f to the next corner."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from gazebo_radiation.geometry.meshes.pieces import Flags, Ints

# Large odd numbers, which spread three integers over one.
_HASH = np.array([0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.int64)


def components(count: int, a: Ints, b: Ints) -> Ints:
    """Label `count` things from 0 up, so that each `a` and its `b` have one label."""
    graph = coo_matrix((np.ones(len(a), np.bool_), (a, b)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Return the index of one row of each kind among (n, 3), and each row's kind.

    `np.unique` takes many times as long to sort rows as to sort their hashes.
    """
    keys = rows @ _HASH
    order = np.argsort(keys)
    is_new = np.diff(rows[order], axis=0).any(axis=1)
    if (is_new & (np.diff(keys[order]) == 0)).any():
        order = np.lexsort(rows.T)
        is_new = np.diff(rows[order], axis=0).any(axis=1)
    is_new = np.concatenate([[True], is_new])
    kinds = np.empty(len(rows), np.int64)
    kinds[order] = np.cumsum(is_new) - 1
    return order[is_new], kinds


def next_side(sides: Ints) -> Ints:
    return sides - sides % 3 + (sides + 1) % 3


class Edges:
    """The sides of faces, grouped by the two vertices that they join.

    Attributes:
        edge: The edge that each side lies on.
        sharing: How many sides lie on each side's edge.
        first, second: The two sides of each edge that has exactly two.
    """

    def __init__(self, faces: Ints) -> None:
        self.tails, self.heads = faces.ravel(), faces[:, [1, 2, 0]].ravel()
        keys = np.minimum(self.tails, self.heads) << 32 | np.maximum(self.tails, self.heads)
        order = np.argsort(keys)
        is_new = np.diff(keys[order], prepend=-1) != 0
        self.edge = np.empty(len(keys), np.int64)
        self.edge[order] = np.cumsum(is_new) - 1
        counts, starts = np.bincount(self.edge), np.flatnonzero(is_new)
        self.sharing = counts[self.edge]
        self.one_side = order[starts]
        self.first, self.second = order[starts[counts == 2]], order[starts[counts == 2] + 1]

    def excess(self, weights: Ints) -> Ints:
        """Return how much more each side's edge is walked its way than back, by weighted faces."""
        direction = np.where(self.tails < self.heads, 1, -1)
        net = np.bincount(self.edge, direction * np.repeat(weights, 3)).astype(np.int64)
        return net[self.edge] * direction

    def patches(self) -> tuple[Ints, Ints, Flags]:
        """Group faces that meet two to an edge, and wind each group one way.

        Returns:
            For each face its patch, +1 or -1 for whether to keep or to turn it, and whether its
            patch has only one side, as a Möbius strip has.
        """
        count = len(self.tails) // 3
        a, b = self.first // 3, self.second // 3
        clash = self.tails[self.first] == self.tails[self.second]
        if not clash.any():
            return components(count, a, b), np.ones(count, np.int64), np.zeros(count, np.bool_)
        # Each face has a front, f, and a back, f + count. Those that run on into each other join.
        joined = np.concatenate([b + count * clash, b + count * ~clash])
        front, back = components(2 * count, np.concatenate([a, a + count]), joined).reshape(2, -1)
        patch = np.unique(np.minimum(front, back), return_inverse=True)[1]
        return patch, np.where(front <= back, 1, -1), front == back
