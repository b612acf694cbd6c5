"""From a scenario's files to a folder that today's Gazebo opens."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazebo_radiation.description.sdf.includes import Documents
from gazebo_radiation.description.sdf.tag_checks import LEGACY_ADVICE
from gazebo_radiation.description.sdf.xml_editing import put, scoped, to_xml
from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.units import COUNT_RATE, DOSE_RATE, parse_any
from world_builder.export.writer import WORLD
from world_builder.legacy.attenuation import AttenuationTable
from world_builder.legacy.containers import short_name
from world_builder.legacy.detectors import DetectorConverter
from world_builder.legacy.load_check import LoadCheck
from world_builder.legacy.notes import Notes
from world_builder.legacy.paths import LegacyResolver
from world_builder.legacy.repair import SdfConverter
from world_builder.legacy.robots import convert_urdf, is_whole, read_robot, robots_beside
from world_builder.legacy.settings import TOP_KEYS, read_tables
from world_builder.legacy.sources import SourceConverter
from world_builder.legacy.worlds import read_world
from world_builder.site.folders import check_replaceable, replacing, write_files
from world_builder.site.sdf import sdf_name

_RECORD = "import.json"


@dataclass(frozen=True)
class ImportOptions:
    """The options of `gzrad import-legacy`. A file that is not given is looked for."""

    robots: Sequence[Path] = ()
    sources: Path | None = None
    sensors: Path | None = None
    attenuation: Path | None = None
    unit: str = "cps"
    loose_sources: bool = False
    no_self_shielding: bool = False


def import_scenario(path: Path, folder: Path, choices: ImportOptions) -> dict[str, Any]:
    """Write the world, its robots and all that they name. Return the command's report.

    Raises:
        InputError: A file is wrong or missing, or there are several to choose from.
    """
    earlier = _earlier_files(folder)
    notes, read_warnings = Notes(), list[str]()
    resolver = LegacyResolver(path.parent, notes)
    documents = Documents(resolver, read_warnings)
    world = read_world(path, documents, resolver, notes)
    robot_files = list(choices.robots) or robots_beside(path, documents.files)
    robots = [(file, read_robot(file, documents, notes)) for file in robot_files]

    folders = [file.parent for file in (path, *robot_files)]
    tables = read_tables(folders, {kind: getattr(choices, kind) for kind in TOP_KEYS})
    _, kind = parse_any(f"1 {choices.unit}", [COUNT_RATE, DOSE_RATE], Place("--unit"))
    sources = SourceConverter(tables["sources"], choices.unit, notes, not choices.no_self_shielding)
    detectors = DetectorConverter(tables["sensors"], kind is COUNT_RATE, notes)
    attenuation = AttenuationTable(tables["attenuation"], notes)
    converter = SdfConverter(resolver, sources, detectors, notes)

    _fill(world, attenuation)
    _add_air(world, attenuation.air, notes)
    converter.convert(world)
    trees = {WORLD: world.make("sdf", "", [world], version="1.9")}
    converter.for_spawning = True
    for file, robot in robots:
        if robot.tag == "robot":
            convert_urdf(robot, converter, attenuation, notes)
        else:
            _fill(robot, attenuation)
            converter.convert(robot)
        _add(trees, file.name.partition(".")[0], robot)
    for model in detectors.spare(world):
        _add(trees, model.name, model.make("sdf", "", [model], version="1.9"))
    if choices.loose_sources:
        world.children += sources.loose(world)
    sources.report()
    attenuation.report()
    notes.extend(text for text in read_warnings if LEGACY_ADVICE not in text)
    notes.extend(converter.importer.warnings)

    with LoadCheck(converter.files, notes) as trial:
        count, contained = trial.check_world(trees[WORLD], attenuation.air)
        for name, robot in list(trees.items())[1:]:
            if is_whole(robot):
                trial.check_robot(robot)
            else:
                notes.add(robot.place, f"this is part of a robot. Include {name} in its place.")
    if not count:
        notes.add(Place(str(path)), "the world has no source")

    settings = {kind: table.path for kind, table in tables.items() if table.path}
    report = {
        "world": str(folder / WORLD),
        "robots": [str(folder / name) for name in trees if name != WORLD],
        "sources": count,
        "shielded": [
            {
                "source": short_name(each.source),
                "container": [solid.name for solid in each.solids],
                "transmission": each.transmission,
            }
            for each in contained
        ],
        "settings": {kind: str(file) for kind, file in settings.items()},
        "warnings": notes.lines(),
    }
    files = converter.files | {name: to_xml(tree) for name, tree in trees.items()}
    files[_RECORD] = json.dumps({"version": 1, **report, "files": sorted(files)}, indent=1).encode()
    inputs = [*documents.files, *robot_files, *settings.values(), *converter.importer.inputs]
    with replacing(folder, earlier, inputs) as new:
        write_files(new, files)
    return report


def _fill(parent: Element, attenuation: AttenuationTable) -> None:
    for name, element in scoped(parent):
        if element.tag == "collision" and (material := attenuation.tag(name, element)):
            put(element, material)


def _add_air(world: Element, mu: float, notes: Notes) -> None:
    if mu:
        put(world, world.make("rad:air", mu=f"{mu!r} 1/m"))
        notes.add(
            None,
            f"`free_space` now attenuates all the way, by {-math.expm1(-10 * mu):.1%} in 10 m. "
            "Their plugin left out the air between a source and the nearest solid or detector.",
        )


def _add(trees: dict[str, Element], stem: str, robot: Element) -> None:
    stem, suffix = sdf_name(stem), ".urdf" if robot.tag == "robot" else ".sdf"
    names = (f"{stem}{f'_{n}' if n > 1 else ''}{suffix}" for n in range(1, len(trees) + 2))
    trees[next(name for name in names if name not in trees)] = robot


def _earlier_files(folder: Path) -> list[str]:
    """Refuse a folder that may not be replaced, or name the files of the import that it holds."""
    check_replaceable(folder)
    if not folder.exists() or not any(folder.iterdir()):
        return []
    try:
        return [_RECORD, *map(str, json.loads(read_text(folder / _RECORD))["files"])]
    except (InputError, ValueError, LookupError, TypeError, RecursionError):
        cause = "this holds files, and is no earlier import. Choose a new or empty folder."
        raise InputError(Place(str(folder)), cause) from None
