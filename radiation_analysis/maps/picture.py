"""A survey's map as a picture."""

import math

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from radiation_analysis.logs.log import Log
from radiation_analysis.maps.checks import describe
from radiation_analysis.maps.interpolation import Estimate
from radiation_core.grid import Grid
from radiation_core.report import plots
from radiation_core.transforms import Floats

_LOWEST = 0.02  # the share of readings that may lie below a logarithmic scale
_PIXELS = 400  # across the map, at most. That is fewer than the axes have, so none is dropped.


def to_picture(estimate: Estimate, log: Log, name: str) -> bytes:
    """Draw the rates as a PNG image. A pixel that spans several cells shows the highest."""
    step = math.ceil(max(estimate.grid.shape) / _PIXELS)
    rates, saturated = estimate.rates, estimate.saturated
    for axis, size in enumerate(rates.shape):
        rates = np.fmax.reduceat(rates, np.arange(0, size, step), axis)
        saturated = np.logical_or.reduceat(saturated, np.arange(0, size, step), axis)
    rows, columns = rates.shape
    grid = Grid(estimate.grid.origin, estimate.grid.resolution * step, (rows, columns))
    scale = _colour_scale(log.values, float(np.nanmax(rates)))

    figure = plots.new_figure(9, min(max(7 * rows / columns + 1.6, 3.5), 9))
    axes = figure.subplots()
    image = plots.draw_field(axes, grid, rates, scale)  # type: ignore[arg-type]
    axes.set_facecolor("#b9c2cc")
    axes.ticklabel_format(useOffset=False, style="plain")
    key = "grey is not surveyed"
    if saturated.any():
        plots.draw_plan(axes, grid, saturated)
        key += "; black saturated the detector"
    top, unit = int(np.argmax(log.values)), log.label
    axes.plot(
        *log.points[top, :2], "o", ms=14, mfc="none", mec="#0050c8", scalex=False, scaley=False
    )
    if log.origin:
        axes.set_xlabel(f"m east of longitude {log.origin.longitude:.6f}°")
        axes.set_ylabel(f"m north of latitude {log.origin.latitude:.6f}°")
    figure.suptitle(
        f"{name}: {describe(log)}\n○ the highest, {log.values[top]:.4g} {unit}; {key}",
        parse_math=False,
    )
    figure.colorbar(image, label=unit)
    return plots.to_png(figure)


def _colour_scale(readings: Floats, high: float) -> Normalize:
    """Span the readings above zero, but for the lowest few, which would flatten all the rest."""
    positive = readings[readings > 0]
    low = float(np.quantile(positive, _LOWEST, method="lower")) if positive.size else high
    return LogNorm(max(low, high / 1e6), high) if high > 20 * low else Normalize(0, high or 1)
