"""Taking a built world through generations."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from radiation_core.errors import InputError, Place, unknown
from radiation_core.files import read_text
from radiation_core.units import parse_date
from world_builder.ageing import damage, decay, moves, wear
from world_builder.ageing.appearance import FOLDER
from world_builder.ageing.changes import Change, changes_json, changes_name
from world_builder.ageing.recipe import Recipe, item_matches
from world_builder.ageing.state import AgeingState
from world_builder.export.writer import WORLD
from world_builder.site import file_format
from world_builder.site.poses import compose
from world_builder.site.records import ORIGIN, Item, MeshGeometry, Site
from world_builder.site.sdf import world_sdf

# Containers are put in their places first, so that a change's position holds in the aged world.
_PROCESSES = {
    "remove": moves.remove,
    "move": moves.move,
    "add": moves.add,
    "sources": moves.attach,
    "dents": damage.dent,
    "bulges": damage.bulge,
    "corrosion": damage.corrode,
    "discolouring": damage.discolour,
}
EVERYTHING = ("decay", *_PROCESSES)
FIRST_DATE = "2000-01-01"


def open_world(world: Path) -> tuple[Site, Path, list[str]]:
    """Read a folder that `gzrad world` made, or its world file. Return its folder and doubts."""
    if not world.exists():
        raise InputError(Place(str(world)), "there is no such file or folder")
    folder = world if world.is_dir() else world.parent
    if not (folder / file_format.NAME).is_file() or not (world.is_dir() or world.name == WORLD):
        raise InputError(
            Place(str(world)),
            "only a world that `gzrad world` made can age. Build one first: `gzrad world cad` "
            "takes this world's meshes, and `gzrad world build` places meshes and SDF models.",
        )
    site, path = file_format.read_site(folder), folder / WORLD
    if path.is_file() and read_text(path, 2**30) == world_sdf(site):
        return site, folder, []
    cause = f"differs from {file_format.NAME}, which is what ages. Any edits to it are left out."
    return site, folder, [f"{path} {cause}"]


class Ageing:
    """A site that ages. Its chosen items are made unique at once, and its sources get dates.

    Several generations in one go give the same site as one at a time, each from the last's files.
    """

    def __init__(self, site: Site, recipe: Recipe, seed: int = 0, folder: Path = Path()) -> None:
        place, history = Place(str(folder / wear.NAME)), wear.History()
        if wear.NAME in site.files:
            history = wear.read_history(site.files[wear.NAME], place)
        if lost := history.wear.keys() - {item.name for item in site.items}:
            raise InputError(place, f"the site has no item {min(lost)!r}. Age the world anew.")
        dated, notes = _dated(site, recipe)
        self.state = state = AgeingState(dated, history, recipe, seed)
        state.warnings += notes
        check_patterns(state, recipe)
        chosen = [item for item in state.items.values() if state.ages(item)]
        if closed := sorted({item.kind for item in chosen if not state.wear(item) and item.model}):
            state.warn(f"SDF models keep their shape, look and shielding: {', '.join(closed)}")
        if not chosen:
            state.warn("no item is chosen to age. Name scenery in 'only', such as [rock, tree].")

    @property
    def warnings(self) -> list[str]:
        return self.state.warnings

    def advance(self, processes: Collection[str] = EVERYTHING) -> list[Change]:
        """Pass one generation, and return what changed. Only with `decay` does the date go on."""
        state, before = self.state, self.state.date
        state.history.generation += 1
        if "decay" in processes:
            state.date = decay.next_date(before, state.recipe.interval)
        for name, process in _PROCESSES.items():
            for rule in state.recipe.rules.get(name, ()) if name in processes else ():
                process(state, rule)
        if state.date != before:
            self._record_decay(before)
        changes, state.changes, number = state.changes, [], state.history.generation
        state.files[changes_name(number)] = changes_json(number, (before, state.date), changes)
        return changes

    def site(self) -> Site:
        """Return the site as it is now, with its history and the lists of changes in its files."""
        state = self.state
        state.update_solids()
        solids = [solid for item in state.items.values() for solid in item.solids]
        used = {s.texture for s in solids} | {
            s.shape.file for s in solids if type(s.shape) is MeshGeometry
        }
        for name in [name for name in state.files if name.startswith(FOLDER) and name not in used]:
            del state.files[name]
        state.files[wear.NAME] = wear.history_json(state.history)
        return state.site()

    def _record_decay(self, before: str) -> None:
        state, lasting = self.state, []
        for item in state.items.values():
            for source in decay.sources_of(item, state.files):
                if "nuclide" not in source.settings:
                    lasting.append(item.name)
                elif source.settings["date"] != state.date:
                    left = decay.remaining(source, before, state.date)
                    position = compose(item.pose, source.pose)
                    state.record("decay", item, position, source=source.name, remaining=left)
        if lasting:
            names = list(dict.fromkeys(lasting))
            listed = ", ".join(names[:5]) + (" and others" if names[5:] else "")
            state.warn(f"sources with no nuclide have no half-life, and do not decay: in {listed}")


def summary(changes: list[Change]) -> dict[str, int]:
    """Count the changes of each kind."""
    return dict(Counter(change["change"] for change in changes))


def check_patterns(state: AgeingState, recipe: Recipe) -> None:
    """Refuse a pattern that fits no item, unless it fitted one that was removed."""
    items = [*state.items.values(), *(Item(name, "") for name in state.history.retired)]
    rules = [rule for rules in recipe.rules.values() for rule in rules]
    for only, place in [(recipe.only, recipe.place), *((r.only, r.place) for r in rules)]:
        for pattern in only:
            if not any(item_matches(item, (pattern,)) for item in items):
                known = {word: None for item in items for word in (item.name, item.kind) if word}
                raise unknown(place, "item", pattern, known)


def _dated(site: Site, recipe: Recipe) -> tuple[Site, list[str]]:
    """Date the world and its sources, and make an item of each source that is in none."""
    items, names, notes = list(site.items), {item.name for item in site.items}, []
    for source in site.sources:
        name = source.name
        while name in names:
            name += "_"
        names.add(name)
        items.append(Item(name, "source", source.pose, sources=(replace(source, pose=ORIGIN),)))
    found = (s.settings.get("date") for i in items for s in decay.sources_of(i, site.files))
    dates = {parse_date(str(text), None) for text in found if text}
    start = site.date or recipe.date or (decay.date_text(max(dates)) if dates else FIRST_DATE)
    if not site.date and dates - {parse_date(start, None)}:
        notes.append(f"the world had no date. It starts on {start}, and dated sources decay to it.")
    if site.date and recipe.date and wear.NAME not in site.files:
        notes.append(f"the recipe's 'date' is not used: the world has its own, {site.date}")
    whole = replace(site, items=tuple(items), sources=(), date=start)
    return decay.redated(whole, lambda date: date or start), notes
