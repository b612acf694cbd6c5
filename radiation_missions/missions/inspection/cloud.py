"""The depth points of a visit, as one coloured point for each 5 cm cube."""

import numpy as np
from numpy.typing import NDArray

from radiation_core.transforms import Floats

_SIDE = 0.05  # m
_BITS = 21
_ROW = np.dtype([("key", "<i8"), ("colour", "u1", 3)])
_PLY = np.dtype([("place", "<f4", 3), ("colour", "u1", 3)])


class DepthCloud:
    """Its size goes with the surfaces seen, and not with the time."""

    def __init__(self, stored: bytes = b"") -> None:
        self._rows = np.frombuffer(stored, _ROW)

    def __len__(self) -> int:
        return len(self._rows)

    def __bytes__(self) -> bytes:
        return self._rows.tobytes()

    def add(self, points: Floats, colours: NDArray[np.uint8]) -> None:
        cells = np.floor(points / _SIDE).astype(np.int64) + 2 ** (_BITS - 1)
        keys, first = np.unique(cells @ (1 << _BITS * np.arange(3)), return_index=True)
        is_new = ~np.isin(keys, self._rows["key"], assume_unique=True)
        new = np.empty(is_new.sum(), _ROW)
        new["key"], new["colour"] = keys[is_new], colours[first[is_new]]
        self._rows = np.concatenate([self._rows, new])

    def points(self) -> tuple[Floats, NDArray[np.uint8]]:
        cells = self._rows["key"][:, None] >> _BITS * np.arange(3) & 2**_BITS - 1
        return (cells - 2 ** (_BITS - 1) + 0.5) * _SIDE, self._rows["colour"]

    def ply(self) -> bytes:
        rows = np.empty(len(self), _PLY)
        rows["place"], rows["colour"] = self.points()
        lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"]
        lines += [f"property float {axis}" for axis in "xyz"]
        lines += [f"property uchar {colour}" for colour in ("red", "green", "blue")]
        return "\n".join([*lines, "end_header\n"]).encode() + rows.tobytes()
