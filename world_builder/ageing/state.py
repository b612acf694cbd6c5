"""A site while it ages: its items, their wear, and this generation's chances and changes."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from world_builder.ageing.appearance import Appearances, body_of
from world_builder.ageing.changes import Change
from world_builder.ageing.floor import Boxes, Floor
from world_builder.ageing.recipe import AgeingRule, Recipe, item_matches
from world_builder.ageing.wear import History, Wear
from world_builder.site.records import CylinderGeometry, Item, Site

_SCENERY = ("ground", "floor", "wall", "pallet", "tree", "rock")
_NEVER = ("ground", "floor", "source", "spill")


class AgeingState:
    """What the processes read and change.

    Attributes:
        items: By name. Their solids lag behind their wear until `update_solids` is called.
        robots: The places of models that are not the site's, which are kept clear.
    """

    def __init__(self, site: Site, history: History, recipe: Recipe, seed: int) -> None:
        self.history, self.recipe, self.seed = history, recipe, seed
        self.items = {item.name: item for item in site.items}
        self.files, self.date = dict(site.files), str(site.date)
        self.appearances, self.boxes = Appearances(self.files), Boxes(self.files)
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.robots: Sequence[Sequence[float]] = ()
        self._site, self._applied_wear = site, dict(history.wear)
        self._floor: tuple[int, Floor] | None = None

    def random(self, purpose: str, name: str, once: bool = False) -> np.random.Generator:
        """Return an item's own stream, which no other item or process changes."""
        words = (zlib.crc32(word.encode(errors="replace")) for word in (purpose, name))
        return np.random.default_rng([self.seed, 0 if once else self.history.generation, *words])

    def ages(self, item: Item, only: tuple[str, ...] = ()) -> bool:
        """Tell whether the recipe, and a rule's `only`, choose an item."""
        recipe, lists = self.recipe, [each for each in (self.recipe.only, only) if each]
        if item.kind in (_NEVER if lists else (*_NEVER, *_SCENERY)):
            return False
        if not all(item_matches(item, patterns) for patterns in lists):
            return False
        return recipe.share == 1 or self.random("share", item.name, True).random() < recipe.share

    def draw(self, rule: AgeingRule, purpose: str) -> Iterator[tuple[Item, np.random.Generator]]:
        """Yield the items that a rule befalls in this generation."""
        for item in list(self.items.values()):
            if self.ages(item, rule.only):
                random = self.random(purpose, item.name)
                if random.random() < rule.chance:
                    yield item, random

    def wear(self, item: Item) -> Wear | None:
        """Return an item's wear. The first call makes it unique, if it has a solid that can age."""
        known, recipe = self.history.wear, self.recipe
        if item.name not in known and (body := body_of(item)):
            random = self.random("unique", item.name, once=True)
            number = (len(known) + len(self.history.retired)) % recipe.patterns
            known[item.name] = Wear(
                Item(item.name, item.kind, solids=item.solids),
                seed=int(random.integers(2**31)),
                pattern=self.seed * 2**20 + number,
                turn=round(random.uniform(-3.14, 3.14), 4)
                * isinstance(body.shape, CylinderGeometry),
                roughness=recipe.roughness,
                mottle=recipe.mottle,
            )
            if body.colour is None or body.texture:
                self.warn(f"the mesh of {item.kind!r} loses its own look, and is painted plain")
        return known.get(item.name)

    def as_built(self, item: Item) -> Item:
        """Return an item where it stands, with the solids that it had when new."""
        wear = self.history.wear.get(item.name)
        return replace(item, solids=wear.new.solids) if wear else item

    def floor(self) -> Floor:
        """Return the floor. What a container leaves stays taken for the rest of the generation."""
        if self._floor is None or self._floor[0] != self.history.generation:
            site = replace(self.site(), items=tuple(map(self.as_built, self.items.values())))
            self._floor = self.history.generation, Floor(site, self.boxes, self.robots)
        return self._floor[1]

    def record(self, change: str, item: Item, position: Sequence[float], **more: Any) -> None:
        head = {"change": change, "item": item.name, "id": item.id}
        self.changes.append(head | {"position": [float(x) for x in position[:3]]} | more)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def update_solids(self) -> None:
        """Give new solids to the items whose wear has changed."""
        for name, wear in self.history.wear.items():
            if self._applied_wear.get(name) != wear:
                self.items[name] = replace(self.items[name], solids=self.appearances.solids(wear))
                self._applied_wear[name] = wear

    def site(self) -> Site:
        items = tuple(self.items.values())
        return replace(self._site, items=items, files=dict(self.files), date=self.date)
