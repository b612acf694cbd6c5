"""`gzrad check`: what a world holds, and what looks wrong in it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from radiation_core.cli import PATH, config_option, emit, json_option

if TYPE_CHECKING:
    from gazebo_radiation.description.records import Part, Solid


@click.command("check")
@click.argument("world", type=PATH)
@config_option
@json_option
def command(world: Path, config: Path | None, as_json: bool) -> None:
    """List a world's sources, detectors and solids, and warn of likely mistakes.

    WORLD is an SDF, URDF or xacro file.

    Example: gzrad check worlds/slabs.sdf
    """
    from gazebo_radiation import load_scene
    from gazebo_radiation.physics.quantities import Response
    from gazebo_radiation.scene.checks import all_warnings, detector_errors

    scene = load_scene(world, config)
    errors = detector_errors(scene)
    if not scene.detectors:
        errors = scene.placed_field().errors(Response(scene.usual_quantity()))
    if errors:
        raise errors[0]

    def located(part: "Part") -> dict[str, Any]:
        return {"name": part.name, "position": scene.pose_of(part)[:3, 3].tolist()}

    result: dict[str, list[Any]] = {
        "sources": [located(source) | {"settings": source.describe()} for source in scene.sources],
        "detectors": [
            located(d) | {"topic": d.topic, "settings": f"on {d.topic}, {d.describe()}"}
            for d in scene.detectors
        ],
        "solids": [located(solid) | _contents(solid) for solid in scene.solids],
        "warnings": all_warnings(scene),
    }
    lines = []
    for section in ("sources", "detectors", "solids"):
        lines.append(f"{section.capitalize()}: {len(result[section])}")
        for item in result[section]:
            position = ", ".join(f"{round(value, 4) + 0:.10g}" for value in item["position"])
            lines.append(f"  {item['name']} at ({position}): {item['settings']}")
    emit(as_json, result, "\n".join([*lines, *(f"warning: {w}" for w in result["warnings"])]))


def _contents(solid: "Solid") -> dict[str, Any]:
    material, mass = solid.material, solid.mass
    text = f"{solid.kind}, {material or 'transparent'}"
    if material and material.thickness:
        text += f", {material.thickness * 1000:g} mm thick"
    if mass is not None:
        text += f", {mass:.4g} kg"
    name = material and (material.name or str(material))
    return {"shape": solid.kind, "material": name, "mass": mass, "settings": text}
