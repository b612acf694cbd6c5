"""Reading SDF's <geometry>."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazebo_radiation.description.sdf.frames import IDENTITY
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element, is_true, parse_numbers
from gazebo_radiation.geometry import shapes
from radiation_core.errors import InputError, unknown
from radiation_core.transforms import Floats

# Each primitive's class, and its sizes with SDF's defaults.
_PRIMITIVES: dict[str, tuple[Callable[..., shapes.Shape], dict[str, tuple[float, ...]]]] = {
    "box": (shapes.Box, {"size": (1.0, 1.0, 1.0)}),
    "sphere": (shapes.Sphere, {"radius": (1.0,)}),
    "cylinder": (shapes.Cylinder, {"radius": (1.0,), "length": (1.0,)}),
    "capsule": (shapes.Capsule, {"radius": (0.5,), "length": (1.0,)}),
    "cone": (shapes.Cone, {"radius": (0.5,), "length": (1.0,)}),
    "ellipsoid": (shapes.Ellipsoid, {"radii": (1.0, 1.0, 1.0)}),
}
_UNSET = "__default__"  # What libsdformat writes for a name that was not given.


class Geometry(NamedTuple):
    """A shape that is made on request, and its pose in the geometry's frame.

    Attributes:
        sheet: Given a thickness, makes a slab of an open surface, or returns None for a closed one.
    """

    shape: Callable[[], shapes.Shape]
    pose: Floats
    sheet: Callable[[float], shapes.Shape | None] | None = None


def read_geometry(
    geometry: Element, resolver: UriResolver, notes: list[str], shields: bool, collides: bool
) -> Geometry:
    """Read a collision's or a visual's shape.

    A file is found now and read when the shape is made, which adds its repairs to `notes`. The
    code for meshes is imported only for a world that has one, because it loads scipy.
    A shape that `shields` must give all its sizes, where SDF would take a default.
    """
    found = [child for child in geometry.children if ":" not in child.tag]
    if found and all(child.tag == "polyline" for child in found):
        return _polylines(found, notes, shields)
    if len(found) != 1:
        raise InputError(geometry.place, f"<geometry> needs one shape, and has {len(found)}")
    element = found[0]
    if element.tag in _PRIMITIVES:
        shape = _primitive(element, shields)
        return Geometry(lambda: shape, IDENTITY)
    if element.tag == "plane":
        return Geometry(shapes.Plane, _plane_pose(element))
    if element.tag == "mesh":
        return _mesh(element, resolver, notes, collides)
    if element.tag == "heightmap":
        return _heightmap(element, resolver, notes, shields, collides)
    known = [*_PRIMITIVES, "plane", "mesh", "polyline", "heightmap"]
    raise InputError(
        element.place, f"the shape <{element.tag}> cannot be traced. These can: {', '.join(known)}."
    )


def _check_children(element: Element, known: list[str]) -> None:
    for child in element.children:
        if child.tag not in known and ":" not in child.tag:
            raise unknown(child.place, f"tag in <{element.tag}>", child.tag, known)


def _primitive(element: Element, shields: bool) -> shapes.Shape:
    make, defaults = _PRIMITIVES[element.tag]
    _check_children(element, list(defaults))
    sizes = []
    for tag, default in defaults.items():
        numbers = element.numbers(tag, *default)
        if shields and not element.value(tag):
            raise InputError(element.place, f"this <{element.tag}> needs its <{tag}>")
        if not 0 < min(numbers) <= max(numbers) < 1e9:
            cause = f"<{tag}> must be more than 0 and less than 1e9 m, not {element.value(tag)!r}"
            raise InputError(element.require(tag).place, cause)
        sizes.append(numbers if len(numbers) > 1 else numbers[0])
    return make(*sizes)


def _plane_pose(plane: Element) -> Floats:
    _check_children(plane, ["normal", "size"])
    normal = np.array(plane.numbers("normal", 0, 0, 1), dtype=np.float64)
    if np.linalg.norm(normal) < 1e-9:
        raise InputError(plane.place, "the plane's <normal> is zero")
    normal /= np.linalg.norm(normal)
    across = np.cross(np.eye(3)[np.argmin(np.abs(normal))], normal)
    across /= np.linalg.norm(across)
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([across, np.cross(normal, across), normal])
    return pose


def _mesh(element: Element, resolver: UriResolver, notes: list[str], collides: bool) -> Geometry:
    from gazebo_radiation.geometry.meshes.files import Submesh, load_mesh, load_sheet

    _check_children(element, ["uri", "scale", "submesh", "convex_decomposition"])
    uri = element.require("uri")
    path = resolver.find(uri, "mesh")
    x, y, z = element.numbers("scale", 1, 1, 1)
    if x * y * z == 0:
        raise InputError(element.require("scale").place, "a mesh's <scale> cannot be zero")
    submesh, doubts = None, []
    if tag := element.find("submesh"):
        _check_children(tag, ["name", "center"])
        if tag.value("name", _UNSET) != _UNSET:
            submesh = Submesh(tag.value("name"), is_true(tag.value("center")))
        if submesh and collides and not element.attributes.get("optimization"):
            doubts.append(
                f"{tag.place}: only the submesh {submesh.name!r} shields, though Gazebo's default "
                "physics collides with the whole file"
            )

    @functools.cache
    def load() -> shapes.Shape:
        mesh, repairs = load_mesh(path, uri.place, submesh)
        notes.extend([*doubts, *repairs])
        return shapes.MeshCopy(mesh, (x, y, z))

    def sheet(thickness: float) -> shapes.Shape | None:
        mesh, repairs = load_sheet(path, uri.place, submesh, (x, y, z), thickness)
        if mesh is None:
            return None
        notes.extend([*doubts, *repairs])
        return shapes.MeshCopy(mesh)

    return Geometry(load, IDENTITY, sheet)


def _polylines(elements: list[Element], notes: list[str], shields: bool) -> Geometry:
    from gazebo_radiation.geometry.meshes.outlines import extrude
    from gazebo_radiation.geometry.meshes.pieces import MeshError

    first, outlines = elements[0], []
    (height,) = first.numbers("height", 1)
    if not 0 < height < 1e9 or (shields and not first.value("height")):
        raise InputError(first.place, "this <polyline> needs a <height> of more than 0")
    for element in elements:
        _check_children(element, ["point", "height"])
        points = [parse_numbers(p.text, 2, "<point>", p.place) for p in element.find_all("point")]
        outlines.append(np.array(points).reshape(-1, 2))
        if shields and element.numbers("height", height) != (height,):
            notes.append(f"{element.place}: as in Gazebo, all take the first <polyline>'s height")

    @functools.cache
    def load() -> shapes.Shape:
        try:
            return shapes.MeshCopy(extrude(outlines, height))
        except MeshError as error:
            raise InputError(first.place, f"cannot use this <polyline>: {error}") from None

    return Geometry(load, IDENTITY)


def _heightmap(
    element: Element, resolver: UriResolver, notes: list[str], shields: bool, collides: bool
) -> Geometry:
    from gazebo_radiation.geometry.meshes.terrain import load_terrain

    known = ["uri", "size", "pos", "sampling", "texture", "blend", "use_terrain_paging"]
    _check_children(element, known)
    uri = element.require("uri")
    path = resolver.find(uri, "heightmap")
    (x, y, z), (sampling,) = element.numbers("size", 1, 1, 1), element.numbers("sampling", 1)
    if not 0 < min(x, y) <= max(x, y) < 1e9 or z < 0 or (shields and not element.value("size")):
        raise InputError(element.place, "this <heightmap> needs a <size> of three positive numbers")
    if sampling < 1 or sampling % 1:
        raise InputError(element.place, "<sampling> must be a whole number, 1 or more")
    pose, shift = np.eye(4), element.numbers("pos", 0, 0, 0)
    if not collides:
        pose[:3, 3] = shift
        notes.append(
            f"{element.place}: Gazebo draws a heightmap at its <pos> in the world, whatever its "
            "pose. If it has a pose, it shields there and not where it is drawn."
        )
    elif shields and any(shift):
        notes.append(
            f"{element.require('pos').place}: <pos> is ignored, as it is by Gazebo's physics, "
            "so the ground is not where it is drawn. Give the collision a <pose>."
        )

    def load() -> shapes.Shape:
        return shapes.MeshCopy(load_terrain(path, uri.place, (x, y, z), int(sampling), collides))

    return Geometry(functools.cache(load), pose)
