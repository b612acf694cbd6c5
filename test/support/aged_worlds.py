"""Small worlds to age, for tests."""

from plans import blank, build, recipe
from world_builder import write_world
from world_builder.ageing.generations import Ageing
from world_builder.ageing.recipe import read_recipe

DRUM = "d: {drawn: blue, model: drum, filling: water}"
CAESIUM = "sources: [{in: D0001, nuclide: Cs-137, activity: 1 GBq}]"


def one_item(folder, entry=DRUM, more=""):
    """A site with one item at the origin, and no floor that shields."""
    pixels = blank()
    pixels[19:21, 29:31] = (0, 0, 255)
    return build(folder, pixels, recipe(entry, more=more)).site


def start(folder, site, text, seed=0):
    (folder / "age.yaml").write_text(f"version: 1\n{text}\n", encoding="utf-8")
    return Ageing(site, read_recipe(folder / "age.yaml"), seed)


def age(folder, site, text, generations=1, seed=0):
    """Return the aged site, its world file, and the changes."""
    ageing = start(folder, site, text, seed)
    changes = [change for _ in range(generations) for change in ageing.advance()]
    aged = ageing.site()
    return aged, write_world(aged, folder / "aged").world, changes


def of_kind(changes, kind):
    return [change for change in changes if change["change"] == kind]
