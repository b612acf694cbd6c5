"""Finding the values that rest on energies outside a detector's efficiency table."""

import functools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.description.records import View
from gazebo_radiation.physics.efficiency import Efficiency
from gazebo_radiation.transport.field import Field
from radiation_core.transforms import Floats

_MATTERS = 0.01
_POINTS_PER_BATCH = 65_536


@functools.lru_cache(maxsize=1024)
def within_table(view: View) -> View | None:
    """Return a view that counts nothing outside its table, or None if it has no such outside."""
    response = view.response
    if response.quantity == "cps" and isinstance(response.efficiency, Efficiency):
        inner = response.efficiency.within_data()
        if inner is not None:
            return replace(view, response=replace(response, efficiency=inner, transport=None))
    return None


@functools.lru_cache(maxsize=1024)
def _straight(view: View) -> View:
    return view.with_transport(None)


def beyond_table(
    field: Field, poses: Floats, views: list[View], rates: Floats
) -> NDArray[np.bool_]:
    """Tell which views' rates change by over 1% when nothing outside their tables is counted."""
    if any(view.response.transport for view in views):  # Its noise would hide the change.
        rates = field.rates(poses, list(map(_straight, views)))[0]
    inner = [within_table(view) or _straight(view) for view in views]
    return np.abs(rates - field.rates(poses, inner)[0]) > _MATTERS * rates


def table_warnings(
    field: Field, view: View, pose: Floats, points: Floats, rates: Floats
) -> list[str]:
    """Warn if the rates at some points, of a view that is turned as `pose`, go beyond its table."""
    if within_table(view) is None:
        return []
    count = 0
    for start in range(0, len(points), _POINTS_PER_BATCH):
        batch = slice(start, start + _POINTS_PER_BATCH)
        poses = np.tile(pose, (len(points[batch]), 1, 1))
        poses[:, :3, 3] = points[batch]
        count += int(beyond_table(field, poses, [view] * len(poses), rates[batch]).sum())
    text = (
        f"at {count} of {len(points)} points, over 1% of the counts come from photons outside the "
        f"detector's table ({view.response.efficiency}). Its nearest value is used. Extend it."
    )
    return [text] if count else []
