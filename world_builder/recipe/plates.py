"""ID plates that a robot can read, on a cylinder's end or on two sides of it."""

import io
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from radiation_core.plates import FOOT, FRAME, MARGIN, SIDE
from radiation_core.transforms import Floats, apply, from_xyz_rpy
from world_builder.recipe.labels import printed
from world_builder.site.meshes import Triangles, from_obj, to_obj
from world_builder.site.poses import at
from world_builder.site.records import (
    Colour,
    CylinderGeometry,
    Item,
    MeshGeometry,
    Site,
    SiteSolid,
    TagText,
)
from world_builder.site.sdf import sdf_name

MOUNTS = ("side", "end")
LEAST_RADIUS = math.hypot(SIDE / 2 + MARGIN, SIDE / 2 + FOOT)
"""In m, of a cylinder whose end holds a plate."""

_PIXELS = 216  # along the frame
_GAP = 0.002  # m
_TEXTURES = "textures/plate_"


class Plate(NamedTuple):
    """A plate in the world. Its corners (4, 3) run clockwise from its texture's top left."""

    item: Item
    corners: Floats
    texture: str


def plate_image(text: str) -> NDArray[np.uint8]:
    """Return a plate in grey, at 1,350 pixels a metre."""
    options = cv2.QRCodeEncoder.Params()
    options.correction_level = cv2.QRCodeEncoder_CORRECT_LEVEL_M
    code = cv2.QRCodeEncoder.create(options).encode(text)
    x, y, width, height = cv2.boundingRect(255 - code)
    band, margin, foot = (round(_PIXELS * share) for share in (FRAME, MARGIN / SIDE, FOOT / SIDE))
    size = (_PIXELS - 4 * band,) * 2
    code = cv2.resize(code[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA)
    framed = np.pad(np.pad(code, band, constant_values=255), band)
    image = np.pad(framed, ((margin, foot), (margin, margin)), constant_values=255)
    line = printed(text)
    scale = min((foot - margin) / line.shape[0], _PIXELS / line.shape[1])
    line = cv2.resize(line, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    left = (image.shape[1] - line.shape[1]) // 2
    image[margin - foot :][: line.shape[0], left : left + line.shape[1]] = line
    return image


def lying(shape: CylinderGeometry, material: TagText | None, colour: Colour) -> SiteSolid:
    """Return a cylinder named `body` that lies on z = 0, along x."""
    return SiteSolid(
        "body", shape, (0.0, 0.0, shape.radius, 0.0, math.pi / 2, 0.0), material, colour
    )


def plate(text: str, body: SiteSolid, files: dict[str, bytes]) -> SiteSolid:
    """Return the plate of a cylinder: on its +x end if it lies, and else towards both +x and -x."""
    assert isinstance(body.shape, CylinderGeometry)
    is_lying = bool(body.pose[4])
    reach = (body.shape.length / 2 if is_lying else body.shape.radius) + _GAP
    mesh = f"meshes/plate_{'end' if is_lying else 'side'}_{round(reach * 1e4)}.obj"
    if mesh not in files:
        files[mesh] = to_obj(_sheets(reach, 1 if is_lying else 2), smooth=True)
    texture, png = f"{_TEXTURES}{sdf_name(text)}.png", io.BytesIO()
    Image.fromarray(plate_image(text)).convert("RGB").save(png, "png", compress_level=1)
    files[texture] = png.getvalue()
    # Ageing keeps a `label` on top of the side under it.
    name, pose = "plate" if is_lying else "label", at(z=body.pose[2])
    return SiteSolid(
        name, MeshGeometry(mesh), pose, None, (1.0, 1.0, 1.0, 1.0), texture, collides=False
    )


def is_plate(solid: SiteSolid) -> bool:
    return (solid.texture or "").startswith(_TEXTURES)


def plates_of(site: Site) -> list[Plate]:
    found = []
    for item in site.items:
        for solid in filter(is_plate, item.solids):
            assert isinstance(solid.shape, MeshGeometry) and solid.texture
            pose = from_xyz_rpy(*item.pose) @ from_xyz_rpy(*solid.pose)
            sheets = apply(pose, from_obj(site.files[solid.shape.file]).vertices).reshape(-1, 6, 3)
            found += [Plate(item, sheet[[1, 5, 4, 0]], solid.texture) for sheet in sheets]
    return found


def _sheets(reach: float, count: int) -> Triangles:
    """Each has three columns of two vertices, so that it can follow a bulge."""
    side, u, v = np.reshape(np.indices((count, 3, 2)), (3, -1)) / [[1], [2], [1]]
    across = (u - 0.5) * (SIDE + 2 * MARGIN)
    heights = v * (SIDE + MARGIN + FOOT) - SIDE / 2 - FOOT
    sign = 1 - 2 * side
    firsts = np.flatnonzero((v == 0) & (u < 1))
    faces = (firsts[:, None, None] + np.array([[0, 2, 3], [0, 3, 1]])).reshape(-1, 3)
    vertices = np.column_stack([sign * reach, sign * across, heights])
    return Triangles(vertices, faces, np.column_stack([u, v]))
