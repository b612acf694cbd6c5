"""`gzrad world cad`: a world from CAD parts."""

from pathlib import Path

import click

from radiation_core.cli import PATH, json_option
from world_builder.commands.output import output_option, write_and_report


@click.command("cad")
@click.argument("parts", type=PATH)
@click.argument("recipe", type=PATH, metavar="[YAML]", required=False)
@output_option
@json_option
def command(parts: Path, recipe: Path | None, output: Path, as_json: bool) -> None:
    """Build a world from a CAD assembly, or a folder of parts.

    PARTS are DAE, STL, OBJ, glTF or STEP files with one origin. YAML is the recipe, which gives
    materials by the parts' names, and the sources.

    Example: gzrad world cad worlds/recipes/plant_room.obj worlds/recipes/plant_room.yaml -o plant
    """
    from world_builder.cad.build import build_cad
    from world_builder.export.writer import check_output

    check_output(output)
    site, inputs, warnings = build_cad(parts, recipe, output)
    write_and_report(site, output, inputs, warnings, as_json)
