"""`gzrad demo`."""

import dataclasses
from pathlib import Path

import click

from radiation_core.cli import PATH, emit, json_option, seed_option, transport_option
from radiation_core.errors import RunError
from radiation_core.files import check_folder
from radiation_missions.commands.options import record_option


@click.command("demo")
@click.option(
    "--sim",
    type=click.Choice(["gazebo", "kinematic"]),
    help="By default Gazebo, if it and rclpy are installed.",
)
@click.option(
    "--world",
    default="demo",
    show_default=True,
    metavar="NAME",
    help="demo, arena, drum_store, plant_room or outdoor.",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="radiation_demo",
    show_default=True,
    metavar="DIR",
    help="Folder for report.html and demo.png.",
)
@transport_option
@seed_option
@record_option
@json_option
def command(
    sim: str | None,
    world: str,
    output: Path,
    transport: bool,
    seed: int,
    record: bool,
    as_json: bool,
) -> None:
    """Drive a robot past sources, unaware and then aware, and report its dose.

    Example: gzrad demo --sim kinematic --seed 3 -o /tmp/demo
    """
    check_folder(output)
    # These take a second or two to load, which `gzrad --help` should not have to wait for.
    from radiation_missions.simulation.backends import missing_for_gazebo
    from radiation_missions.simulation.scoring import score_estimate
    from radiation_missions.simulation.worlds import demo_scenario, layer_settings
    from radiation_missions.trials.demo.comparison import compare
    from radiation_missions.trials.demo.report import page, results, summary
    from radiation_missions.trials.tables import write_report

    settings, bags = layer_settings(world), output.absolute() / "bags" if record else None
    if sim is None:
        cause = missing_for_gazebo()
        sim = "kinematic" if cause else "gazebo"
        if cause:
            click.echo(f"Using the kinematic simulator. {cause}", err=True)
    with demo_scenario(world) as scenario:
        comparison = compare(
            dataclasses.replace(scenario, transport=transport), settings, sim, seed, bags
        )
        html, picture = write_report(page(comparison), output, "demo.png")

    runs = comparison.runs
    result = {
        "sim": sim,
        "world": world,
        "seed": seed,
        **{f"dose_{name}": run.dose for name, run in runs.items()},
        "dose_unit": comparison.dose_unit,
        **{f"time_{name}": run.time for name, run in runs.items()},
        "reached_goal": all(run.reached_goal for run in runs.values()),
        "collided": any(run.collided for run in runs.values()),
        "estimate": score_estimate(comparison.estimate, comparison.field, settings)._asdict(),
        "report": str(html),
        "picture": str(picture),
        **({f"bag_{name}": str(bags / name) for name in runs} if bags else {}),
    }
    text = f"{summary(comparison)}\n\n{results(comparison).text()}\n\nReport: {html}"
    emit(as_json, result, text + f"\nBags: {bags}" * record)
    if comparison.failures:
        raise RunError(" ".join(comparison.failures))
