"""`gzrad world age`: a built world, some generations later."""

from pathlib import Path

import click

from radiation_core.cli import PATH, json_option, progress, seed_option
from world_builder.commands.output import output_option, write_and_report


@click.command("age")
@click.argument("world", type=PATH)
@click.argument("recipe", type=PATH, metavar="[YAML]", required=False)
@output_option
@click.option(
    "--generations",
    type=click.IntRange(0, 1000),
    default=1,
    help="How many pass. With 0, items are only made unique, and sources get dates.",
)
@seed_option
@json_option
def command(
    world: Path, recipe: Path | None, output: Path, generations: int, seed: int, as_json: bool
) -> None:
    """Dent, rust and rearrange a world, decay its sources, and list what changed.

    WORLD is a folder that `gzrad world` made, or its world.sdf. It may be aged already. YAML says
    what happens in a generation, and to which items.

    Example: gzrad world age store -o store_aged --generations 5
    """
    from world_builder.ageing.changes import changes_name
    from world_builder.ageing.generations import Ageing, open_world, summary
    from world_builder.ageing.recipe import read_recipe
    from world_builder.export.writer import check_output
    from world_builder.site import file_format

    check_output(output)
    rules = read_recipe(recipe)
    site, folder, warnings = open_world(world)
    ageing, changes, lists = Ageing(site, rules, seed, folder), [], []
    with progress("Ageing", generations + 1, "step") as bar:
        for _ in range(generations):
            changes += ageing.advance()
            lists.append(str(output / changes_name(ageing.state.history.generation)))
            bar.update()
        aged = ageing.site()
    inputs = [folder / file_format.NAME, *([recipe] if recipe else [])]
    counts, generation = summary(changes), ageing.state.history.generation
    more = {"generation": generation, "date": aged.date, "changes": counts, "change_lists": lists}
    write_and_report(aged, output, inputs, [*warnings, *ageing.warnings], as_json, **more)
    if not as_json:
        listed = ", ".join(f"{kind} {count:,}" for kind, count in counts.items()) or "none"
        click.echo(f"Generation {generation}, on {aged.date}. Changes: {listed}")
