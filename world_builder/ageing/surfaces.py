"""A shape as a mesh that is dense enough to dent, with a texture's place on it."""

import itertools
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazebo_radiation.geometry.meshes.vectors import (
    area_vectors,
    triangle_areas,
    unit,
    vertex_normals,
)
from radiation_core.errors import Place
from radiation_core.transforms import Floats
from world_builder.site.folders import write_files
from world_builder.site.meshes import Triangles, boxes
from world_builder.site.records import (
    BoxGeometry,
    CylinderGeometry,
    MeshGeometry,
    SiteGeometry,
    SphereGeometry,
)

_EDGE = 0.04  # m, unless the shape is large
_AROUND, _RINGS = 48, 6
_MOST_FACES = 30_000  # that splitting adds, since long slivers split into very many


class TexturedSurface(NamedTuple):
    """A mesh with UVs, in its solid's frame.

    Attributes:
        normals: Of the vertices.
        shares: Of the area, for each vertex.
        edge: The spacing of the vertices, in m.
        texels: For each pixel of a texture (rows, columns, 3), its place. Row 0 is at v = 0.
        weights: For each pixel, the share of the area that it paints.
        area: In m².
        volume: In m³, if the surface is closed.
    """

    mesh: Triangles
    normals: Floats
    shares: Floats
    edge: float
    texels: NDArray[np.float32]
    weights: Floats
    area: float
    volume: float


def surface_of(shape: SiteGeometry, files: Mapping[str, bytes]) -> TexturedSurface:
    if isinstance(shape, CylinderGeometry):
        edge = max(shape.length / _rows(shape), math.tau * shape.radius / _AROUND)
        return _measured(cylinder_mesh(shape), edge, *_cylinder_texels(shape))
    corners = triangles_of(shape, files)
    longest = np.ptp(corners, axis=(0, 1)).max()
    edge = max(_EDGE, math.sqrt(triangle_areas(corners).sum() / 2500), longest / 100)
    while (dense := split(corners, 1.5 * edge, _MOST_FACES + 2 * len(corners))) is None:
        edge *= 1.4
    mesh, texels = _projected(dense)
    return _measured(mesh, edge, texels, None)


def triangles_of(shape: SiteGeometry, files: Mapping[str, bytes]) -> Floats:
    """Return the corners (n, 3, 3) of a box, a sphere or a mesh."""
    if isinstance(shape, BoxGeometry):
        box = boxes(np.divide(shape.size, -2), shape.size)
        return box.vertices[box.faces]
    if isinstance(shape, SphereGeometry):
        import trimesh

        return np.array(trimesh.creation.icosphere(3, shape.radius).triangles)
    if not isinstance(shape, MeshGeometry):
        raise TypeError(f"{shape} has no triangles")
    from gazebo_radiation.geometry.meshes.files import file_errors, read_pieces

    folder = shape.file.rpartition("/")[0]
    beside = [n for n in files if n.startswith(folder)] if shape.file.endswith(".gltf") else []
    with tempfile.TemporaryDirectory() as scratch, file_errors(Path(shape.file), Place(shape.file)):
        write_files(Path(scratch), {name: files[name] for name in (shape.file, *beside)})
        pieces = read_pieces(Path(scratch) / shape.file, [])
    corners = np.concatenate([piece.vertices[piece.faces] for piece in pieces]) * shape.scale
    corners = corners[triangle_areas(corners) > 0]
    return corners if math.prod(shape.scale) > 0 else corners[:, ::-1]


def split(corners: Floats, edge: float, most: float = math.inf) -> Floats | None:
    """Halve the longest edges until none is over `edge`. Neighbours agree, so no crack opens.

    Returns:
        The new corners, or None if that takes more than `most` triangles.
    """
    done: list[Floats] = []
    while len(corners):
        if len(corners) + sum(map(len, done)) > most:
            return None
        lengths = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
        is_long = lengths.max(axis=1) > edge
        done.append(corners[~is_long])
        order = (lengths[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[is_long], order[..., None], axis=1).swapaxes(0, 1)
        middle = (a + b) / 2
        corners = np.concatenate([np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])
    return np.concatenate(done)


def _rows(shape: CylinderGeometry) -> int:
    return min(max(round(shape.length / _EDGE), 4), 100)


def cylinder_mesh(shape: CylinderGeometry, dense: bool = True) -> Triangles:
    """The side is unrolled over the upper 60% of the texture, and the two ends lie below it."""
    r, length = shape.radius, shape.length
    rows, rings = (_rows(shape), _RINGS) if dense else (_rows(shape) // 4, 1)
    u, v = np.meshgrid(np.linspace(0, 1, _AROUND + 1), np.linspace(0, 1, rows + 1))
    side = np.stack([r * np.cos(math.tau * u), r * np.sin(math.tau * u), (v - 0.5) * length], -1)
    patches = [(side, np.stack([u, (129 + 190 * v) / 320], -1))]
    for index, radii in enumerate((np.linspace(0, 1, rings + 1), np.linspace(1, 0, rings + 1))):
        disc = radii[:, None, None] * side[0, :, :2] / r
        end = np.dstack([disc * r, np.full(disc.shape[:2], (index - 0.5) * length)])
        patches.append((end, (disc * 62 + [64 + 128 * index, 64]) / [384, 320]))
    faces, start = [], 0
    for points, _ in patches:
        ids = start + np.arange(points[..., 0].size).reshape(points.shape[:2])
        a, b, c, d = ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:], ids[1:, :-1]
        faces.append(np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))
        start += ids.size
    vertices = np.vstack([points.reshape(-1, 3) for points, _ in patches])
    uvs, joined = np.vstack([uv.reshape(-1, 2) for _, uv in patches]), np.vstack(faces)
    return Triangles(vertices, joined[triangle_areas(vertices[joined]) > 0], uvs)


def _cylinder_texels(shape: CylinderGeometry) -> tuple[Floats, Floats]:
    r, length = shape.radius, shape.length
    y, x = np.indices((320, 384)) + 0.5
    turn, z = math.tau * x / 384, (np.clip((y - 129) / 190, 0, 1) - 0.5) * length
    on_side = np.dstack([r * np.cos(turn), r * np.sin(turn), z])
    across, up = (x % 128 - 64) / 62, (y - 64) / 62
    on_ends = np.dstack([r * across, r * up, np.where(x < 128, -length, length) / 2])
    weights = ((y > 129) & (y < 319)) * (math.tau * r * length / (384 * 190))
    weights += ((x < 256) & (np.hypot(across, up) < 1)) * (r / 62) ** 2
    texels = np.where((y > 128)[..., None], on_side, on_ends)
    return texels, weights


def _projected(corners: Floats) -> tuple[Triangles, Floats]:
    """Lay each triangle on the side of its box that it faces. The six sides tile the texture."""
    low, size = corners.min(axis=(0, 1)), np.maximum(np.ptp(corners, axis=(0, 1)), 1e-9)
    tile, normals = 128 if size.max() < 2 else 256, unit(area_vectors(corners))
    axes = np.abs(normals).argmax(axis=1)
    sides = normals[np.arange(len(axes)), axes] > 0
    others = np.array([[1, 2], [0, 2], [0, 1]])
    inside = np.take_along_axis((corners - low) / size, others[axes][:, None], axis=2)
    pixels = np.column_stack([axes, sides])[:, None] * tile + 1 + inside * (tile - 2)
    uvs = pixels / [3 * tile, 2 * tile]
    keys = np.dstack([corners, uvs, np.repeat(normals.round(1)[:, None], 3, axis=1)]).reshape(-1, 8)
    # Sorting a 64-bit hash of each row is many times as fast as sorting the rows.
    hashes = np.rint(keys * 1e9).astype(np.int64) @ np.random.default_rng(0).integers(2**63, size=8)
    _, first, faces = np.unique(hashes, return_index=True, return_inverse=True)
    texels = np.empty((2 * tile, 3 * tile, 3))
    steps = np.clip((np.arange(tile) - 0.5) / (tile - 2), 0, 1)
    for axis, side in itertools.product(range(3), range(2)):
        part = texels[side * tile : (side + 1) * tile, axis * tile : (axis + 1) * tile]
        part[..., axis] = side
        part[..., others[axis, 0]], part[..., others[axis, 1]] = steps, steps[:, None]
    return Triangles(keys[first, :3], faces.reshape(-1, 3), keys[first, 3:5]), low + texels * size


def _measured(
    mesh: Triangles, edge: float, texels: Floats, weights: Floats | None
) -> TexturedSurface:
    corners = mesh.vertices[mesh.faces]
    crosses, areas = area_vectors(corners), triangle_areas(corners)
    shares = np.bincount(mesh.faces.ravel(), areas.repeat(3), len(mesh.vertices))
    if weights is None:
        weights = _sampled(np.asarray(mesh.uvs)[mesh.faces], areas, texels.shape[:2])
    volume = abs(float(np.sum((corners[:, 0] - corners[0, 0]) * crosses))) / 3
    return TexturedSurface(
        mesh,
        vertex_normals(mesh.vertices, mesh.faces),
        shares / shares.sum(),
        float(edge),
        texels.astype(np.float32),
        weights / weights.sum(),
        float(areas.sum()),
        volume,
    )


def _sampled(uvs: Floats, areas: Floats, shape: tuple[int, ...]) -> Floats:
    """Count, for each pixel, the points on it of many that are spread evenly over the surface."""
    count, (rows, columns) = 200_000, shape
    faces = np.searchsorted(np.cumsum(areas) / areas.sum(), (np.arange(count) + 0.5) / count)
    mix = np.random.default_rng(0).dirichlet([1, 1, 1], count)
    x, y = (np.einsum("nk,nkj->jn", mix, uvs[faces]) * [[columns], [rows]]).astype(int)
    return np.bincount(y * columns + x, minlength=rows * columns).reshape(shape).astype(float)
