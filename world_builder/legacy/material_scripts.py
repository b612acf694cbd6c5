"""Ogre material scripts, as the colours and textures that today's Gazebo draws."""

import re
from pathlib import Path

from PIL import ImageColor

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError
from radiation_core.files import read_text
from world_builder.legacy.notes import Notes
from world_builder.legacy.paths import LegacyResolver

_GREY = "0.7 0.7 0.7 1"


def script_colours(script: Element, resolver: LegacyResolver, notes: Notes) -> list[Element]:
    """Return the children of a <material> that stand in for its <script>."""
    name, places = script.value("name"), []
    for uri in script.find_all("uri"):
        try:
            places.append(resolver.find(uri, "material script"))
        except InputError:
            continue  # Classic's own scripts are seldom installed, and are told by their names.
    files = [f for place in places for f in (sorted(place.glob("*.material")) or [place])]
    for file in filter(Path.is_file, files):
        if (body := _body(name, read_text(file))) is None:
            continue
        notes.add(script.place, "an Ogre material script is reduced to its colours and texture")
        colours = [script.make(key, _colour(key, body)) for key in ("ambient", "diffuse")]
        if texture := re.search(r"^\s*texture\s+(\S+)", body, re.M):
            folders = [file.parent, *places, file.parent / "../textures"]
            if image := next((f / texture[1] for f in folders if (f / texture[1]).is_file()), None):
                albedo = script.make("albedo_map", str(image.resolve()))
                metal = script.make("metal", "", [albedo, script.make("metalness", "0")])
                colours.append(script.make("pbr", "", [metal]))
            else:
                notes.add(script.place, f"the texture {texture[1]!r} is missing, and left out")
        return colours
    return named_colours(name, script, notes)


def named_colours(name: str, at: Element, notes: Notes) -> list[Element]:
    """Return the colour that the name of a built-in script, such as Gazebo/Red, speaks of."""
    word = re.sub(r"^flat|transparent$|glow$|bright$", "", name.rpartition("/")[2].lower())
    colour = _GREY
    if word in ImageColor.colormap:
        colour = " ".join(f"{level / 255:.3g}" for level in ImageColor.getrgb(word)) + " 1"
    shown = word if word in ImageColor.colormap else "grey"
    notes.add(at.place, f"the Ogre material {name!r} is now plain {shown}")
    return [at.make("ambient", colour), at.make("diffuse", colour)]


def _body(name: str, text: str) -> str | None:
    """Return a material's lines, which reach to the start of the next."""
    _, *parts = re.split(r"(?m)^[ \t]*material[ \t]+([^\s:{]+)", re.sub(r"//.*", "", text))
    return dict(zip(parts[::2], parts[1::2], strict=True)).get(name)


def _colour(key: str, body: str) -> str:
    found = re.search(rf"\b{key}((?:[ \t]+\d*\.?\d+){{3,4}})", body)
    shares = [*(found[1].split() if found else "111"), "1"][:4]
    return " ".join(f"{min(float(share), 1):g}" for share in shares)
