"""Reading SDF's <geometry>."""

import functools
from collections.abc import Callable

import numpy as np

from gazebo_radiation.geometry import shapes
from gazebo_radiation.geometry.meshes.files import load_mesh
from gazebo_radiation.scene.elements import Element
from gazebo_radiation.scene.frames import IDENTITY
from gazebo_radiation.scene.uris import Finder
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
Loader = Callable[[], shapes.Shape]


def read_geometry(
    geometry: Element, finder: Finder, notes: list[str], shields: bool
) -> tuple[Loader, Floats]:
    """Return a function that makes the shape, and the shape's pose in the geometry's frame.

    A mesh's file is found now and read by that function, which adds its repairs to `notes`.
    A shape that `shields` must give all its sizes, where SDF would take a default.
    """
    found = [child for child in geometry.children if ":" not in child.tag]
    if len(found) != 1:
        raise InputError(geometry.place, f"<geometry> needs one shape, and has {len(found)}")
    element = found[0]
    if element.tag in _PRIMITIVES:
        shape = _primitive(element, shields)
        return lambda: shape, IDENTITY
    if element.tag == "plane":
        return shapes.Plane, _plane_pose(element)
    if element.tag == "mesh":
        return _mesh(element, finder, notes), IDENTITY
    known = [*_PRIMITIVES, "plane", "mesh"]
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


def _mesh(element: Element, finder: Finder, notes: list[str]) -> Loader:
    _check_children(element, ["uri", "scale", "submesh", "convex_decomposition"])
    if submesh := element.find("submesh"):
        raise InputError(submesh.place, "a <submesh> cannot be traced")
    uri = element.require("uri")
    path = finder.find(uri, "mesh")
    x, y, z = element.numbers("scale", 1, 1, 1)
    if x * y * z == 0:
        raise InputError(element.require("scale").place, "a mesh's <scale> cannot be zero")

    @functools.cache
    def load() -> shapes.Shape:
        mesh, repairs = load_mesh(path, uri.place)
        notes.extend(repairs)
        return shapes.MeshCopy(mesh, (x, y, z))

    return load
