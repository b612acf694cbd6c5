"""What the pages of a map and of a route have in common, and the page of a map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from radiation_analysis.permits.pictures import FieldMap
from radiation_analysis.permits.view3d import view_of
from radiation_core.report.page import Page, PageTable, Picture, View3D, figure_text

_MOST_SOURCES = 200


def inputs_table(given: dict[str, str], options: dict[str, Any], method: str) -> PageTable:
    """Return what a field was made from, given the options of `FieldQuery`."""
    scatter = "Scattered photons are left out, so the true rates are higher."
    if options["buildup"] == "on" and options["transport"]:
        scatter = (
            f"Scatter is found by Monte Carlo transport, until two standard errors are within "
            f"{options['tolerance']:.0%} (seed {options['seed']}). The errors are statistical, and "
            "leave out those of the world's model, its activities and the nuclear data."
        )
    elif options["buildup"] == "on":
        scatter = "Scatter is that of build-up factors, which miss what comes round a corner."
    names = {"config": "Settings", "date": "Date", "time": "Time (s)", "detector": "Detector"}
    given = given | {name: str(options[key]) for key, name in names.items() if options[key]}
    given["Method"] = f"Rays from each source are traced through the solids. {scatter} {method}"
    return PageTable("Inputs and method", ["", ""], list(given.items()), is_prose=True)


def sources_tables(maps: Sequence[FieldMap]) -> list[PageTable]:
    tables: list[PageTable] = []
    for shown in maps:
        pairs = list(zip(shown.scene.sources, shown.sources, strict=True))
        rows = [
            [source.name, source.describe(), "({:.2f}, {:.2f}, {:.2f})".format(*place)]
            for source, place in pairs[:_MOST_SOURCES]
        ]
        rows += [[f"and {len(pairs) - len(rows)} more", "", ""]] * (len(pairs) > len(rows))
        title = "Sources" if not tables else "Sources of the second"
        if rows and not (tables and rows == tables[0].rows):
            tables.append(PageTable(title, ["name", "strength", "place (m)"], rows, is_prose=True))
    return tables


def map_page(
    maps: Sequence[FieldMap], picture: bytes, unit: str, inputs: PageTable, warnings: list[str]
) -> Page:
    plane, columns = maps[0].plane, ["first", "second"] if len(maps) > 1 else [""]
    caption = (
        "Hatched places are not within the tolerance, or lie beyond the data. Solids are dark."
    )
    sections: list[PageTable | Picture | View3D] = [Picture("The field", picture, caption)]
    if maps[0].zones:
        rows = [
            [zones[0].level.name, zones[0].level.text]
            + ["over " * zone.is_cut + figure_text(zone.area) for zone in zones]
            for zones in zip(*(each.zones for each in maps), strict=True)
        ]
        header = ["zone", "from", *(f"{name} area (m²)".strip() for name in columns)]
        sections.append(
            PageTable("Zones, each with the higher ones and the solids in it", header, rows)
        )
    names = "highest in the open", "median standard error", "open cells that are uncertain"
    rows = [
        [name, *cells]
        for name, *cells in zip(names, *(_errors(m, unit) for m in maps), strict=True)
    ]
    sections.append(PageTable("Values and errors", ["", *columns], rows))
    sections += [view_of(maps[-1], unit), *sources_tables(maps), inputs]
    summary = (
        f"The rate in {unit} at {plane}, at the middles of cells of {plane.grid.resolution:g} m. "
        "A beam that is narrower than a cell may not show."
    )
    return Page(f"Map of {maps[0].scene.name}", summary, sections, warnings)


def _errors(shown: FieldMap, unit: str) -> list[str]:
    values, errors, _ = (each[~shown.solids] for each in shown.found)
    shares = errors[values > 0] / values[values > 0]
    return [
        f"{figure_text(values.max(initial=0))} {unit}",
        f"{np.median(shares) if len(shares) else 0:.1%}",
        f"{shown.doubtful.sum() / max(len(values), 1):.0%}",
    ]
