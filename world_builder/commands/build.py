"""`gzrad world build`: a world from a plan."""

from pathlib import Path

import click

from radiation_core.cli import PATH, json_option, seed_option
from world_builder.commands.output import output_option, write_and_report


@click.command("build")
@click.argument("plan", type=PATH)
@click.argument("recipe", type=PATH, metavar="YAML")
@output_option
@seed_option
@json_option
def command(plan: Path, recipe: Path, output: Path, seed: int, as_json: bool) -> None:
    """Build a world from a drawing or a Nav2 map.

    PLAN is an image, or a Nav2 map's YAML file. YAML is the recipe, which gives the scale, what
    each colour stands for, and the sources. The Manchester world generator's settings serve too.

    Example: gzrad world build worlds/recipes/arena.png worlds/recipes/arena.yaml -o arena
    """
    from world_builder.export.writer import check_output
    from world_builder.plan.build import build_site

    check_output(output)
    site, inputs, warnings = build_site(plan, recipe, seed)
    write_and_report(site, output, inputs, warnings, as_json)
