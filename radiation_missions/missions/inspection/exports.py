"""An inventory as CSV, JSON, a point cloud and a page."""

import csv
import io
import json
import math
from pathlib import Path
from typing import Any

from radiation_core.files import protect_inputs, write_atomic
from radiation_core.tables import text_cell
from radiation_missions.missions.inspection.containers import Container
from radiation_missions.missions.inspection.findings import findings
from radiation_missions.missions.inspection.inventory import Inventory, Visit
from radiation_missions.missions.inspection.manifest import Manifest
from radiation_missions.missions.inspection.page import write_page

_FILES = ("inventory.csv", "inventory.json", "cloud.ply", "report.html")
_COLUMNS = (
    *("visit", "id", "state", "x", "y", "z", "yaw"),
    *("strength", "strength_low", "strength_high", "findings"),
    *("activity", "activity_low", "activity_high"),
)


def export(
    inventory: Inventory,
    visits: list[Visit],
    folder: Path,
    manifest: Manifest | None,
    inputs: list[Path],
) -> dict[str, Any]:
    """Write the files, and return what the JSON file holds. `visits` are the inventory's."""
    table, document, cloud, page = outputs = [folder / name for name in _FILES]
    protect_inputs(outputs, [inventory.path, *inputs])
    found = findings(inventory, manifest, visits)
    doubts = list(visits[-1].doubts) if visits else []
    if not visits or not visits[-1].is_finished:
        doubts.append("the latest visit is not finished, so it has no strengths and may lack more")
    result = {
        "version": 1,
        "visits": [
            {
                "number": visit.number,
                "started": visit.started,
                "finished": visit.is_finished,
                "containers": [_plain(container) for container in visit.containers],
            }
            for visit in visits
        ],
        "findings": [finding._asdict() for finding in found],
        "warnings": doubts,
    }
    writer = csv.writer(text := io.StringIO())
    writer.writerow(_COLUMNS)
    for visit in visits:
        for container in visit.containers:
            row = _plain(container)
            kinds = {f.kind for f in found if f.id == container.id and visit is visits[-1]}
            name, interval = row.pop("id"), row.pop("strength_interval") or (None, None)
            activity = row.pop("activity"), *(row.pop("activity_interval") or (None, None))
            cells = [*row.values(), *interval, " ".join(sorted(kinds)), *activity]
            writer.writerow([visit.number, text_cell(name or ""), *cells])
    write_atomic(table, text.getvalue())
    write_atomic(document, json.dumps(result, indent=1, allow_nan=False))
    if visits:
        write_atomic(cloud, inventory.cloud(visits[-1]).ply())
    write_page(inventory, visits, found, doubts, page)
    return result | {"report": str(page)}


def _plain(container: Container) -> dict[str, Any]:
    pose = {name: round(getattr(container, name), 4) for name in ("x", "y", "z")}
    interval, strength = container.interval, container.strength
    return {
        "id": container.id,
        "state": container.state,
        **pose,
        "yaw": round(math.remainder(container.yaw, math.tau), 4),
        "strength": None if strength is None else round(strength, 2),
        "strength_interval": interval and [round(end, 2) for end in interval],
        "activity": container.activity and round(container.activity),
        "activity_interval": (ends := container.activity_interval) and list(map(round, ends)),
    }
