"""What the subcommands share: the output folder, and the report of what was written."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_core.cli import PATH, emit, warn

if TYPE_CHECKING:
    from world_builder.site.records import Site

output_option = click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    metavar="DIR",
    help="A new or empty folder, or an earlier world to replace.",
)


def write_and_report(
    site: "Site",
    output: Path,
    inputs: Iterable[Path],
    warnings: Sequence[str],
    as_json: bool,
    **more: Any,
) -> None:
    """Write the world and print the result. `more` is added to the JSON."""
    from world_builder.export.writer import write_world

    world, models = write_world(site, output, inputs)
    counts = {
        "models": models,
        "solids": sum(bool(s.collides or s.material) for item in site.items for s in item.solids),
        "containers": sum(item.id is not None for item in site.items),
        "sources": len(site.sources) + sum(len(item.sources) for item in site.items),
    }
    for text in warnings:
        warn(text)
    listed = ", ".join(f"{n:,} {what[:-1] if n == 1 else what}" for what, n in counts.items())
    result = {"world": str(world), **counts, "warnings": list(warnings), **more}
    emit(as_json, result, f"Wrote {world}: {listed}")
