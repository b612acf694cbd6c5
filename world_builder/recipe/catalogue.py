"""The built-in models. Each stands on z = 0, and adds what it needs to a site's `files`."""

import numpy as np

from world_builder.recipe.labels import ASPECT, label_png
from world_builder.site.meshes import Triangles, boxes, to_obj
from world_builder.site.poses import at
from world_builder.site.records import (
    BoxGeometry,
    Colour,
    CylinderGeometry,
    MeshGeometry,
    SiteSolid,
    TagText,
)
from world_builder.site.sdf import sdf_name

DRUM = CylinderGeometry(radius=0.29, length=0.88)
DRUM_SKIN: TagText = {"name": "steel", "thickness": "1.2 mm"}
DRUM_YELLOW: Colour = (0.9, 0.72, 0.1, 1.0)
PALLET_HEIGHT = 0.144
PALLET_WOOD: TagText = {"name": "wood", "density": "0.18 g/cm3"}  # 25 kg in 1.2 × 0.8 × 0.144 m
PALLET_BROWN: Colour = (0.62, 0.47, 0.3, 1.0)
_LABEL_WIDTH, _LABEL_FACETS, _LABEL_GAP = 0.28, 8, 0.002


def standing(
    shape: BoxGeometry | CylinderGeometry, material: TagText | None, colour: Colour
) -> SiteSolid:
    """Return a box, a cylinder or a `DRUM`, named `body`."""
    height = shape.size[2] if isinstance(shape, BoxGeometry) else shape.length
    return SiteSolid("body", shape, at(z=height / 2), material, colour)


def drum_label(text: str, files: dict[str, bytes]) -> SiteSolid:
    """Return a label that shows half-way up a drum, towards both +x and -x."""
    mesh, texture = "meshes/drum_label.obj", f"textures/label_{sdf_name(text)}.png"
    if mesh not in files:
        files[mesh] = to_obj(_label_patches(), smooth=True)
    files[texture] = label_png(text)
    pose = at(z=DRUM.length / 2)
    return SiteSolid(
        "label", MeshGeometry(mesh), pose, None, (1.0, 1.0, 1.0, 1.0), texture, collides=False
    )


def pallet(
    length: float, width: float, material: TagText, colour: Colour, files: dict[str, bytes]
) -> tuple[SiteSolid, SiteSolid]:
    """Return a box that collides and shields as if the wood were spread evenly, and its look."""
    mesh, size = "meshes/pallet.obj", (length, width, PALLET_HEIGHT)
    if mesh not in files:
        files[mesh] = to_obj(_boards())
    body = SiteSolid("body", BoxGeometry(size), at(z=PALLET_HEIGHT / 2), material, visible=False)
    return body, SiteSolid("boards", MeshGeometry(mesh, size), colour=colour, collides=False)


def _label_patches() -> Triangles:
    radius, steps = DRUM.radius + _LABEL_GAP, _LABEL_FACETS + 1
    side, u, v = np.reshape(np.indices((2, steps, 2)), (3, -1)) / [[1], [_LABEL_FACETS], [1]]
    angles = side * np.pi + (u - 0.5) * _LABEL_WIDTH / radius
    heights = (v - 0.5) * _LABEL_WIDTH / ASPECT
    vertices = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), heights])
    firsts = np.flatnonzero((v == 0) & (u < 1))
    faces = (firsts[:, None, None] + np.array([[0, 2, 3], [0, 3, 1]])).reshape(-1, 3)
    return Triangles(vertices, faces, np.column_stack([u, v]))


def _boards() -> Triangles:
    """Three bearers and seven boards, in a cube of side 1 that stands on the origin."""
    bearers = [(-0.5, y, 0.0) for y in (-0.5, -0.05, 0.4)]
    boards = [(x, -0.5, 0.82) for x in np.linspace(-0.5, 0.382, 7)]
    return boxes([*bearers, *boards], [(1.0, 0.1, 0.82)] * 3 + [(0.118, 1, 0.18)] * 7)
