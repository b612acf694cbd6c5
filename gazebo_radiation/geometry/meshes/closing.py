"""From a surface to closed shells: wind faces alike, and fill small holes.

A patch is a stretch of faces that meet two to an edge. A shell is a patch that is closed by itself,
or open patches that meet at edges, as those of touching parts do.
"""

from typing import NamedTuple

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import Flags, Floats, Ints, MeshError
from gazebo_radiation.geometry.meshes.stitching import WeldedSurface
from gazebo_radiation.geometry.meshes.topology import Edges, components
from gazebo_radiation.geometry.meshes.vectors import (
    sums,
    triangle_areas,
)
from gazebo_radiation.geometry.shapes import signed_volumes

ADVICE = 'If it is a sheet or a vessel, give its material a thickness, such as thickness="2 mm"'

# A hole is small if its width, 4 area / perimeter, is under this share of its shell's bulk,
# 6 volume / area. Those are the diameters of a circle and of a ball. A pipe's end has 2 / 3.
_HOLE_WIDTH = 0.2
_HOLES_AREA = 0.05  # Of the shell's area, for all its holes together.
SCRAP_AREA = 0.01  # Of the mesh's area, for all that is left out.


class Shells(NamedTuple):
    """Closed shells, each facing all one way.

    Attributes:
        shell: Each face's shell.
        unsure: For each shell, whether the file left in doubt which way it faces.
    """

    vertices: Floats
    faces: Ints
    shell: Ints
    unsure: Flags


def close(
    surface: WeldedSurface, areas: Floats, patches: tuple[Ints, Ints], notes: list[str]
) -> Shells:
    """Return a surface's shells, given its faces' areas and `Edges.patches`."""
    edges, net, (patch, way) = surface.edges, surface.net, patches
    shell, alone = _group(edges, patch, way)
    # Each patch faces as most of its area does.
    vote = np.bincount(patch, areas * np.sign(net) * way)[patch]
    two_sided = np.bincount(patch, areas * ((net == 0) - 0.5))[patch] > 0
    weights = np.where(vote < 0, -way, way)
    # Where parts touch, a face that they share is no boundary. Take the first reading that closes.
    settled = alone.copy()
    for reading in (net, np.sign(net), weights * ~two_sided):
        if settled.all():
            break
        leaks = edges.excess(reading * ~alone[shell]).reshape(-1, 3).any(axis=1)
        fits = (np.bincount(shell, leaks) == 0) & ~settled
        weights = np.where(~settled[shell], reading, weights)
        settled |= fits
    turned, doubled = weights * net < 0, (np.abs(net) != 1) & (weights != net)
    if turned.any():
        notes.append(f"{turned.sum()} faces were wound against their neighbours, and were turned")
    if doubled.any():
        notes.append(f"{doubled.sum()} faces were doubled, and count once")
    unsure = np.bincount(shell, turned | (two_sided & alone[shell])) > 0
    faces = np.where(weights[:, None] < 0, surface.faces[:, ::-1], surface.faces)
    copies = np.repeat(np.arange(len(faces)), np.abs(weights))
    if not len(copies):
        raise MeshError(f"it is flat or two-sided, so it has no inside. {ADVICE}")
    shells = Shells(surface.vertices, faces[copies], shell[copies], unsure)
    return _fill_holes(shells, notes) if edges.excess(weights).any() or surface.is_open else shells


def _group(edges: Edges, patch: Ints, way: Ints) -> tuple[Ints, Flags]:
    """Return each face's shell, and for each shell whether it is a single patch."""
    count = patch.max() + 1
    sides = np.flatnonzero(edges.sharing > 2)
    owners, edge = patch[sides // 3], edges.edge[sides]
    # A patch that comes back to an edge, and closes there by itself, needs no other patch there.
    pair = np.unique(edge * count + owners, return_inverse=True)[1]
    walks = np.where(edges.tails[sides] < edges.heads[sides], 1, -1) * way[sides // 3]
    needy = np.bincount(pair, walks)[pair] != 0
    links = np.unique(edge[needy], return_inverse=True)[1]
    labels = components(count + len(links), owners[needy], count + links)[:count]
    labels = np.unique(labels, return_inverse=True)[1]
    return labels[patch], np.bincount(labels) == 1


def _fill_holes(shells: Shells, notes: list[str]) -> Shells:
    """Cap each hole with a fan, leave out scraps, and refuse an opening that is not small."""
    vertices, faces, shell, unsure = shells
    count = len(unsure)
    # Shells get vertices of their own, so that each rim belongs to one.
    keys, own = np.unique(shell[:, None] * len(vertices) + faces, return_inverse=True)
    vertices, faces = vertices[keys % len(vertices)], own.reshape(-1, 3)
    edges = Edges(faces)
    excess = edges.excess(np.ones(len(faces), np.int64))[edges.one_side]
    sides = np.repeat(edges.one_side, np.abs(excess))
    forwards = np.repeat(excess > 0, np.abs(excess))
    if not len(sides):
        return shells
    tails = np.where(forwards, edges.tails[sides], edges.heads[sides])
    heads = np.where(forwards, edges.heads[sides], edges.tails[sides])
    rims = components(len(vertices), tails, heads)[tails]
    _, first, hole = np.unique(rims, return_index=True, return_inverse=True)
    caps = np.column_stack([heads, tails, len(vertices) + hole])
    centres = sums(hole, vertices[tails]) / np.bincount(hole)[:, None]
    vertices, owner = np.vstack([vertices, centres]), shell[sides // 3]
    hole_areas = np.bincount(hole, triangle_areas(vertices[caps]))
    rim_lengths = np.bincount(hole, np.linalg.norm(vertices[tails] - vertices[heads], axis=1))
    widths = 4 * hole_areas / rim_lengths
    areas = np.bincount(shell, triangle_areas(vertices[faces]), count)
    faces, shell = np.vstack([faces, caps]), np.concatenate([shell, owner])
    volumes = np.bincount(shell, signed_volumes((vertices - centres[0])[faces]), count)
    bulks = 6 * np.abs(volumes) / np.maximum(areas, 1e-300)
    owner = owner[first]
    gaping = np.bincount(owner, widths > _HOLE_WIDTH * bulks[owner], count) > 0
    gaping |= np.bincount(owner, hole_areas, count) > _HOLES_AREA * areas
    if areas[gaping].sum() > SCRAP_AREA * areas.sum() or gaping[shell].all():
        worst = np.argmax(widths * gaping[owner])
        where = ", ".join(f"{value:.4g}" for value in centres[worst].round(9) + 0)
        raise MeshError(
            f"it is not closed: it has an opening {widths[worst]:.2g} m wide round ({where}), "
            f"which is too large to fill. {ADVICE}"
        )
    if gaping.any():
        notes.append(
            f"{gaping.sum()} open scraps, with {100 * areas[gaping].sum() / areas.sum():.2g}% of "
            "its area, are left out and shield nothing"
        )
    if (filled := ~gaping[owner]).any():
        notes.append(
            f"{filled.sum()} holes up to {widths[filled].max():.2g} m wide have been filled, "
            f"so it is taken as solid. {ADVICE}"
        )
    return Shells(vertices, faces[~gaping[shell]], shell[~gaping[shell]], unsure)
