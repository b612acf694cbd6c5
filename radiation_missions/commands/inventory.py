"""`gzrad inventory`."""

import contextlib
from pathlib import Path

import click

from radiation_core.cli import PATH, emit, json_option, warn


@click.command("inventory")
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="Folder to write to.")
@click.option(
    "--manifest", type=PATH, metavar="CSV", help="The operator's: id, and strength or activity."
)
@json_option
def command(file: Path, output: Path, manifest: Path | None, as_json: bool) -> None:
    """Export an inspection's inventory as CSV, JSON, a point cloud and a page, with its findings.

    Example: gzrad inventory inventory.db --manifest manifest.csv -o inventory
    """
    from radiation_missions.assay.activities import assayed
    from radiation_missions.assay.model import check_manifest
    from radiation_missions.missions.inspection.exports import export
    from radiation_missions.missions.inspection.inventory import Inventory
    from radiation_missions.missions.inspection.manifest import read_manifest

    listed = read_manifest(manifest) if manifest else None
    check_manifest(listed or {})
    with contextlib.closing(Inventory(file)) as inventory:
        result = export(
            inventory, assayed(inventory, listed), output, listed, [manifest] if manifest else []
        )
    for doubt in result["warnings"]:
        warn(doubt)
    lines = [f"{f['kind']:<11}{f['id'] or '':<12} {f['detail']}" for f in result["findings"]]
    emit(as_json, result, "\n".join([*(lines or ["No findings."]), f"Report: {result['report']}"]))
