"""Waypoints: from a CSV file, and for Nav2's waypoint follower."""

import csv
import io
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from radiation_core.errors import InputError, Place
from radiation_core.tables import from_text_cell, read_table, text_cell
from radiation_core.transforms import Floats
from radiation_core.units import TIME, parse_quantity

_DWELL = dict.fromkeys(["dwelltime", "dwells", "wait", "stay"], "dwell")
_KNOWN = {"x", "y", "z", "dwell", "name", "arrival", "rate", "dose"}
_SPACING = 1.0  # m between the poses for Nav2, which finds its own way from each to the next


class Waypoints(NamedTuple):
    """Points (n, 3) in m, with the time in s that is spent at each, and where each was given.

    Attributes:
        is_stop: Those that are places to be at, and not mere turns.
    """

    points: Floats
    dwells: Floats
    names: list[str]
    places: list[Place]
    is_stop: np.ndarray

    def and_back(self) -> "Waypoints":
        """Return these, and then the same way back with no stop."""
        return Waypoints(
            np.vstack([self.points, self.points[-2::-1]]),
            np.r_[self.dwells, 0 * self.dwells[1:]],
            self.names + [f"{name} (back)" for name in self.names[-2::-1]],
            self.places + self.places[-2::-1],
            np.r_[self.is_stop, np.zeros(len(self.names) - 1, bool)],
        )


def read_waypoints(path: Path, z: float | None) -> tuple[Waypoints, list[str]]:
    """Return the waypoints, and any warnings. `z` is for a file with no heights."""
    table, warnings = read_table(path, "xy", aliases=_DWELL), []
    header, given = Place(table.file, table.header_line), [column.name for column in table.columns]
    if ("z" in given) == (z is not None):
        raise InputError(header, "give the heights either in a column z, or with --z")
    axes = [table.column(name) for name in "xyz" if name in given]
    stays = [table.column("dwell")] if "dwell" in given else []
    numbers = table.numbers(axes + stays, gaps=True)
    table.refuse_doubtful_points(axes + stays)
    places = [Place(table.file, line) for line in table.lines]
    points, dwells = np.full((len(numbers), 3), z or 0.0), np.zeros(len(numbers))
    points[:, : len(axes)] = numbers[:, : len(axes)] * table.metres(axes)
    if stays:
        second = parse_quantity(f"1 {stays[0].unit or 's'}", TIME, header)
        dwells = np.nan_to_num(numbers[:, -1]) * second
    elif others := [column.header for column in table.columns if column.name not in {*_KNOWN, ""}]:
        warnings.append(
            f"{header}: there is no column dwell, so no time is spent at any waypoint. "
            f"These columns are not used: {', '.join(others)}"
        )
    for place, point, dwell in zip(places, points, dwells.tolist(), strict=True):
        if not (np.abs(point) < 1e7).all() or dwell < 0:
            raise InputError(place, "a waypoint needs its place, and a dwell of 0 s or more")
    if not places:
        raise InputError(header, "there is no waypoint under this header")
    names = [str(number) for number in range(1, len(places) + 1)]
    if "name" in given:
        cells = (from_text_cell(row[given.index("name")].strip()) for _, row in table.rows())
        names = [cell or number for cell, number in zip(cells, names, strict=True)]
    return Waypoints(points, dwells, names, places, np.ones(len(places), bool)), warnings


def to_csv(way: Waypoints, more: dict[str, Floats]) -> str:
    """Return a file that `read_waypoints` takes, with some more columns."""
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerow(["x", "y", "z", "dwell", *more, "name"])
    for name, row in zip(
        way.names, np.column_stack([way.points, way.dwells, *more.values()]), strict=True
    ):
        writer.writerow([*(f"{number:.9g}" for number in row), text_cell(name)])
    return file.getvalue()


def to_nav2_goal(points: Floats) -> str:
    """Return the goal of `nav2_msgs/action/FollowWaypoints`, whose poses face along their legs."""
    poses = []
    for start, end in zip(np.vstack([points[:1], points[:-1]])[:, :2], points[:, :2], strict=True):
        count = math.ceil(math.dist(start, end) / _SPACING)
        heading = math.atan2(*(end - start)[::-1])
        poses += [(*at, heading) for at in np.linspace(start, end, count + 1)[1:].tolist()]
    poses.insert(0, (*points[0, :2].tolist(), poses[0][2] if poses else 0.0))
    goal = [
        {
            "header": {"frame_id": "map"},
            "pose": {
                "position": {"x": round(x, 4), "y": round(y, 4), "z": 0.0},
                "orientation": {"z": round(math.sin(yaw / 2), 6), "w": round(math.cos(yaw / 2), 6)},
            },
        }
        for x, y, yaw in poses
    ]
    return yaml.safe_dump({"poses": goal}, sort_keys=False, default_flow_style=None)
