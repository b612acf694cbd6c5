"""What an inventory's latest visit has to report: against the manifest, and against the past."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from radiation_core.units import activity_text
from radiation_missions.missions.inspection.containers import MISSING, SEEN, UNSEEN, Container
from radiation_missions.missions.inspection.inventory import Inventory, Visit
from radiation_missions.missions.inspection.manifest import Manifest
from radiation_missions.missions.inspection.surfaces import compare

TOLERANCE = 0.1
"""The share by which a strength may differ, on top of three standard deviations."""

COLOURS = {
    "in order": "#4c9f70",
    "flagged": "#e8a33d",
    "unread": "#9a6fc4",
    UNSEEN: "#b5b9bf",
    MISSING: "#d1495b",
}
"""Of each `standing`, on the page and in RViz."""

_MOVED = 0.15  # m
_TURNED = math.radians(15)
_SWOLLEN = 0.006  # m
_RUSTED = 0.03  # of the face


class Finding(NamedTuple):
    """Attributes:
    kind: `unread`, `duplicate`, `unmeasured`; against the manifest `mismatch`, `unlisted`,
        `unfound`; against the past `missing`, `unseen`, `new`, `moved`, `reading`, `swelling`,
        `corrosion`, `uncompared`.
    """

    kind: str
    id: str | None
    detail: str


def findings(
    inventory: Inventory, manifest: Manifest | None = None, visits: list[Visit] | None = None
) -> list[Finding]:
    """Judge the latest visit. `visits` stand in for the inventory's, if they have activities."""
    if not (visits := visits or inventory.visits()):
        return []
    *earlier, visit = visits
    found = [*_own(visit), *_changes(inventory, earlier, visit)]
    return found + ([] if manifest is None else list(_against(manifest, visit)))


def standing(container: Container, found: list[Finding]) -> str:
    if container.state != SEEN:
        return container.state
    if container.id is None:
        return "unread"
    return "flagged" if any(finding.id == container.id for finding in found) else "in order"


def _place(container: Container) -> str:
    return f"({container.x:.2f}, {container.y:.2f}, {container.z:.2f})"


def _by_id(visit: Visit) -> dict[str, list[Container]]:
    groups = defaultdict(list)
    for container in visit.containers:
        if container.id and container.state == SEEN:
            groups[container.id].append(container)
    return groups


def _own(visit: Visit) -> Iterator[Finding]:
    for name, group in _by_id(visit).items():
        if len(group) > 1:
            yield Finding("duplicate", name, f"at {' and '.join(map(_place, group))}")
    for container in visit.containers:
        if container.state == MISSING:
            yield Finding(MISSING, container.id, f"it is no longer at {_place(container)}")
        elif container.state == UNSEEN:
            yield Finding(UNSEEN, container.id, f"it could not be seen at {_place(container)}")
        elif container.id is None:
            yield Finding("unread", None, f"a plate at {_place(container)}")
        elif visit.is_finished and container.strength is None:
            yield Finding("unmeasured", container.id, "no way to it, or no sound reading there")


def _against(manifest: Manifest, visit: Visit) -> Iterator[Finding]:
    groups = _by_id(visit)
    for name, group in groups.items():
        if name not in manifest:
            yield Finding("unlisted", name, "the manifest does not have it")
            continue
        for container in group:
            listed, strength, activity = manifest[name], container.strength, container.activity
            if activity is not None and listed.activity is not None:
                if _differ(activity, listed.activity, container.activity_deviation or 0):
                    texts = map(activity_text, (activity, listed.activity))
                    yield Finding("mismatch", name, "{}, and the manifest has {}".format(*texts))
            elif strength is not None and listed.strength is not None:
                if _differ(strength, listed.strength, container.deviation or 0):
                    detail = (
                        f"{strength:.0f} cps at 1 m, and the manifest has {listed.strength:.0f}"
                    )
                    yield Finding("mismatch", name, detail)
            elif strength is not None:  # The inspector was not told its detector's size.
                yield Finding(
                    "unmeasured", name, "it has no activity to set against the manifest's"
                )
    if visit.is_finished:
        for name in sorted(manifest.keys() - {container.id for container in visit.containers}):
            yield Finding("unfound", name, "the manifest has it, and its plate was not read")


def _differ(value: float, expected: float, deviation: float) -> bool:
    return abs(value - expected) > 3 * deviation + TOLERANCE * expected


def _changes(inventory: Inventory, earlier: list[Visit], visit: Visit) -> Iterator[Finding]:
    last: dict[str, tuple[Visit, list[Container]]] = {}
    for past in earlier:
        last |= {name: (past, group) for name, group in _by_id(past).items()}
        for gone in (c for c in past.containers if c.state == MISSING):
            last.pop(gone.id or "", None)
    for name, group in _by_id(visit).items() if earlier else ():
        if name not in last:
            yield Finding("new", name, f"at {_place(group[0])}")
            continue
        past, olds = last[name]
        for now in group:
            old = min(olds, key=lambda old: math.dist(old.centre, now.centre))
            if (way := math.dist(old.centre, now.centre)) > _MOVED:
                yield Finding("moved", name, f"by {way:.2f} m, from {_place(old)} to {_place(now)}")
            if old.activity is not None and now.activity is not None:
                deviation = math.hypot(old.activity_deviation or 0, now.activity_deviation or 0)
                if _differ(now.activity, old.activity, deviation):
                    texts = map(activity_text, (old.activity, now.activity))
                    yield Finding("reading", name, "from {} to {}".format(*texts))
            elif old.strength is not None and now.strength is not None:
                deviation = math.hypot(old.deviation or 0, now.deviation or 0)
                if _differ(now.strength, old.strength, deviation):
                    detail = f"from {old.strength:.0f} to {now.strength:.0f} cps at 1 m"
                    yield Finding("reading", name, detail)
            views = inventory.view(past, old), inventory.view(visit, now)
            # One that has turned may show its other plate.
            faces = [view[1] for view in views if view and old.faces_as(now.yaw, _TURNED)]
            if len(faces) == 2 and (wear := compare(*faces)):
                yield from _worn(name, *wear)
            elif now.is_visited and (len(faces) < 2 or now.kind.plate == "side"):
                yield Finding("uncompared", name, "the two visits did not see the same face")


def _worn(name: str, swelling: float, rust: float) -> Iterator[Finding]:
    if swelling > _SWOLLEN:
        yield Finding("swelling", name, f"by {swelling * 1000:.0f} mm or more")
    if rust > _RUSTED:
        yield Finding("corrosion", name, f"{rust:.0%} more of the face that was seen")
