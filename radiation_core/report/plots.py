"""Fields and floor plans on matplotlib axes. Nothing here uses pyplot, or needs a display."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from radiation_core.grid import Grid


def new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of a size in inches."""
    return Figure(figsize=(width, height), dpi=100, layout="constrained")


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def log_scale(rates: NDArray[np.float64], decades: int = 4) -> LogNorm:
    """Return a colour scale that ends at the highest of `rates`, to share among plots."""
    positive = rates[np.isfinite(rates) & (rates > 0)]
    top = float(positive.max()) if positive.size else 1.0
    return LogNorm(top / 10**decades, top)


def draw_field(axes: Axes, grid: Grid, rates: NDArray[np.float64], scale: LogNorm) -> AxesImage:
    """Draw rates, and return the image for a colour bar.

    A rate of zero takes the lowest colour. Only NaN is left blank, so that a place that is
    unknown never looks like one that is safe.
    """
    axes.set(xlabel="x (m)", ylabel="y (m)", facecolor="#e4e7eb")
    shown = np.clip(rates, scale.vmin, scale.vmax)
    return axes.imshow(
        shown, cmap="YlOrRd", norm=scale, origin="lower", extent=grid.extent, interpolation="none"
    )


def draw_plan(axes: Axes, grid: Grid, occupied: NDArray[np.bool_]) -> None:
    """Draw the occupied cells over what is there."""
    axes.imshow(
        np.where(occupied, 1.0, np.nan),
        cmap=ListedColormap(["#3b4048"]),
        origin="lower",
        extent=grid.extent,
        interpolation="none",
    )
