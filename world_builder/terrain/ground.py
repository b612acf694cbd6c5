"""The ground as heights on a square lattice, and the triangles between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import spsolve

from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats
from world_builder.site.records import GeographicOrigin

MOST_SAMPLES = 1025
"""Along a side, which makes 2 million triangles."""

_USUAL_SAMPLES = 257


@dataclass(frozen=True)
class Ground:
    """Heights in m, `spacing` m apart around the origin. Rows go north, and columns east.

    Each square is cut from its south-west corner to its north-east one.
    """

    heights: Floats
    spacing: float
    origin: GeographicOrigin | None = None

    @property
    def half(self) -> Floats:
        """How far the ground reaches from the origin, in x and in y."""
        return (np.array(self.heights.shape[::-1]) - 1) * self.spacing / 2

    def points(self) -> Floats:
        """Return the lattice's x, y and z, as (rows, columns, 3)."""
        rows, columns = np.indices(self.heights.shape) * self.spacing
        return np.dstack([columns - self.half[0], rows - self.half[1], self.heights])

    def at(self, places: Floats) -> tuple[Floats, Floats]:
        """Return the height at places (..., 2), and the slope there in rad."""
        cells = (np.asarray(places) + self.half) / self.spacing
        corner = np.floor(cells).clip(0, np.array(self.heights.shape[::-1]) - 2).astype(np.intp)
        (column, row), (u, v) = np.moveaxis(corner, -1, 0), np.moveaxis(cells - corner, -1, 0)
        first, last = self.heights[row, column], self.heights[row + 1, column + 1]
        east = np.where(u > v, self.heights[row, column + 1] - first, 0.0)
        east = np.where(u > v, east, last - self.heights[row + 1, column])
        north = last - first - east
        return first + u * east + v * north, np.arctan(np.hypot(east, north) / self.spacing)


def lattice(
    size: Floats, finest: float, wanted: float | None, place: Place
) -> tuple[float, np.ndarray]:
    """Choose the spacing and the numbers of columns and rows, for data of a size (x, y) in m.

    Args:
        finest: The spacing below which the data hold nothing more.
    """
    if not (size >= 1).all():
        cause = (
            f"it spans only {size[0]:.3g} m by {size[1]:.3g} m. If it is in degrees, give a 'crs'."
        )
        raise InputError(place, cause)
    spacing = wanted or max(finest, float(size.max()) / (_USUAL_SAMPLES - 1))
    counts = np.floor(size / spacing + 1e-6).astype(np.intp) + 1
    if counts.max() > MOST_SAMPLES or counts.min() < 2:
        cause = (
            f"a resolution of {spacing:g} m gives {counts[0]:,} × {counts[1]:,} samples, "
            f"and a side can have 2 to {MOST_SAMPLES:,}"
        )
        raise InputError(place, cause)
    return spacing, counts


def fill_holes(heights: Floats) -> Floats:
    """Give each NaN the mean of its neighbours, as a membrane across the hole would lie."""
    holes, flat = np.isnan(heights).ravel(), heights.flatten()
    if holes.any():
        rows, columns = (
            laplacian(sparse.eye(count, k=1) + sparse.eye(count, k=-1)) for count in heights.shape
        )
        system = sparse.kronsum(columns, rows, format="csr")[holes]
        known = -system[:, ~holes] @ flat[~holes]
        flat[holes] = spsolve(system[:, holes].tocsc(), known, permc_spec="MMD_AT_PLUS_A")
    return flat.reshape(heights.shape)
