"""From CAD parts and a recipe to a site."""

import fnmatch
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import MeshError
from gazebo_radiation.geometry.meshes.shells import enclose
from radiation_core.cli import progress
from radiation_core.errors import InputError, Place, nearest, unknown
from radiation_core.grid import Grid
from radiation_core.transforms import Floats, apply, from_xyz_rpy
from world_builder.cad.collisions import as_box, simplified
from world_builder.cad.parts import CadPart, find_files, read_parts
from world_builder.export.occupancy import cell_size
from world_builder.recipe import world_settings
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Section
from world_builder.recipe.sources import SOURCE_KEYS, Host, read_source
from world_builder.site.meshes import Triangles, to_obj
from world_builder.site.poses import at
from world_builder.site.records import (
    GREY,
    BoxGeometry,
    Item,
    MapLayout,
    MeshGeometry,
    PlaneGeometry,
    Site,
    SiteSolid,
    SiteSource,
)
from world_builder.site.sdf import sdf_name

_KEYS = (*world_settings.KEYS, "unit", "up", "pose", "tolerance", "parts", "sources")
_PART_KEYS = ("material", "colour")
_MAP_CELL, _MARGIN = 0.05, 1.0  # m


def build_cad(
    path: Path | str, recipe: Path | str | None = None, output: Path | None = None
) -> world_settings.Built:
    """Read a CAD file, or a folder of them, leaving out what lies in the folder `output`.

    Raises:
        InputError: A file is wrong. The message names it, the part or line, and the cause.
    """
    path, files = Path(path), dict[str, bytes]()
    given = world_settings.read_recipe(recipe, _KEYS, path)
    if (up := given.text("up", "").lower()) not in ("", "y", "z"):
        raise unknown(given["up"].place, "axis", up, ("y", "z"))
    inputs = find_files(path, output)
    with Checker(files, world_settings.date_of(given)) as checker:
        styles = _PartStyles(given, checker)
        parts = read_parts(
            path, inputs, world_settings.unit_of(given), up or None, checker.warnings
        )
        tolerance, pose = given.length("tolerance", 0.02, zero=True), from_xyz_rpy(*given.pose())
        hosts = {}
        with progress("parts", len(parts), "part") as bar:
            for part in parts:
                style = styles.of(part.name)
                hosts[part.name] = _host(part, style, pose, tolerance, files, checker)
                bar.update()
        styles.report(path, [part.name for part in parts])
        sources = _add_sources(given, hosts, checker)
    corners = np.vstack([host.bounds for host in hosts.values()])
    low, high = corners.min(axis=0), corners.max(axis=0)
    cell = cell_size((high - low)[:2].max(), _MAP_CELL)
    grid = Grid.covering(np.floor(low - _MARGIN), np.ceil(high + _MARGIN), cell)
    if low[2] > 0.5 or high[2] < 0:
        checker.warnings.append(
            f"{path}: its z runs from {low[2]:.3g} to {high[2]:.3g} m, and the Nav2 map is for a "
            "floor at z = 0. Move the model with 'pose'."
        )
    # A little lower than the model's own floor, so that only one of them is seen.
    level = 0.0 if low[2] > -1e-3 else round(float(low[2]) - 0.01, 3)
    left, right, bottom, top = grid.extent
    plane = SiteSolid(
        "floor", PlaneGeometry((right - left, top - bottom)), colour=(0.45, 0.47, 0.5, 1.0)
    )
    middle = at((left + right) / 2, (bottom + top) / 2, level)
    floor = Item("world_floor", "floor", middle, (plane,), mapped=False)
    items = (floor, *(host.item for host in hosts.values()))
    site = Site(path.resolve().stem, MapLayout(grid), items, tuple(sources), files)
    inputs += [Path(recipe)] if recipe else []
    return world_settings.Built(world_settings.described(site, given), inputs, checker.warnings)


class _PartStyles:
    """The recipe's `parts`: materials and colours by pattern. A later match wins."""

    def __init__(self, recipe: Section, checker: Checker) -> None:
        self._warnings = checker.warnings
        self._patterns: dict[str, tuple[Place, dict]] = {}
        for pattern, entry in recipe.section("parts", None).entries.items():
            short = replace(entry, value={"material": entry})
            given = Section(short if isinstance(entry.value, str) else entry, "a part", _PART_KEYS)
            style: dict = {"colour": given.colour("colour", GREY)} if "colour" in given else {}
            if "material" in given:
                style |= {"material": checker.material(given), "place": given.place}
            self._patterns[pattern] = entry.place, style

    def of(self, name: str) -> dict:
        styles = (
            style for pattern, (_, style) in self._patterns.items() if _matches(name, pattern)
        )
        return {key: value for style in styles for key, value in style.items()}

    def report(self, path: Path, names: list[str]) -> None:
        for pattern, (place, _) in self._patterns.items():
            if not any(_matches(name, pattern) for name in names):
                hint = nearest(pattern, names, 0.0)
                self._warnings.append(f"{place}: {pattern!r} matches no part. One is {hint!r}.")
        if bare := [name for name in names if "material" not in self.of(name)]:
            listed = ", ".join(bare[:8]) + (f" and {len(bare) - 8} more" if len(bare) > 8 else "")
            self._warnings.append(f"{path}: these have no material, and shield nothing: {listed}")


def _matches(name: str, pattern: str) -> bool:
    """Match any run of a name's steps, in any letter case."""
    whole = f"/{name.lower()}/"
    return f"/{pattern.lower()}/" in whole or fnmatch.fnmatchcase(whole, f"*/{pattern.lower()}/*")


def _host(
    part: CadPart,
    style: dict,
    pose: Floats,
    tolerance: float,
    files: dict[str, bytes],
    checker: Checker,
) -> Host:
    """Return a part as an item: repaired if it shields, and with a light shape if it is heavy."""
    material, surface, reports = style.get("material"), part.surface, list(part.reports)
    if material == {"name": "none"}:
        material = None
    mesh, is_closed = Triangles(surface.vertices, surface.faces), False
    if not (material and "thickness" in material and surface.is_open):
        try:
            closed, is_closed = enclose(surface, reports), True
            mesh = Triangles(closed.vertices, closed.faces.astype(np.intp))
        except MeshError as error:
            if material:
                raise InputError(
                    Place(str(part.file)), f"the part {part.name!r}: {error}"
                ) from None
    if material:
        checker.warnings += [f"{part.file}: the part {part.name!r}: {text}" for text in reports]
    mesh = mesh._replace(vertices=apply(pose, mesh.vertices))
    body = SiteSolid("body", MeshGeometry(f"meshes/{sdf_name(part.name)}.obj"), material=material)
    solids = [body := replace(body, colour=style.get("colour", GREY))]
    if is_closed and (box := as_box(mesh)):
        middle, size = (values.round(9).tolist() for values in box)
        solids = [replace(body, shape=BoxGeometry(tuple(size)), pose=at(*middle))]
    else:
        files[f"meshes/{sdf_name(part.name)}.obj"] = to_obj(mesh)
        if is_closed and (light := simplified(mesh, tolerance)):
            files[name := f"collisions/{sdf_name(part.name)}.obj"] = to_obj(light)
            solids = [
                replace(body, collides=False),
                SiteSolid("light", MeshGeometry(name), visible=False),
            ]
    item = Item(part.name, "part", solids=tuple(solids))
    if material and "thickness" in material:
        checker.check(item, style["place"])
    used = mesh.vertices[np.unique(mesh.faces)]
    return Host(item, np.array([used.min(axis=0), used.max(axis=0)]))


def _add_sources(recipe: Section, hosts: dict[str, Host], checker: Checker) -> list[SiteSource]:
    """Put sources into their parts, and return the others."""
    loose = []
    for number, entry in enumerate(recipe.list("sources"), start=1):
        given = Section(entry, "a source", ("in", *SOURCE_KEYS))
        if "in" not in given:
            given.require("pose")
            loose.append(read_source(given, f"source-{number}", None, checker))
            continue
        names = [name for name in hosts if _matches(name, given.text("in"))]
        if not names:
            raise unknown(given["in"].place, "part", given.text("in"), hosts)
        if len(names) > 1:
            raise given.error("in", f"matches both {names[0]!r} and {names[1]!r}")
        host = hosts[names[0]]
        sources = (*host.item.sources, read_source(given, f"source-{number}", host, checker))
        hosts[names[0]] = host._replace(item=replace(host.item, sources=sources))
    return loose
