"""Named zones at the user's levels: their outlines and their areas."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import contourpy
import numpy as np

from gazebo_radiation.physics.quantities import LABELS, RATE_KINDS
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_core.units import parse_any

_OPTION = Place("--zones")
_FEW_CELLS = 30


class Level(NamedTuple):
    """The rate from which a zone holds, in the field's unit, and as it is written for people."""

    name: str
    rate: float
    text: str

    @property
    def label(self) -> str:
        return self.text if self.name == self.text else f"{self.name}, from {self.text}"


class Zone(NamedTuple):
    """All that is at a level or over it, and so the higher zones too.

    Attributes:
        polygons: Each is a closed ring that runs anticlockwise, and then its holes, clockwise.
        is_cut: Whether it reaches the edge of the map.
    """

    level: Level
    polygons: list[list[Floats]]
    is_cut: bool

    @property
    def area(self) -> float:
        rings = (ring - ring[0] for polygon in self.polygons for ring in polygon)
        return float(sum(r[:-1, 0] @ r[1:, 1] - r[1:, 0] @ r[:-1, 1] for r in rings)) / 2

    def facts(self) -> dict[str, Any]:
        level = self.level
        return {"name": level.name, "level": level.rate, "area": self.area, "is_cut": self.is_cut}


def parse_levels(text: str | None, quantity: str) -> list[Level]:
    """Read `7.5 uSv/h, Controlled=25 uSv/h`. Return the levels in rising order."""
    levels, kind = list[Level](), RATE_KINDS[quantity]
    for part in re.split(r"(?<=[^\d\s])\s*,|;", text) if text is not None else ():
        name, _, written = (each.strip() for each in part.rpartition("="))
        rate, given = parse_any(written, [kind, *RATE_KINDS.values()], _OPTION)
        if given is not kind:
            cause = (
                f"{written!r} does not fit a field in {LABELS[quantity]}. Change it, or --quantity."
            )
            raise InputError(_OPTION, cause)
        if not rate or rate in [each.rate for each in levels]:
            raise InputError(_OPTION, f"{written!r} is zero, or is there twice")
        shown = f"{rate:g} {kind.unit}"
        levels.append(Level(name or shown, rate, shown))
    return sorted(levels, key=lambda level: level.rate)


def find_zones(grid: Grid, values: Floats, levels: Sequence[Level]) -> list[Zone]:
    """Trace each level through the logarithms of the cells' values, out to the map's edges."""
    if not levels:
        return []
    (left, right, bottom, top), (rows, columns) = grid.extent, grid.shape
    xs = np.r_[left, grid.centre_of(0, np.arange(columns))[:, 0], right]
    ys = np.r_[bottom, grid.centre_of(np.arange(rows), 0)[:, 1], top]
    logs = np.pad(np.log(np.maximum(values, levels[0].rate / 1e3)), 1, mode="edge")
    tracer: Any = contourpy.contour_generator(xs, ys, logs, fill_type="OuterOffset")
    rim = max(values[[0, -1]].max(), values[:, [0, -1]].max())
    zones = []
    for level in levels:
        points, offsets = tracer.filled(np.log(level.rate) - 1e-12, 1e3)
        polygons = [np.split(own, ends[1:-1]) for own, ends in zip(points, offsets, strict=True)]
        zones.append(Zone(level, polygons, bool(rim >= level.rate)))
    return zones


def zone_doubts(zones: Sequence[Zone], grid: Grid) -> list[str]:
    doubts = []
    if cut := [zone.level.name for zone in zones if zone.is_cut]:
        doubts.append(
            f"these zones go on beyond the map, so their areas are too small: {', '.join(cut)}"
        )
    if small := [z.level.name for z in zones if 0 < z.area < _FEW_CELLS * grid.resolution**2]:
        doubts.append(
            f"these zones span few cells, and need a finer --resolution: {', '.join(small)}"
        )
    return doubts


def to_geojson(
    zones: Sequence[Zone], unit: str, coordinates: str, convert: Callable[[Floats], Floats]
) -> str:
    """Return a feature for each zone.

    Args:
        coordinates: Says what those are that `convert` gives.
    """
    features = [
        {
            "type": "Feature",
            "properties": zone.facts() | {"unit": unit},
            "geometry": {
                "type": "MultiPolygon",
                "coordinates": [
                    [convert(ring).round(9).tolist() for ring in p] for p in zone.polygons
                ],
            },
        }
        for zone in zones
    ]
    return json.dumps({"type": "FeatureCollection", "frame": coordinates, "features": features})
