"""Readings in their file's own coordinates, and the step from there to a plane in metres."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radiation_analysis.logs.false_fixes import false_fixes
from radiation_analysis.logs.log import Log
from radiation_analysis.logs.projection import on_globe, project
from radiation_analysis.logs.skipped_rows import SkippedRows
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats

Bounds = tuple[float, float, float, float]
_MOST_NAMED = 20


@dataclass(frozen=True)
class Track:
    """What a reader found, in the order of the file.

    Attributes:
        log: The readings. If `in_degrees`, their x is the longitude and their y the latitude.
        losses: The readings that the reader left out.
        name_of: Says where in the file a reading is, as `line 7`.
        is_corrected: Whether the instrument says that it has corrected for dead time.
    """

    log: Log
    in_degrees: bool
    losses: SkippedRows
    name_of: Callable[[int], str]
    is_corrected: bool = False

    def metres(self) -> Floats:
        """Return points (n, 3) whose distances are those over the ground, in m."""
        plane = self.log.points[:, :2]
        return on_globe(plane) if self.in_degrees else np.pad(plane, ((0, 0), (0, 1)))

    def placed(self, bounds: Bounds | None = None) -> Log:
        """Return, in metres, the readings within `bounds`, or else all but the false fixes."""
        log, losses = self.log, copy.deepcopy(self.losses)
        kept = self._within(bounds) if bounds else ~false_fixes(self.metres())
        log = log.select(slice(None) if kept.all() else kept)
        if not (bounds or kept.all()):
            far = np.flatnonzero(~kept).tolist()
            names = ", then ".join(map(self.name_of, far[:_MOST_NAMED]))
            cause = "a false fix, far from all the others, unless --bounds takes it in"
            losses.add(cause, names, len(far))
        # The readings outside the bounds count as read, since they were not lost.
        read = len(kept if bounds else log.values)
        log.warnings = losses.warnings(read) + log.warnings
        if self.in_degrees:
            plane, log.origin = project(log.points[:, :2], Place(losses.file))
            log.frame = log.origin.crs
            return log.replace(points=np.column_stack([plane, log.points[:, 2]]))
        return log

    def _within(self, bounds: Bounds) -> NDArray[np.bool_]:
        (x, y), (left, bottom, right, top) = self.log.points[:, :2].T, bounds
        order = "WEST SOUTH EAST NORTH, in degrees" if self.in_degrees else "X0 Y0 X1 Y1, in m"
        if not (np.isfinite(bounds).all() and bottom < top and (left < right or self.in_degrees)):
            raise InputError(Place("--bounds"), f"give {order}, with the lower corner first")
        if self.in_degrees and right - left < 360:  # The box may cross the 180th meridian.
            across = (x - left) % 360 <= (right - left) % 360
        else:
            across = (x >= left) & (x <= right)
        if not (kept := across & (y >= bottom) & (y <= top)).any():
            held = " ".join(f"{end:.9g}" for end in (x.min(), y.min(), x.max(), y.max()))
            cause = f"no reading lies there. As {order}, they lie within {held}."
            raise InputError(Place("--bounds"), cause)
        return kept


class ColumnChoices(NamedTuple):
    """What the user said of a file: its column of rates, their unit, and its column of heights."""

    column: str | None = None
    unit: str | None = None
    height_column: str | None = None

    def refuse_height_column(self, path: Path) -> None:
        if self.height_column:
            raise InputError(
                Place("--height-column"), f"{path} is no table, and has its own heights"
            )
