"""An inventory, judged by the true store."""

import math
from typing import Any

import numpy as np
from scipy import ndimage

from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, from_xyz_rpy
from radiation_core.units import ACTIVITY, COUNT_RATE, parse_any
from radiation_missions.missions.inspection.containers import SEEN
from radiation_missions.missions.inspection.driving import STEERING
from radiation_missions.missions.inspection.findings import TOLERANCE, Finding
from radiation_missions.missions.inspection.inventory import Visit
from radiation_missions.missions.inspection.manifest import Listed, Manifest
from radiation_missions.simulation.scenario import Camera, Scenario
from world_builder.ageing.changes import parse_changes
from world_builder.recipe.plates import plates_of
from world_builder.site.records import Item, Site

_VIEWS = [(d, a) for d in (0.6, 0.8, 1.0) for a in np.radians([-30, 0, 30])]  # m, rad from a plate
_WORN = {"bulge": "swelling", "corrosion": "corrosion"}


def centre_of(item: Item) -> Floats:
    return (from_xyz_rpy(*item.pose) @ from_xyz_rpy(*item.solids[0].pose))[:3, 3]


def amount_of(item: Item, key: str) -> float | None:
    """Return a container's `rate_at_1m` in cps or its `activity` in Bq, if it is given so."""
    if any(key not in source.settings for source in item.sources):
        return None
    amounts = (str(source.settings[key]) for source in item.sources)
    try:
        return sum(parse_any(text, [COUNT_RATE, ACTIVITY], None)[0] for text in amounts)
    except InputError:  # It is a dose rate.
        return None


def visible(site: Site, scenario: Scenario, area: np.ndarray) -> set[str]:
    """Return the IDs in the area whose whole plate the camera could see, within 1 m and 30°."""
    camera, grid = scenario.camera or Camera(), scenario.grid
    room = ndimage.distance_transform_edt(scenario.occupancy == 0) * grid.resolution
    parts = ndimage.label(room > STEERING.robot_radius + grid.resolution)[0]
    is_open = parts == parts[grid.cell_of(scenario.start[:2])]
    rise = math.tan(camera.angle / 2) * camera.size[1] / camera.size[0]
    found = set()
    for item, corners, _ in plates_of(site):
        middle, (x, y, _) = corners.mean(axis=0), corners[1] - corners[0]
        if not grid.contains(middle) or not area[grid.cell_of(middle)]:
            continue
        for distance, angle in _VIEWS:
            out = complex(y, -x) / math.hypot(x, y) * np.exp(1j * angle)
            spot = middle[:2] + distance * np.array([out.real, out.imag])
            height = np.clip(middle[2], camera.place[2], camera.place[2] + scenario.lift)
            eye = np.array([*spot - camera.place[0] * np.array([out.real, out.imag]), height])
            fits = np.abs(corners[:, 2] - eye[2]).max() < rise * (distance - camera.place[0])
            if fits and grid.contains(spot) and is_open[grid.cell_of(spot)]:
                ends = corners + 0.02 * (eye - corners)
                if not scenario.solids.crossings(np.tile(eye, (4, 1)), ends).lengths().any():
                    found.add(str(item.id))
                    break
    return found


def score_visit(visit: Visit, site: Site, can_be_seen: set[str]) -> dict[str, Any]:
    items = {item.id: item for item in site.items if item.id}
    read = [c for c in visit.containers if c.state == SEEN and c.id]
    pairs = [(container, items[container.id]) for container in read if container.id in items]
    periods = {"end": math.tau, "side": math.pi}
    return {
        "visible": len(can_be_seen),
        "recorded": len(can_be_seen & {container.id for container in read}),
        "wrong_ids": len(read) - len(pairs),
        "duplicates": len(read) - len({container.id for container in read}),
        "errors": [math.dist(c.centre, centre_of(item)) for c, item in pairs],
        "angles": [
            abs(math.degrees(math.remainder(c.yaw - item.pose[5], periods[c.kind.plate])))
            for c, item in pairs
        ],
        "strengths": _rows(
            [(amount_of(i, "rate_at_1m"), c.strength, c.interval) for c, i in pairs]
        ),
        "activities": _rows(
            [(amount_of(i, "activity"), c.activity, c.activity_interval) for c, i in pairs]
        ),
        "seconds": [container.seconds for container in read],
    }


def _rows(amounts: list[tuple[Any, Any, Any]]) -> list[list[float]]:
    """Return the true amount, the measured one and its interval, where all are known."""
    return [[true, found, *ends] for true, found, ends in amounts if true is not None and ends]


def score_flags(site: Site, manifest: Manifest, found: list[Finding]) -> dict[str, int]:
    def is_wrong(item: Item, listed: Listed) -> bool:
        key, said = (
            ("activity", listed.activity) if listed.activity else ("rate_at_1m", listed.strength)
        )
        true = amount_of(item, key)
        return true is not None and not math.isclose(true, said or 0, rel_tol=TOLERANCE)

    wrong = {i.id for i in site.items if i.id and i.id in manifest and is_wrong(i, manifest[i.id])}
    flagged = {finding.id for finding in found if finding.kind == "mismatch"}
    return {
        "emptied": len(wrong),
        "flagged": len(wrong & flagged),
        "sound": len(manifest) - len(wrong),
        "false_flags": len(flagged - wrong),
    }


def score_changes(
    sites: list[Site], first: Visit, in_view: set[str], found: list[Finding]
) -> dict[str, list[int]]:
    """Return for each kind of change how many there were, were found, and were made up.

    Those count that befell a container which the first visit read, or which could be seen at the
    second. One that is carried out of sight is missing, and into sight new.
    `facing` counts only the damage that began on the side that was photographed.
    """
    listed = _new_changes(*sites)
    after = {item.id: item for item in sites[1].items if item.id}
    known = {c.id: c for c in first.containers if c.id}
    kinds = ("missing", "new", "moved", *_WORN.values())
    reported = {kind: {f.id for f in found if f.kind == kind} for kind in kinds}
    told = in_view | reported["moved"] | reported["new"]
    before = {item.id: item.pose[:3] for item in sites[0].items if item.id}
    placed = {
        n for n, i in after.items() if n not in before or math.dist(before[n], i.pose[:3]) > 0.15
    }
    true: dict[str, set[Any]] = {
        "missing": (known.keys() - after.keys()) | ((placed & known.keys()) - told),
        "new": (placed & told) - known.keys(),
        "moved": placed & told & known.keys(),
    }
    for name, kind in _WORN.items():
        worn = [
            c for c in listed if c["change"] == name and c["id"] in known.keys() - true["missing"]
        ]
        true[kind] = {change["id"] for change in worn}
        true[f"{kind}, facing"] = {
            change["id"]
            for change in worn
            if known[change["id"]].faces_as(math.atan2(*change["normal"][1::-1]))
        }
    scores = {}
    for kind, names in true.items():
        said = reported[kind.partition(",")[0]]
        scores[kind] = [len(names), len(names & said), 0 if "," in kind else len(said - names)]
    return scores


def _new_changes(before: Site, after: Site) -> list[dict[str, Any]]:
    names = sorted(n for n in after.files.keys() - before.files.keys() if n.startswith("changes/"))
    return [change for name in names for change in parse_changes(after.files[name], Place(name))]
