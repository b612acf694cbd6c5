"""From a plan and its recipe to a site."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from radiation_core.errors import InputError, Place
from radiation_core.yaml_files import read_yaml
from world_builder.export.occupancy import to_png
from world_builder.plan.colours import MAX_COLOURS, label_pixels
from world_builder.plan.edges import Labels, Mask, hex_colour
from world_builder.plan.layout import MAX_ITEMS, Layout
from world_builder.plan.legacy_recipe import generator_settings, translate
from world_builder.plan.legend import LegendReader, Opening, Stack, Wall
from world_builder.plan.marks import PlanMark, find_marks, in_reading_order
from world_builder.plan.nav2_maps import read_nav2_map
from world_builder.plan.openings import opening_items
from world_builder.plan.pictures import PlanImage, read_picture
from world_builder.plan.pipes import read_pipe
from world_builder.plan.roofs import ROOF_KEYS, enclosed, roof_item, top_of
from world_builder.plan.sheet import Sheet
from world_builder.plan.wall_items import wall_items
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Rgb, Section, read_colour
from world_builder.recipe.sources import SOURCE_KEYS
from world_builder.recipe.world_settings import KEYS, Built, date_of, described, read_recipe
from world_builder.site.poses import at, compose
from world_builder.site.records import Item, MapLayout, PlaneGeometry, Site, SiteSolid, TagText

_PLACING = ("scale", "centre", "rotation")
_WORLD = ("floor", "separate")
_BUILDING = ("roof", "storeys", "pipes")
_KEYS = (*KEYS, *_PLACING, *_WORLD, *_BUILDING, "empty", "legend", "sources", "source_plan")
_DRAWN_SOURCE_KEYS = ("drawn", "level", "height", *(k for k in SOURCE_KEYS if k != "name"))
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_FLOOR_GREY = (0.45, 0.47, 0.5, 1.0)
_CONCRETE: TagText = {"name": "concrete"}
_MAP_BASE = "textures/map_base.png"


def build_site(plan: Path | str, recipe: Path | str, seed: int = 0) -> Built:
    """Read a drawing, or a Nav2 map's YAML file, by the rules of a recipe.

    The recipe may be the settings of the Manchester world generator.

    Raises:
        InputError: A file is wrong. The message names it, the line or pixel, and the cause.
    """
    plan, recipe = Path(plan), Path(recipe)
    if theirs := generator_settings(read_yaml(recipe), plan):
        given, picture, inputs, notes = translate(theirs, plan, recipe)
    else:
        given, picture, inputs, notes = read_recipe(recipe, _KEYS, plan), None, [], []
    files: dict[str, bytes] = {}
    with Checker(files, date_of(given)) as checker:
        builder = _Builder(given, recipe, files, checker)
        site = builder.build(plan, seed, picture)
    importer = builder.reader.importer
    warnings = list(dict.fromkeys([*notes, *importer.warnings, *checker.warnings]))
    return Built(site, [plan, recipe, *inputs, *builder.inputs, *importer.inputs], warnings)


class _Builder:
    def __init__(
        self, given: Section, path: Path, files: dict[str, bytes], checker: Checker
    ) -> None:
        self.reader = LegendReader(path.parent, files, checker)
        self.inputs: list[Path] = []
        self._given, self._path, self._files, self._checker = given, path, files, checker
        self._warnings = checker.warnings

    def build(self, plan: Path, seed: int, picture: PlanImage | None) -> Site:
        """Build from the file `plan`, or from its `picture` if that has been read."""
        given = self._given
        legend = Section(given["legend"], "the legend", None).entries
        entries = [each for name in legend for each in self.reader.read(name, legend[name])]
        colours = _palette(given, [(entry.drawn, entry.place) for entry in entries])
        by_label = {colours.index(entry.drawn): entry for entry in entries}
        sheet, labels, unknown = self._read_plan(plan, colours, picture)
        layout = Layout(sheet, self._files, self._checker)
        building, taken, drawn = self._storey(1, plan, labels, by_label, sheet, layout, seed, given)
        below, level = given, sheet
        for number, entry in enumerate(given.list("storeys"), 2):
            own = Section(entry, "a storey", ("plan", "roof"))
            if "roof" not in below:
                raise InputError(
                    own.place, "a storey stands on the 'roof' of the one below. Give that one."
                )
            level = replace(level, corner=compose(level.corner, at(z=top_of(building[-1]))))
            path, pixels = self._picture(own, "plan", sheet, colours)
            items, _, names = self._storey(number, path, pixels, by_label, level, layout, seed, own)
            building, drawn, below = building + items, drawn | names, own
        for name in (name for name in legend if name not in drawn):
            self._warnings.append(f"{legend[name].place}: nothing is drawn as {name!r}")
        for entry in given.list("pipes"):
            layout.add(read_pipe(entry, self._checker), entry.place)
        for entry in given.list("sources"):
            layout.add_listed_source(Section(entry, "a source", ("in", *SOURCE_KEYS)))
        if "source_plan" in given:
            self._draw_sources(layout, sheet)
        grid, shades = sheet.as_map(taken, unknown)
        self._files[_MAP_BASE] = to_png(shades)
        site = Site(
            self._path.stem,
            MapLayout(grid, base=_MAP_BASE),
            (self._floor(sheet), *building, *layout.items(given)),
            tuple(layout.sources.values()),
            self._files,
        )
        return described(site, given)

    def _storey(
        self,
        number: int,
        plan: Path,
        labels: Labels,
        entries: Mapping[int, Wall | Opening | Stack],
        sheet: Sheet,
        layout: Layout,
        seed: int,
        given: Section,
    ) -> tuple[list[Item], Mask, set[str]]:
        """Add a storey's stacks to the layout.

        Returns:
            Its walls and openings, with any roof last, the pixels that block a robot, and the
            names of the entries that are drawn.
        """
        suffix, place = f"-{number}" * (number > 1), Place(str(plan))
        own = {
            label: replace(e, name=e.name + suffix)
            for label, e in entries.items()
            if not isinstance(e, Stack)
        }
        walls = {label: e for label, e in own.items() if isinstance(e, Wall)}
        openings = {label: e for label, e in own.items() if isinstance(e, Opening)}
        stacks = {label: e for label, e in entries.items() if isinstance(e, Stack)}
        marks = self._marks(plan, labels, stacks, sheet)
        for name in dict.fromkeys(stack.name for stack in stacks.values()):
            chosen = [mark for mark in marks if stacks[mark.label].name == name]
            layout.add_stacks(in_reading_order(chosen), stacks, seed + number - 1, sheet)
        items, taken = wall_items(labels, walls, sheet, self._files, place)
        items += opening_items(labels, openings, walls, sheet, place)
        present = np.flatnonzero(np.bincount(labels.ravel(), minlength=256)).tolist()
        if "roof" in given:
            roof = given.section("roof", ROOF_KEYS)
            heights = [walls[label].height for label in present if label in walls]
            if not heights:
                raise given.error("roof", f"needs walls to stand on, and {plan.name} has none")
            covered = enclosed(np.isin(labels, [*walls, *openings]))
            if "plan" in roof:
                covered = self._picture(roof, "plan", sheet, [_WHITE, _BLACK])[1] == 1
            items.append(
                roof_item(f"roof{suffix}", roof, covered, max(heights), sheet, self._checker)
            )
        return items, taken, {entries[label].name for label in present if label in entries}

    def _picture(
        self, given: Section, key: str, sheet: Sheet, colours: list[Rgb]
    ) -> tuple[Path, Labels]:
        """Read a further image, which lies over the plan."""
        picture = read_picture(self._path.parent / given.text(key).replace("\\", "/"))
        self.inputs.append(picture.path)
        if picture.pixels.shape[:2] != sheet.shape:
            raise given.error(key, "must have the plan's {1} × {0} pixels".format(*sheet.shape))
        return picture.path, label_pixels(picture, colours, self._warnings)

    def _read_plan(
        self, plan: Path, colours: list[Rgb], picture: PlanImage | None
    ) -> tuple[Sheet, Labels, Mask | None]:
        """Return where the plan lies, its pixels' colours, and which of them are unknown."""
        given = self._given
        if plan.suffix.lower() in (".yaml", ".yml"):
            for key in filter(given.__contains__, (*_PLACING, "empty")):
                raise given.error(key, "cannot go with a Nav2 map, which says that itself")
            if _BLACK not in colours:
                raise given.error("legend", "needs an entry drawn in black, for occupied cells")
            image, sheet, occupied, unknown = read_nav2_map(plan)
            self.inputs.append(image)
            return sheet, occupied * np.uint8(colours.index(_BLACK)), unknown
        scale, picture = given.length("scale"), picture or read_picture(plan)
        rows, columns = shape = picture.pixels.shape[:2]
        if max(shape) * scale > 1e5:
            raise given.error("scale", "makes the plan longer than the limit of 100 km")
        centre = given.numbers("centre", 2) if "centre" in given else (columns / 2, rows / 2)
        sheet = Sheet.centred(centre, given.angle("rotation"), scale, shape)
        return sheet, label_pixels(picture, colours, self._warnings), None

    def _marks(
        self, plan: Path, labels: Labels, stacks: Mapping[int, Stack], sheet: Sheet
    ) -> list[PlanMark]:
        marks, count, place = [], 0, Place(str(plan))
        for label, stack in stacks.items():
            found = find_marks(labels, label, stack.each_pixel, place)
            count += len(found) * stack.levels * (len(stack.load) + bool(stack.pallet))
            if count > MAX_ITEMS:
                cause = f"{count:,} items are more than the limit of {MAX_ITEMS:,}"
                raise InputError(stack.place, cause)
            fitting = 1.5 * stack.width / sheet.scale + 2
            if stack.width and (large := [m for m in found if max(m.width, m.height) > fitting]):
                self._warnings.append(
                    f"{plan}: {large[0]} is much larger than the one {stack.name!r} that it stands "
                    f"for ({len(large)} such). Marks that touch count as one, unless `each: pixel`."
                )
            marks += found
        return marks

    def _floor(self, sheet: Sheet) -> Item:
        given = self._given.section("floor", ("material", "colour"))
        material = self._checker.material(given) if "material" in given else _CONCRETE
        if "thickness" in material:
            raise given.error("material", "of the floor takes no thickness")
        rows, columns = sheet.shape
        plane = PlaneGeometry((columns * sheet.scale, rows * sheet.scale))
        solid = SiteSolid("ground", plane, at(), material, given.colour("colour", _FLOOR_GREY))
        return Item("floor", "ground", sheet.pose_at(columns / 2, rows / 2), (solid,), mapped=False)

    def _draw_sources(self, layout: Layout, sheet: Sheet) -> None:
        given = self._given.section("source_plan", ("image", "empty", "legend"))
        legend = {
            name: Section(entry, f"the source {name!r}", _DRAWN_SOURCE_KEYS)
            for name, entry in Section(given["legend"], "the legend", None).entries.items()
        }
        drawn = [(read_colour(entry["drawn"]), entry.place) for entry in legend.values()]
        colours = _palette(given, drawn)
        path, labels = self._picture(given, "image", sheet, colours)
        for (name, entry), (colour, _) in zip(legend.items(), drawn, strict=True):
            if "pose" in entry and "height" in entry:
                raise entry.error("pose", "is within a container, so it goes with 'level'")
            marks = find_marks(labels, colours.index(colour), False, Place(str(path)))
            layout.add_drawn_sources(name, entry, in_reading_order(marks))
            if not marks:
                self._warnings.append(f"{entry.place}: nothing is drawn as {name!r}")


def _palette(given: Section, drawn: list[tuple[Rgb, Place]]) -> list[Rgb]:
    """Return the empty colours and then the drawn ones, all different."""
    empty = [(read_colour(entry), entry.place) for entry in given.list("empty")]
    seen: dict[Rgb, str] = {} if empty else {_WHITE: "empty by default"}
    for colour, place in [*empty, *drawn]:
        if colour in seen:
            raise InputError(place, f"the colour {hex_colour(colour)} is also {seen[colour]}")
        if len(seen) == MAX_COLOURS:
            raise InputError(place, f"more colours than the limit of {MAX_COLOURS}")
        seen[colour] = f"on line {place.line}"
    return list(seen)
