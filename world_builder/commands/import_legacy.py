"""`gzrad import-legacy`: a scenario of the Manchester plugins as a world of ours."""

from pathlib import Path
from typing import Any

import click

from radiation_core.cli import PATH, emit, json_option, warn
from world_builder.commands.output import output_option


@click.command("import-legacy")
@click.argument("world", type=PATH)
@output_option
@click.option(
    "--robot",
    "robots",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="A URDF, xacro or SDF file with the old detector. May be repeated.",
)
@click.option("--sources", type=PATH, metavar="FILE", help="The YAML file with `sources`.")
@click.option("--sensors", type=PATH, metavar="FILE", help="The YAML file with `sensors`.")
@click.option(
    "--attenuation", type=PATH, metavar="FILE", help="The YAML file with `attenuation_factors`."
)
@click.option(
    "--unit", default="cps", show_default=True, help="The unit of every source's value, as uSv/h."
)
@click.option(
    "--loose-sources", is_flag=True, help="Put sources that the world lacks at their x, y and z."
)
@click.option(
    "--no-self-shielding", is_flag=True, help="A container does not shield its own source."
)
@json_option
def command(world: Path, output: Path, as_json: bool, **choices: Any) -> None:
    """Import a scenario of the Manchester plugins for Gazebo Classic.

    WORLD is its world file. The YAML files and robots that are not named are looked for beside it.
    All that was changed, or could not be kept, is listed.

    Example: gzrad import-legacy custom_models/lancaster/lancaster.world -o lancaster
    """
    from world_builder.legacy.scenario import ImportOptions, import_scenario

    report = import_scenario(world, output, ImportOptions(**choices))
    for text in report["warnings"]:
        warn(text)
    lines = [f"Wrote {report['world']}, with {report['sources']} of the scenario's sources"]
    lines += [f"Wrote {robot}, to spawn in it" for robot in report["robots"]]
    emit(as_json, report, "\n".join(lines))
