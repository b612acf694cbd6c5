"""A field in a plane, with its walls, sources, zones, doubts and a scale bar."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, SymLogNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from numpy.typing import NDArray

from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.transport.field import Estimate
from radiation_analysis.permits.planes import MapPlane
from radiation_analysis.permits.zones import Zone
from radiation_core.grid import Grid
from radiation_core.report import plots
from radiation_core.transforms import Floats

ZONE_COLOURS = "#1a9850", "#0050c8", "#7b3294", "#000000", "#00a5a8", "#8c510a"
_SOURCE, _HATCH = "#00c8ff", "///"
_MOST_HATCHED, _LEAST_DRAWN = 300, 500  # cells along a side: of hatching, and of solids


@dataclass(frozen=True)
class FieldMap:
    """One world's field on a plane. A value is NaN where it was not worked out."""

    title: str
    scene: Scene
    plane: MapPlane
    found: Estimate
    zones: Sequence[Zone] = ()

    @cached_property
    def solids(self) -> NDArray[np.bool_]:
        return self.plane.solids(self.scene)

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        return (self.found.flags > 0) & ~self.solids

    def cropped(self, low: Floats, high: Floats) -> "FieldMap":
        """Return the part between two corners in the plane."""
        grid = self.plane.grid
        cells = (np.array([low, high]) - grid.origin) / grid.resolution
        (left, bottom), (right, top) = np.rint(cells).astype(int).clip(0, grid.shape[::-1]).tolist()
        if right <= left or top <= bottom:
            return self
        x, y = (grid.centre_of(bottom, left) - grid.resolution / 2).tolist()
        part = Grid((x, y), grid.resolution, (top - bottom, right - left))
        found = Estimate._make(each[bottom:top, left:right] for each in self.found)
        return replace(self, plane=replace(self.plane, grid=part), found=found)

    @property
    def sources(self) -> Floats:
        return np.reshape([self.scene.pose_of(each)[:3, 3] for each in self.scene.sources], (-1, 3))


def map_picture(
    maps: Sequence[FieldMap], unit: str, overlay: Callable[[Axes, int], None] | None = None
) -> bytes:
    """Draw one map, or two and the second less the first.

    Args:
        overlay: Draws more on the axes of the map with that number.
    """
    (rows, columns), count = maps[0].plane.grid.shape, 2 * len(maps) - 1
    height = min(max(7.4 * rows / columns + 0.8, 3), 9)
    if is_square := count > 1 and rows > 0.45 * columns:
        figure = plots.new_figure(12, 1.3 * height + 0.6)
        panels = figure.subplots(2, 2).ravel()
    else:
        figure = plots.new_figure(9, count * height + 0.6)
        panels = figure.subplots(count, squeeze=False).ravel()
    scale = _scale(maps)
    for number, (axes, each) in enumerate(zip(panels, maps, strict=False)):
        image = plots.draw_field(axes, each.plane.grid, each.found.values, scale)
        figure.colorbar(image, label=unit, extend="both")
        _furnish(axes, each, each.title, each.doubtful)
        for zone, colour in zip(each.zones, ZONE_COLOURS * len(each.zones), strict=False):
            for ring in (ring for polygon in zone.polygons for ring in polygon):
                axes.plot(*ring.T, color=colour, lw=1.4, scalex=False, scaley=False)
        if overlay:
            overlay(axes, number)
    if count > 1:
        _draw_difference(panels[2], maps, scale, unit)
    keys = [Line2D([], [], ls="", marker="x", color=_SOURCE, label="source")]
    keys += [
        Line2D([], [], color=colour, label=zone.level.label.replace("$", r"\$"))
        for zone, colour in zip(maps[0].zones, ZONE_COLOURS * len(maps[0].zones), strict=False)
    ]
    hatched = [Patch(fc="white", ec="#555", hatch=_HATCH, label="uncertain")]
    handles = [*keys, *hatched * any(each.doubtful.any() for each in maps)]
    if is_square:
        panels[-1].set_axis_off()
        panels[-1].legend(handles=handles, frameon=False, loc="center")
    else:
        where = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4}
        panels[-1].legend(handles=handles, ncols=min(len(handles), 3), frameon=False, **where)
    return plots.to_png(figure)


def _scale(maps: Sequence[FieldMap]) -> LogNorm:
    """Span the open cells but for the few nearest to sources, and every zone."""
    values = np.concatenate([each.found.values[~each.solids] for each in maps])
    values = values[values > 0]
    if not len(values):
        return LogNorm(0.1, 1)
    rates = [zone.level.rate for zone in maps[0].zones]
    top = max([float(np.quantile(values, 0.999)), *rates])
    return LogNorm(min([max(float(values.min()), top / 1e6), top / 10, *rates]), top)


def _draw_difference(axes: Axes, maps: Sequence[FieldMap], scale: LogNorm, unit: str) -> None:
    first, second = maps
    change = second.found.values - first.found.values
    top = float(np.abs(np.nan_to_num(change[~first.solids & ~second.solids])).max(initial=0))
    top = min(top, scale.vmax or top) or 1.0
    shown = axes.imshow(
        change,
        cmap="RdBu_r",
        norm=SymLogNorm(10 ** math.floor(math.log10(top) - 2), vmin=-top, vmax=top),
        origin="lower",
        extent=first.plane.grid.extent,
        interpolation="none",
    )
    axes.figure.colorbar(shown, label=f"change in {unit}", extend="both")
    _furnish(axes, second, "The second less the first", first.doubtful | second.doubtful)


def _furnish(axes: Axes, shown: FieldMap, title: str, doubtful: NDArray[np.bool_]) -> None:
    plane, grid = shown.plane, shown.plane.grid
    if doubtful.any() and min(grid.shape) > 1:
        step = math.ceil(max(grid.shape) / _MOST_HATCHED)
        for axis in (0, 1):
            doubtful = np.logical_or.reduceat(doubtful, np.arange(0, grid.shape[axis], step), axis)
        if min(doubtful.shape) > 1:
            hatched = axes.contourf(
                doubtful,
                [0.5, 1.5],
                colors="none",
                hatches=[_HATCH],
                origin="lower",
                extent=grid.extent,
            )
            hatched.set(edgecolor="#55555580", linewidth=0)
    parts, (rows, columns) = math.ceil(_LEAST_DRAWN / max(grid.shape)), grid.shape
    fine = Grid(grid.origin, grid.resolution / parts, (rows * parts, columns * parts))
    plots.draw_plan(axes, fine, replace(plane, grid=fine).solids(shown.scene))
    axes.plot(*plane.flat(shown.sources).T, "x", color=_SOURCE, scalex=False, scaley=False)
    axes.set(xlabel=f"{plane.axes[0]} (m)", ylabel=f"{plane.axes[1]} (m)")
    axes.set_title(title, parse_math=False)
    quarter = (grid.extent[1] - grid.extent[0]) / 4
    decade = 10 ** math.floor(math.log10(quarter))
    length = max(each * decade for each in (1, 2, 5) if each * decade <= quarter)
    bar = AnchoredSizeBar(
        axes.transData, length, f"{length:g} m", "lower right", pad=0.3, size_vertical=quarter / 50
    )
    axes.add_artist(bar)
