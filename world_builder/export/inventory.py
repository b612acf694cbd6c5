"""inventory.csv: a row for each container."""

import csv
import io

from radiation_core.tables import text_cell
from world_builder.site.records import Site, SiteSource

_COLUMNS = ("id", "kind", "x", "y", "z", "roll", "pitch", "yaw", "contents", "sources")


def inventory_csv(site: Site) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for item in site.items:
        if item.id is not None:
            pose = [f"{round(number, 6) + 0.0:.12g}" for number in item.pose]
            texts = item.id, item.kind, item.contents, "; ".join(map(_describe, item.sources))
            cells = list(map(text_cell, texts))
            writer.writerow([*cells[:2], *pose, *cells[2:]])
    return text.getvalue()


def _describe(source: SiteSource) -> str:
    forms = {"activity": "{}", "rate_at_1m": "{} at 1 m", "nuclide": "of {}", "energy": "of {}"}
    given = source.settings
    return " ".join(
        f.format(given[k]) for k, f in (forms | {"date": "on {}"}).items() if k in given
    )
