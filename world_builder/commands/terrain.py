"""`gzrad world terrain`: an outdoor world."""

from pathlib import Path

import click

from radiation_core.cli import PATH, json_option, seed_option
from world_builder.commands.output import output_option, write_and_report


@click.command("terrain")
@click.argument("heights", type=PATH)
@click.argument("recipe", type=PATH, metavar="[YAML]", required=False)
@output_option
@seed_option
@json_option
def command(heights: Path, recipe: Path | None, output: Path, seed: int, as_json: bool) -> None:
    """Build an outdoor world whose ground shields.

    HEIGHTS is a GeoTIFF, a grey image, or a LAS, LAZ, PLY or XYZ point cloud. YAML is the recipe,
    which scatters trees, rocks and sources, and gives an image its scale.

    Example: gzrad world terrain worlds/recipes/outdoor.png worlds/recipes/outdoor.yaml -o outdoor
    """
    from world_builder.export.writer import check_output
    from world_builder.terrain.build import build_terrain

    check_output(output)
    site, inputs, warnings = build_terrain(heights, recipe, seed)
    write_and_report(site, output, inputs, warnings, as_json)
