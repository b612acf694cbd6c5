"""The twin as a world, and a cloud coloured by its activity."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from gazebo_radiation.description.sdf.xml_editing import copied, drop, put, to_xml
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags.yaml_config import matching
from radiation_analysis.twin.candidates import Candidate
from radiation_analysis.twin.findings import Finding
from radiation_analysis.twin.site import SiteModel
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, invert, to_quaternion
from world_builder.site.own_models import FILE_TAGS

_NEAREST = 5  # points of a cloud that stand for a source with no size
_DECADES = 2


def twin_sdf(site: SiteModel, sources: list[Finding], folder: Path, warnings: list[str]) -> bytes:
    """Return the world with these sources in place of its own, for a file in `folder`.

    Its includes are written out, and so are the materials that a YAML file gave it.
    """
    scene, config = site.scene, site.scene.config
    world = Element("world", Place(""), {"name": "twin"})
    if site.reader:
        world = copied(site.reader.world)
        for element in list(world.walk()):
            drop(element, *element.find_all("rad:source", "population"))
            if element.tag in FILE_TAGS and element.text:
                element.text = _path_from(folder, element, site)
    links = {}
    for names, element in _scopes(world, ()):
        if element.tag == "link":
            links[names[-1]] = element
        elif element.tag != "model" and (rules := matching(config.materials, names)):
            material = copied(rules[-1].element)
            if material.value("fill", "collision") == element.tag:
                material.tag = "rad:material"
                put(element, material)
    if config.air:
        put(world, world.make("rad:air", config.air.text, copied(config.air).children))
    date = scene.surroundings.date
    if date:
        put(world, world.make("rad:date", date.isoformat()))
    if config.detectors or config.dosimeters:
        warnings.append(
            f"the detectors of {config.path} are not in the twin. Give them by --config."
        )
    bodies = {solid.name.partition("::filling")[0]: solid.body for solid in scene.solids}
    members = [pair for f in sources for pair in zip(f.members, f.activity * f.shares, strict=True)]
    for number, (source, activity) in enumerate(members, 1):
        body = bodies.get(source.holder or "", "")
        body = body if body in links else ""
        frame = invert(scene.pose_of(body)) if body else np.eye(4)
        settings = {"nuclide": source.nuclide, "activity": f"{activity:.6g} Bq"}
        settings |= {"date": date.isoformat()} if date else {}
        tags = [world.make(key, text) for key, text in settings.items()]
        tags += _where(world, source, body, frame)
        name = f"{str(source.holder).rpartition('::')[2]}." * bool(body) + f"found_{number}"
        holder = links[body] if body else world
        holder.children.append(world.make("rad:source", "", tags, name=name))
    return to_xml(
        world.make("sdf", "", [world], version=site.reader.version if site.reader else "1.9")
    )


def _where(maker: Element, source: Candidate, body: str, frame: Floats) -> list[Element]:
    if source.fills:
        return [maker.make("volume", str(source.holder).removeprefix(f"{body}::"))]
    pose = frame @ source.pose
    numbers = [*pose[:3, 3], *to_quaternion(pose)]
    written = maker.make("pose", " ".join(f"{n:.9g}" for n in numbers), rotation_format="quat_xyzw")
    return [written, *([maker.make("disc", f"{source.radius:.6g}")] if source.radius else [])]


def _scopes(parent: Element, names: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Element]]:
    """Yield each model, link and shape, after its scoped name and those of all that hold it."""
    for child in parent.find_all("model", "link", "collision", "visual"):
        own = (*names, "::".join([*names[-1:], child.attributes.get("name", child.tag)]))
        yield own, child
        yield from _scopes(child, own)


def _path_from(folder: Path, uri: Element, site: SiteModel) -> str:
    """Name a world's file as seen from the twin. One that Gazebo finds by itself keeps its name."""
    assert site.reader is not None
    if uri.text.startswith(("http://", "https://", "package://")):
        return uri.text
    try:
        return os.path.relpath(site.reader.resolver.find(uri, "file").resolve(), folder.resolve())
    except InputError:  # The world warns of any that matters.
        return uri.text


def cloud_activities(cloud: Floats, sources: list[Finding]) -> Floats:
    """Share each source's activity, in Bq, among the points that it covers."""
    tree, activities = KDTree(cloud), np.zeros(len(cloud))
    for finding in sources:
        (source,) = finding.members
        reach = max(source.radius, tree.query(source.centre, [min(_NEAREST, len(cloud))])[0][0])
        rows = tree.query_ball_point(source.centre, reach + 1e-9)
        activities[rows] += finding.activity / len(rows)
    return activities


def cloud_ply(cloud: Floats, activities: Floats) -> bytes:
    """Return a PLY file whose points are grey, or from yellow to red, and have an `activity`."""
    from matplotlib import colormaps

    levels = 1 + np.log10(activities / (activities.max() or 1) + 1e-30) / _DECADES
    colours = np.where(
        activities[:, None] > 0, colormaps["YlOrRd"](levels.clip(0.2, 0.9))[:, :3], 0.7
    )
    fields = [
        *(("double", axis) for axis in "xyz"),
        *(("uchar", n) for n in ("red", "green", "blue")),
    ]
    fields.append(("float", "activity"))
    types = {"double": "<f8", "uchar": "u1", "float": "<f4"}
    rows = np.rec.fromarrays(
        [*cloud.T, *np.rint(255 * colours.T), activities],
        [(name, types[kind]) for kind, name in fields],
    )
    head = ["ply", "format binary_little_endian 1.0", "comment activity is in Bq for each point"]
    head += [f"element vertex {len(cloud)}", *(f"property {kind} {name}" for kind, name in fields)]
    return "\n".join([*head, "end_header", ""]).encode() + rows.tobytes()
