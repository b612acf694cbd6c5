"""The settings of their world generator, as a recipe of ours."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError, Place
from radiation_core.yaml_files import Entry
from world_builder.legacy.attenuation import AttenuationTable
from world_builder.legacy.notes import Notes, listed
from world_builder.legacy.paths import LegacyResolver
from world_builder.legacy.settings import number, read_tables
from world_builder.legacy.sources import SourceConverter
from world_builder.plan.edges import hex_colour
from world_builder.plan.layout import MAX_ITEMS
from world_builder.plan.pictures import PlanImage, read_picture
from world_builder.recipe.entries import Rgb, Section, read_colour

_SCALE = "metres_per_pixel"
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_UNTURNED = -math.pi / 2  # Their x runs down the image, so the plan is turned, and its items back.


class Translation(NamedTuple):
    """A recipe, the plan with only that recipe's colours, other files read, and what differs."""

    recipe: Section
    picture: PlanImage
    inputs: list[Path]
    warnings: list[str]


def generator_settings(file: Entry, plan: Path) -> Section | None:
    """Return the settings for a plan if the file is their generator's, and None if it is not."""
    if not isinstance(file.value, dict) or "version" in file.value:
        return None
    if _SCALE in file.value:
        return Section(file, "the settings", None)
    maps = {k: e for k, e in file.value.items() if isinstance(e.value, dict) and _SCALE in e.value}
    name = next(iter(maps)) if len(maps) == 1 else plan.name.partition(".")[0]
    if maps and name not in maps:
        raise InputError(file.place, f"this has settings for {listed(maps)}, and not for {name!r}")
    return Section(maps[name], f"the map {name!r}", None) if maps else None


def translate(given: Section, plan: Path, path: Path) -> Translation:
    """Translate the settings in the file `path`, for the colours that the plan has."""
    return _Translator(given, path).translate(read_picture(plan))


class _Translator:
    def __init__(self, given: Section, path: Path) -> None:
        self._given, self._notes, self._scale = given, Notes(), given.length(_SCALE)
        self._resolver = LegacyResolver(path.parent, self._notes)
        self._tables = read_tables([path.parent], {"sources": None, "attenuation": None}, False)
        self._attenuation = AttenuationTable(self._tables["attenuation"], self._notes)
        self._custom: dict[Rgb, Section] = {}
        models = given.entries.get("custom_models")
        entries = given.section("custom_models", None).entries if models and models.value else {}
        for key, entry in entries.items():
            model = Section(entry, f"the model {key!r}", None)
            colour = read_colour(model["value"])[::-1]
            if self._custom.setdefault(colour, model) is not model:
                raise model.error("value", f"is also that of {self._custom[colour].what}")

    def translate(self, picture: PlanImage) -> Translation:
        pixels = picture.pixels.copy()
        pixels[..., 3] = 255
        rgb = pixels[..., :3]
        rgb[rgb.sum(axis=2, dtype=np.uint16) > 750] = _WHITE
        rgb[rgb @ np.array([0.299, 0.587, 0.114], np.float32) < 1.5] = _BLACK
        packed = pixels.view(np.uint32)[..., 0]
        legend: dict[str, list[Entry]] = {}
        unmatched, is_drawn = [], []
        for value in (values := np.unique(packed)):
            colour = tuple(value.tobytes()[:3])
            name, shade = self._shade(colour) or ("", None)
            is_drawn.append(shade is not None)
            if shade:
                legend.setdefault(name, []).append(shade)
            elif colour != _WHITE and colour not in self._custom:
                unmatched.append(hex_colour(colour))
        sources = self._sources(rgb)
        rgb[np.isin(packed, values[~np.array(is_drawn)])] = _WHITE
        self._report(picture.path, unmatched, (rgb == 0).all(axis=2))
        centre = self._given.section("map_centre", None)
        recipe = {
            "scale": self._scale,
            "rotation": "90 deg",
            "centre": [number(centre, "y") + 0.5, number(centre, "x") + 0.5],
            "floor": {"material": "none"},
            "legend": {name: {"shades": shades} for name, shades in legend.items()},
            "sources": sources,
        }
        return Translation(
            Section(_entry(recipe, self._given.place), "the recipe", None),
            PlanImage(picture.path, pixels),
            [table.path for table in self._tables.values() if table.path],
            self._notes.lines(),
        )

    def _shade(self, colour: Rgb) -> tuple[str, Entry] | None:
        """Return the name and the settings of what a colour stands for, unless it is a source."""
        red, green, blue = colour
        settings: dict[str, Any]
        if colour == _BLACK:
            name, given = "wall", self._given.section("walls", None)
            settings = {"model": "wall", "height": given["height"], **_paint(given)}
        elif colour == _WHITE:
            return None
        elif colour in self._custom and (green > 1 or min(red, blue) > 1):
            given = self._custom[colour]
            if (name := given.text("name")) == "source":
                return None
            settings = self._mesh(given)
        elif min(red, blue) <= 1 < max(red, blue):
            name = "box" if red > blue else "cylinder"
            given = self._given.section(name, None)
            settings = self._primitive(name, given, max(red, blue), green)
        else:
            return None
        link = f"{name}__link::{name}__collision"  # their names, without the items' numbers
        if settings["model"] != name:
            link = f"link_{name}_::collision_{name}_"
        material = self._attenuation.material(f"{name}::{name}_::{link}") or "none"
        return name, _entry({"drawn": list(colour), "material": material, **settings}, given.place)

    def _primitive(self, name: str, given: Section, level: int, green: int) -> dict[str, Any]:
        sizing, heights = (self._given.section(key, None) for key in ("sizing", "heights"))
        if str(green) not in sizing:
            cause = f"a {name} is drawn with the green level {green}, which 'sizing' does not list"
            raise InputError(sizing.place, cause)
        factor, scale = number(sizing, str(green)), self._scale
        height = number(given, "z") * scale
        settings: dict[str, Any] = {"step": height * factor, **_paint(given)}
        if name == "box":
            sides = [factor if green else number(given, axis) for axis in "xyz"]
            settings["size"], height = [side * scale for side in sides], sides[2] * scale
        else:
            settings |= {"radius": number(given, "r") * scale, "height": height}
            settings["noise"] = {
                "position": self._noise(self._given, "barrel_pos_noise"),
                "stacking": self._noise(self._given, "barrel_stacking_noise"),
            }
        pose = [0, 0, (settings["step"] - height) / 2, 0, 0, _UNTURNED]
        levels = heights.count(str(level), 1)
        return {"model": name, "each": "pixel", "pose": pose, "stack": levels, **settings}

    def _mesh(self, given: Section) -> dict[str, Any]:
        written = Element("uri", given["dae_location"].place, text=given.text("dae_location"))
        noise, (levels, step) = self._noise(given, "pose_noise"), _stacking(given)
        yaw = number(given, "rotation", 0.0) + _UNTURNED
        return {
            "model": str(self._resolver.find(written, "mesh").absolute()),
            "each": "pixel",
            "pose": [0, 0, number(given, "z_offset"), 0, 0, yaw],
            "stack": levels,
            "step": step,
            "noise": {"stacking": noise, "angle": f"{noise!r} rad"},
        }

    def _noise(self, given: Section, key: str) -> float:
        if not (share := number(given, key, 0.0)):
            return 0.0
        return abs(share * (0.5 - number(self._given.section("cylinder", None), "r")))

    def _sources(self, rgb: np.ndarray) -> list[Entry]:
        """Name each source as they do: one counter runs through all custom models, row by row."""
        drawn = [
            (row, column, colour)
            for colour in self._custom
            if colour not in (_WHITE, _BLACK)
            for row, column in np.argwhere((rgb == colour).all(axis=2))[: MAX_ITEMS + 1].tolist()
        ]
        strengths = SourceConverter(self._tables["sources"], "cps", self._notes)
        centre, count, sources, weak = self._given.section("map_centre", None), 0, [], []
        for row, column, colour in sorted(drawn):
            given = self._custom[colour]
            levels, step = _stacking(given)
            if count + levels > MAX_ITEMS:
                raise InputError(given.place, f"more items than the limit of {MAX_ITEMS:,}")
            for level in range(levels if given.text("name") == "source" else 0):
                name = f"source_{count + level}_0"
                if (rate := strengths.rate(name)) is None:
                    weak.append(name)
                x, y = row - number(centre, "x"), column - number(centre, "y")
                pose = [x * self._scale, y * self._scale, number(given, "z_offset") + level * step]
                source = {"name": name, "pose": pose, "rate_at_1m": rate or "1 cps"}
                sources.append(_entry(source, given.place))
                if number(given, "pose_noise", 0.0):
                    self._notes.add(given["pose_noise"].place, "a source takes no pose_noise")
            count += levels
        if weak:
            self._notes.add(
                self._given["custom_models"].place,
                f"these sources have NO STRENGTH, and are given 1 cps at 1 m: {listed(weak)}. "
                "Put their values in a `sources` file beside this one.",
            )
        return sources

    def _report(self, plan: Path, unmatched: list[str], walls: np.ndarray) -> None:
        if unmatched:
            text = f"these colours stand for nothing, and are left empty: {listed(unmatched)}"
            self._notes.add(Place(str(plan)), text)
        a, b, c, d = walls[:-1, :-1], walls[:-1, 1:], walls[1:, :-1], walls[1:, 1:]
        if gaps := np.count_nonzero((a == d) & (b == c) & (a != b)):
            text = f"walls touch only at a corner in {gaps} places, which are closed with a pixel"
            self._notes.add(Place(str(plan)), text)
        if self._given.what not in ("the settings", f"the map {plan.name.partition('.')[0]!r}"):
            self._notes.add(self._given.place, f"these settings are not named after {plan.name}")
        for kind, table in self._tables.items():
            if table.path:
                self._notes.add(Place(str(table.path)), f"this file is used for the {kind}")
        self._attenuation.report()
        if self._attenuation.air:
            self._notes.add(None, "`free_space` is not applied. Give it as `air` with --config.")
        if "map_evolution" in self._given:
            text = "`map_evolution` is not used. See `gzrad world age`."
            self._notes.add(self._given["map_evolution"].place, text)


def _stacking(given: Section) -> tuple[int, float]:
    is_stacked = "stacking" in given and "height" in given
    return (given.count("stacking"), given.length("height")) if is_stacked else (1, 1.0)


def _paint(given: Section) -> dict[str, list[int]]:
    if "colour" not in given or not given["colour"].value:
        return {}
    return {"colour": [round(255 * min(max(s, 0), 1)) for s in given.numbers("colour", 3, 4)]}


def _entry(value: Any, place: Place) -> Entry:
    """Return plain values as if they had been read from a YAML file at `place`."""
    if isinstance(value, Entry):
        return value
    if isinstance(value, dict):
        return Entry({key: _entry(item, place) for key, item in value.items()}, place)
    if isinstance(value, list):
        return Entry([_entry(item, place) for item in value], place)
    return Entry(str(value), place)
