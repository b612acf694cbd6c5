"""A site as SDF."""

import functools
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from xml.sax.saxutils import escape, quoteattr

from radiation_core.errors import InputError
from world_builder.site.own_models import NAMESPACES, nested_model
from world_builder.site.poses import compose
from world_builder.site.records import (
    ORIGIN,
    BoxGeometry,
    Colour,
    CylinderGeometry,
    Item,
    PlaneGeometry,
    Pose,
    Site,
    SiteGeometry,
    SiteSolid,
    SiteSource,
    SphereGeometry,
    TagText,
)

_SOLIDS_PER_MODEL = 500  # All go in one link: DART's time is cubic in the links of a model.
_HEAD = f'<?xml version="1.0"?>\n<sdf version="1.9" {NAMESPACES}>'
_HIDDEN = "<transparency>1</transparency><visibility_flags>0</visibility_flags>"
_SURROUNDINGS = """\
<physics name="default" type="dart">
  <max_step_size>0.01</max_step_size><real_time_factor>1</real_time_factor>
</physics>
<scene><ambient>0.7 0.7 0.7 1</ambient><background>0.8 0.85 0.9 1</background></scene>
<light name="scenery.sun" type="directional">
  <direction>0.35 0.5 -0.8</direction><diffuse>0.8 0.8 0.8 1</diffuse>
</light>"""


def sdf_name(name: str) -> str:
    """Return the name by which Gazebo knows something. One that it could refuse is respelt."""
    if re.fullmatch(r"[A-Za-z0-9][\w-]{0,79}", name, re.ASCII) and name != "world":
        return name
    plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:60] or "x"
    return f"{plain}-{zlib.crc32(name.encode(errors='replace')):08x}"


def group_items(items: Sequence[Item]) -> dict[str, list[Item]]:
    """Return the items of each Gazebo model, by the model's name."""
    _check_unique("items", items)
    models: dict[str, list[Item]] = {}
    number, room = 0, 0
    for item in items:
        if _is_separate(item):
            models[sdf_name(item.name)] = [item]
            continue
        if room <= 0:
            number, room = number + 1, _SOLIDS_PER_MODEL
        models.setdefault(f"scenery.{number}", []).append(item)
        room -= len(item.solids)
    return models


def world_sdf(site: Site) -> str:
    """Return the world file. Its paths are relative to its own folder."""
    lines = [_HEAD, f'<world name="{sdf_name(site.name)}">', _SURROUNDINGS]
    if site.date:
        lines.append(f"<rad:date>{escape(site.date)}</rad:date>")
    if origin := site.origin:
        lines.append(
            "<spherical_coordinates><surface_model>EARTH_WGS84</surface_model>"
            "<world_frame_orientation>ENU</world_frame_orientation>"
            f"<latitude_deg>{origin.latitude:.12g}</latitude_deg>"
            f"<longitude_deg>{origin.longitude:.12g}</longitude_deg>"
            f"<elevation>{origin.elevation:.12g}</elevation></spherical_coordinates>"
        )
    _check_unique("sources", site.sources)
    lines += [_source(source, "", ORIGIN) for source in site.sources]
    for name, items in group_items(site.items).items():
        lines += _group(name, items, site.files, "")
    return "\n".join([*lines, "</world>", "</sdf>", ""])


def group_sdf(name: str, items: list[Item], files: Mapping[str, bytes], folder: str) -> str:
    """Return one of `group_items` as a model to spawn. Its files are in an absolute `folder`."""
    return "\n".join([_HEAD, *_group(name, items, files, f"{folder}/"), "</sdf>", ""])


def _group(name: str, items: list[Item], files: Mapping[str, bytes], folder: str) -> list[str]:
    first = items[0]
    return _separate(first, files, folder) if _is_separate(first) else _merged(name, items, folder)


def _is_separate(item: Item) -> bool:
    return item.separate or item.model is not None


def _check_unique(what: str, things: Iterable[Item | SiteSolid | SiteSource]) -> None:
    for name, count in Counter(thing.name for thing in things).items():
        if count > 1:
            raise InputError(None, f"{count} {what} are named {name!r}. Give each its own name.")


def _merged(name: str, items: list[Item], folder: str) -> list[str]:
    lines = [f'<model name="{name}"><static>true</static><link name="body">']
    for item in items:
        prefix = f"{sdf_name(item.name)}."
        lines += _solids(item, prefix, item.pose, folder) + _sources(item, prefix, item.pose)
    return [*lines, "</link></model>"]


def _separate(item: Item, files: Mapping[str, bytes], folder: str) -> list[str]:
    lines = [f'<model name="{sdf_name(item.name)}"><static>true</static>{_pose(item.pose)}']
    if item.model is None:
        inside = _solids(item, "", ORIGIN, folder) + _sources(item, "", ORIGIN)
        return [*lines, '<link name="body">', *inside, "</link></model>"]
    return [
        *lines,
        *([_settings("rad:material", item.material)] if item.material else []),
        *_sources(item, "", ORIGIN),
        '<link name="body">',
        *_solids(item, "", ORIGIN, folder),
        f"</link>{nested_model(files[item.model], item.model, folder)}</model>",
    ]


def _solids(item: Item, prefix: str, frame: Pose, folder: str) -> list[str]:
    if len(item.solids) > 1:
        _check_unique(f"solids of {item.name!r}", item.solids)
    lines = []
    for solid in item.solids:
        name = prefix + sdf_name(solid.name)
        body = _pose(compose(frame, solid.pose)) + _geometry(solid.shape, folder)
        settings = solid.material or ({"name": "none"} if item.material else None)
        if solid.collides:
            material = _settings("rad:material", settings) if settings else ""
            lines.append(f'  <collision name="{name}">{body}{material}</collision>')
        elif solid.material:
            body += _settings("rad:material", solid.material | {"fill": "visual"})
        if solid.visible or (solid.material and not solid.collides):
            paint = _visual_material(solid.colour, solid.texture and folder + solid.texture)
            hidden = "" if solid.visible else _HIDDEN
            name += ".visual" if solid.collides else ""  # Names are unique across tags.
            lines.append(f'  <visual name="{name}">{body}{paint}{hidden}</visual>')
    return lines


def _sources(item: Item, prefix: str, frame: Pose) -> list[str]:
    if len(item.sources) > 1:
        _check_unique(f"sources of {item.name!r}", item.sources)
    shapes = {solid.name: prefix + sdf_name(solid.name) for solid in item.solids}
    filled = [solid.name for solid in item.solids if solid.material]
    if len(filled) == 1 and item.model is None:
        shapes[""] = shapes[filled[0]]
    return [_source(source, prefix, frame, shapes) for source in item.sources]


def _source(
    source: SiteSource, prefix: str, frame: Pose, shapes: dict[str, str] | None = None
) -> str:
    settings = {key: str(value) for key, value in source.settings.items()}
    taken = [key for key in ("volume", "surface") if key in settings]
    for key in taken:
        settings[key] = (shapes or {}).get(settings[key], prefix + settings[key])
    pose = "" if taken else _pose(compose(frame, source.pose))
    tags = "".join(f"<{key}>{escape(text)}</{key}>" for key, text in settings.items())
    name = prefix + sdf_name(source.name)
    return f'  <rad:source name="{name}.source">{pose}{tags}</rad:source>'


def _settings(tag: str, settings: TagText) -> str:
    plain = "".join(f" {k}={quoteattr(v)}" for k, v in settings.items() if isinstance(v, str))
    nested = "".join(_settings(k, v) for k, v in settings.items() if not isinstance(v, str))
    return f"<{tag}{plain}>{nested}</{tag}>" if nested else f"<{tag}{plain}/>"


def _numbers(numbers: Iterable[float]) -> str:
    return " ".join([f"{number + 0.0:.12g}" for number in numbers])


def _pose(pose: Pose) -> str:
    return f"<pose>{_numbers(pose)}</pose>"


@functools.lru_cache(maxsize=256)
def _geometry(shape: SiteGeometry, folder: str) -> str:
    if isinstance(shape, BoxGeometry):
        text = f"<box><size>{_numbers(shape.size)}</size></box>"
    elif isinstance(shape, CylinderGeometry):
        sizes = f"<radius>{shape.radius:.12g}</radius><length>{shape.length:.12g}</length>"
        text = f"<cylinder>{sizes}</cylinder>"
    elif isinstance(shape, SphereGeometry):
        text = f"<sphere><radius>{shape.radius:.12g}</radius></sphere>"
    elif isinstance(shape, PlaneGeometry):
        text = f"<plane><normal>0 0 1</normal><size>{_numbers(shape.size)}</size></plane>"
    else:
        uri = escape(folder + shape.file)
        text = f"<mesh><uri>{uri}</uri><scale>{_numbers(shape.scale)}</scale></mesh>"
    return f"<geometry>{text}</geometry>"


@functools.lru_cache(maxsize=256)
def _visual_material(colour: Colour | None, texture: str | None) -> str:
    if colour is None and texture is None:
        return ""
    rgba = " ".join(f"{share:.4g}" for share in colour or (1, 1, 1, 1))
    text = f"<ambient>{rgba}</ambient><diffuse>{rgba}</diffuse>"
    if texture:
        text += (
            f"<pbr><metal><albedo_map>{escape(texture)}</albedo_map>"
            "<metalness>0</metalness><roughness>1</roughness></metal></pbr>"
        )
    return f"<material>{text}</material>"
