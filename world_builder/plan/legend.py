"""A recipe's legend: what each colour stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gazebo_radiation.scene.floor_plan import solid_bounds
from radiation_core.errors import InputError, Place, unknown
from radiation_core.transforms import Floats
from radiation_core.yaml_files import Entry
from world_builder.recipe import catalogue, plates
from world_builder.recipe.checks import Checker
from world_builder.recipe.entries import Rgb, Section, read_colour
from world_builder.recipe.sources import SOURCE_KEYS, Host, read_source
from world_builder.site.own_models import MESH_SUFFIXES, Importer
from world_builder.site.poses import at
from world_builder.site.records import (
    GREY,
    BoxGeometry,
    Colour,
    CylinderGeometry,
    Item,
    MeshGeometry,
    SiteSolid,
    TagText,
)

_ANY = ("drawn", "model", "shades")
_PLACED = (*_ANY, "each", "pose", "noise", "source")
_STACKED = (*_PLACED, "stack", "step", "pallet", "id_prefix", "contents", "material")
_OPENING = (*_ANY, "height", "material", "colour")
_BUILT_IN = {
    "wall": (*_ANY, "height", "material", "colour"),
    "door": (*_OPENING, "thickness"),
    "window": (*_OPENING, "thickness", "sill"),
    "duct": (*_OPENING, "sill", "radius"),
    "drum": (*_STACKED, "colour", "filling", "plate"),
    "box": (*_STACKED, "colour", "size"),
    "cylinder": (*_STACKED, "colour", "radius", "height", "plate"),
    "pallet": (*_STACKED, "colour", "size"),
    "source": _PLACED,
}
_OWN_MESH = (*_STACKED, "colour", "scale")
_GLASS, _PAINT = (0.55, 0.8, 0.9, 0.6), (0.25, 0.4, 0.6, 1.0)
_PALLET_GAP = 0.02  # m between the things on a pallet


@dataclass(frozen=True)
class Wall:
    name: str
    drawn: Rgb
    place: Place
    height: float
    material: TagText
    colour: Colour


@dataclass(frozen=True)
class Opening:
    """A door, a window or a duct, which is drawn over a wall.

    Attributes:
        sill: The height at which it begins. From there it is `height` high.
        material: What fills it, if anything does, as a sheet of `thickness` or the whole depth.
        is_round: Whether it is a bore whose diameter is its height.
    """

    name: str
    drawn: Rgb
    place: Place
    kind: str
    sill: float
    height: float
    material: TagText | None
    thickness: float | None
    colour: Colour
    is_round: bool


@dataclass(frozen=True)
class Stack:
    """What a mark stands for.

    Attributes:
        load: The items of one level, posed in the level's frame. Any `pallet` lies under them.
        step: The height from one level to the next.
        bounds: The lowest and highest corner of one item, in its own frame.
        width: That of a level, seen from above.
        noise: The most by which a stack shifts, a level shifts, and a level turns.
    """

    name: str
    drawn: Rgb
    place: Place
    load: tuple[Item, ...]
    pallet: Item | None
    levels: int
    step: float
    bounds: Floats
    width: float
    noise: tuple[float, float, float]
    id_prefix: str | None
    each_pixel: bool
    has_plate: bool


class LegendReader:
    """Reads the entries, copies the user's models into `files`, and tries each model once."""

    def __init__(self, folder: Path, files: dict[str, bytes], checker: Checker) -> None:
        self.importer = Importer(files)
        self._folder, self._files, self._checker = folder, files, checker

    def read(self, name: str, entry: Entry) -> Sequence[Wall | Opening | Stack]:
        """Return an entry and its shades. A shade has the entry's settings, but for its own."""
        base = Section(entry, f"the entry {name!r}", None)
        variants = [entry] if "drawn" in base or not base.list("shades") else []
        for shade in base.list("shades"):
            own = Section(shade, "a shade", None)
            if "shades" in own:
                raise own.error("shades", "cannot stand in a shade")
            variants.append(
                Entry({**base.entries, **own.entries, "drawn": own["drawn"]}, own.place)
            )
        return [self._variant(name, variant) for variant in variants]

    def _variant(self, name: str, entry: Entry) -> Wall | Opening | Stack:
        model = Section(entry, f"the entry {name!r}", None).text("model")
        is_mesh = model.lower().endswith(MESH_SUFFIXES)
        if model not in _BUILT_IN and not self._path(model):
            place = Section(entry, name, None)["model"].place
            if "/" in model or "." in model:
                raise InputError(place, f"cannot find the model {str(self._folder / model)!r}")
            raise unknown(place, "model", model, _BUILT_IN)
        keys = _BUILT_IN.get(model, _OWN_MESH if is_mesh else _STACKED)
        given = Section(entry, f"the {Path(model).name} {name!r}", keys)
        drawn = read_colour(given["drawn"])
        if model in ("door", "window", "duct"):
            return self._opening(name, drawn, model, given)
        if model != "wall":
            return self._stack(name, drawn, self._item(name, model, given), given)
        material = self._checker.material(given)
        if "thickness" in material:
            raise given.error("material", "of a wall takes no thickness. Draw its layers.")
        colour = given.colour("colour", GREY)
        return Wall(name, drawn, given.place, given.length("height"), material, colour)

    def _opening(self, name: str, drawn: Rgb, kind: str, given: Section) -> Opening:
        material = (
            self._checker.material(given) if "material" in given or kind == "window" else None
        )
        if material and "thickness" in material:
            raise given.error("material", f"of a {kind} takes no thickness. Put that beside it.")
        if "thickness" in given and not material:
            raise given.error("thickness", "needs a 'material'")
        if (is_round := "radius" in given) and "height" in given:
            raise given.error("radius", "cannot go with 'height': a duct is round or rectangular")
        return Opening(
            name,
            drawn,
            given.place,
            kind,
            sill=0.0 if kind == "door" else given.length("sill", zero=True),
            height=2 * given.length("radius") if is_round else given.length("height"),
            material=material,
            thickness=given.length("thickness") if "thickness" in given else None,
            colour=given.colour("colour", _GLASS if kind == "window" else _PAINT),
            is_round=is_round,
        )

    def _path(self, model: str) -> Path | None:
        path = self._folder / model.replace("\\", "/")
        try:
            return path if path.exists() else None
        except (OSError, ValueError):
            return None

    def _item(self, name: str, model: str, given: Section) -> Item:
        item = Item(name, model if model in _BUILT_IN else name, given.pose())
        item = replace(item, contents=given.text("contents", ""))
        if model == "source":
            given.require("source")
            return item
        if model in _BUILT_IN:
            return replace(item, solids=self._built_in(model, given))
        path = self._path(model) or Path(model)
        if path.suffix.lower() not in MESH_SUFFIXES:
            material = self._checker.material(given) if "material" in given else None
            file = self.importer.model(path, given["model"].place)
            return replace(item, model=file, material=material)
        scale = given.sizes("scale", 1, 3) if "scale" in given else (1.0,)
        shape = MeshGeometry(self.importer.mesh(path), (scale * 3)[:3])
        colour = given.colour("colour", GREY) if "colour" in given else None
        return replace(
            item, solids=(SiteSolid("body", shape, at(), self._checker.material(given), colour),)
        )

    def _built_in(self, model: str, given: Section) -> tuple[SiteSolid, ...]:
        if model == "pallet":
            length, width = given.sizes("size", 2) if "size" in given else (1.2, 0.8)
            wood = self._checker.material(given) if "material" in given else catalogue.PALLET_WOOD
            colour = given.colour("colour", catalogue.PALLET_BROWN)
            return catalogue.pallet(length, width, wood, colour, self._files)
        if model == "drum":
            skin = self._checker.material(given) if "material" in given else catalogue.DRUM_SKIN
            if "filling" in skin:
                raise given.error("material", "is the drum's skin. Put 'filling' beside it.")
            skin = {"thickness": catalogue.DRUM_SKIN["thickness"], **skin}
            skin["filling"] = self._checker.material(given, "filling")
            colour = given.colour("colour", catalogue.DRUM_YELLOW)
            return (_body(catalogue.DRUM, skin, colour, given),)
        shape = (
            BoxGeometry(given.sizes("size", 3))
            if model == "box"
            else CylinderGeometry(given.length("radius"), given.length("height"))
        )
        return (_body(shape, self._checker.material(given), given.colour("colour", GREY), given),)

    def _stack(self, name: str, drawn: Rgb, item: Item, given: Section) -> Stack:
        own, posed = self._bounds(replace(item, pose=at()), given), self._bounds(item, given)
        size = posed[1] - posed[0]
        if "source" in given:
            settings = given.section("source", SOURCE_KEYS)
            source = read_source(settings, "source", Host(item, own), self._checker)
            item = replace(item, sources=(source,))
        levels, load, pallet = given.count("stack", 1), [item], None
        if not size.all() and ("pallet" in given or (levels > 1 and "step" not in given)):
            raise InputError(given.place, "this model has no collision shape, so it has no size")
        if "pallet" in given:
            pallet, load, size = self._on_pallet(item, posed, given)
        noise = given.section("noise", ("position", "stacking", "angle"))
        shifts = (noise.length(key, 0.0, zero=True) for key in ("position", "stacking"))
        if (each := given.text("each", "region")) not in ("region", "pixel"):
            raise unknown(given["each"].place, "choice", each, ("region", "pixel"))
        is_drum = given.text("model") == "drum"
        prefix = given.text("id_prefix", "D") if is_drum or "id_prefix" in given else None
        for key in filter(given.__contains__, () if prefix else ("contents", "plate")):
            raise given.error(key, "is for a container. Give this entry an 'id_prefix'.")
        if prefix and (len(prefix) > 20 or not prefix.isprintable()):
            raise given.error("id_prefix", "can have up to 20 printable characters")
        return Stack(
            name,
            drawn,
            given.place,
            tuple(load),
            pallet,
            levels,
            step=given.length("step", float(size[2])),
            bounds=own,
            width=float(size[:2].max()),
            noise=(next(shifts), next(shifts), abs(noise.angle("angle"))),
            id_prefix=prefix,
            each_pixel=each == "pixel",
            has_plate="plate" in given,
        )

    def _on_pallet(
        self, item: Item, bounds: Floats, given: Section
    ) -> tuple[Item, list[Item], Floats]:
        """Return a pallet that fits, the items on it in reading order, and the size of it all."""
        across, deep = given.counts("pallet", 2)
        if across * deep > 100:
            raise given.error("pallet", "can hold up to 100 things")
        pitch = (bounds[1] - bounds[0])[:2] + _PALLET_GAP
        length, width = (pitch * [across, deep]).round(9).tolist()
        wood, brown = catalogue.PALLET_WOOD, catalogue.PALLET_BROWN
        solids = catalogue.pallet(length, width, wood, brown, self._files)
        foot = np.append(bounds.mean(axis=0)[:2], bounds[0, 2] - catalogue.PALLET_HEIGHT)
        load = []
        for row, column in np.ndindex(deep, across):
            offset = pitch * [column - (across - 1) / 2, (deep - 1) / 2 - row]
            position = (item.pose[:3] - foot + [*offset, 0]).round(9).tolist()
            load.append(replace(item, pose=(*position, *item.pose[3:])))
        size = np.array([length, width, bounds[1, 2] - foot[2]])
        return Item("pallet", "pallet", solids=solids), load, size

    def _bounds(self, item: Item, given: Section) -> Floats:
        scene = self._checker.check(item, given.place)
        if item.model and not item.material and not all(s.material for s in scene.solids):
            doubt = "has shapes with no material, which shield nothing. Give it a 'material'."
            self._checker.warnings.append(f"{given.place}: {given.what} {doubt}")
        bounds = solid_bounds(scene)
        return np.zeros((2, 3)) if bounds is None else bounds.round(9)


def _body(
    shape: BoxGeometry | CylinderGeometry, material: TagText, colour: Colour, given: Section
) -> SiteSolid:
    """A cylinder with a plate on its end lies down. Anything else stands."""
    if "plate" in given and isinstance(shape, CylinderGeometry):
        if (mount := given.text("plate")) not in plates.MOUNTS:
            raise unknown(given["plate"].place, "place", mount, plates.MOUNTS)
        if min(shape.radius, shape.length / 2) < plates.LEAST_RADIUS:
            raise given.error("plate", "needs a cylinder that is 0.3 m wide and long, or more")
        if mount == "end":
            return plates.lying(shape, material, colour)
    return catalogue.standing(shape, material, colour)
