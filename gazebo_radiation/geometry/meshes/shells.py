"""From a surface to a `Mesh`: decide which shells hold matter, and check the result.

A shell that faces out holds matter, and one that faces in is a cavity.
"""

import numpy as np

from gazebo_radiation.geometry.meshes.closing import ADVICE, SCRAP_AREA, Shells, close
from gazebo_radiation.geometry.meshes.pieces import Flags, Floats, Ints, MeshError
from gazebo_radiation.geometry.meshes.stitching import WeldedSurface, stitch
from gazebo_radiation.geometry.meshes.vectors import (
    area_vectors,
    unit,
)
from gazebo_radiation.geometry.meshes.winding import Winding, face_points, spread
from gazebo_radiation.geometry.shapes import Mesh, signed_volumes

_SAMPLES = 16  # Points on each shell or patch.
_NUDGE = 1e-8  # Of the mesh's size: how far beside a face its samples stand.
_FOLDED_VOLUME = 0.01  # The share of the volume that may stay inside out.
_NEGLIGIBLE = 1e-6


def repair(vertices: Floats, faces: Ints) -> tuple[Mesh, list[str]]:
    """Return the solid that some triangles enclose, and a report of each repair or doubt.

    Raises:
        MeshError: They enclose no solid, or it is not clear which.
    """
    reports: list[str] = []
    return enclose(stitch(vertices, faces, reports), reports), reports


def enclose(surface: WeldedSurface, reports: list[str]) -> Mesh:
    """Return the solid inside a surface, and add each repair or doubt to `reports`."""
    patch, way, one_sided = surface.edges.patches()
    if one_sided.any():
        raise MeshError(f"its faces cannot all be wound one way, so it has no inside. {ADVICE}")
    vectors = area_vectors(surface.vertices[surface.faces])
    areas = np.linalg.norm(vectors, axis=1)
    nudge = _NUDGE * float(np.ptp(surface.vertices, axis=0).max())
    shells = close(surface, areas, (patch, way), reports)
    vertices, faces = shells.vertices, _face_outwards(shells, nudge, reports)
    winding = Winding(vertices, faces)

    # Whatever was done above, each patch of the file must now have matter on one side.
    picked = spread(patch, areas, _SAMPLES)
    points, step = face_points(surface.vertices, surface.faces[picked]), unit(vectors[picked])
    sides = winding.at(np.vstack([points + nudge * step, points - nudge * step])).reshape(2, -1)
    bare = np.bincount(patch[picked], ~sides.any(axis=0), patch.max() + 1)
    lost = (bare / np.maximum(np.bincount(patch[picked], minlength=len(bare)), 1))[patch] @ areas
    if lost > SCRAP_AREA * areas.sum():
        raise MeshError(f"a part of it is flat or two-sided, so it has no inside. {ADVICE}")
    if lost and not any("scraps" in report for report in reports):
        reports.append(f"sheets with {100 * lost / areas.sum():.2g}% of its area shield nothing")

    twice, folded = winding.miscounted()
    volume = float(signed_volumes((vertices - vertices[faces[0, 0]])[faces]).sum())
    if folded > _FOLDED_VOLUME * volume:
        raise MeshError("a part of it is inside out, and joined to a sound one. Turn its faces")
    if folded > _NEGLIGIBLE * volume or (sides < 0).any():
        reports.append("its surface folds through itself in places, which are taken as solid")
    try:
        mesh = Mesh(vertices, faces)
    except ValueError as error:
        raise MeshError(f"{error}. {ADVICE}") from None
    if twice + folded > _NEGLIGIBLE * volume:
        mesh.volume += 2 * folded - twice
    return mesh


def _face_outwards(shells: Shells, nudge: float, reports: list[str]) -> Ints:
    """Return the faces, with shells that hold matter facing out and cavities facing in."""
    vertices, faces, shell, unsure = shells
    vectors = area_vectors(vertices[faces])
    areas = np.linalg.norm(vectors, axis=1)
    corners = (vertices - vertices[faces[0, 0]])[faces]
    volumes = np.bincount(shell, signed_volumes(corners), len(unsure)).astype(np.float64)
    given = np.where(volumes < 0, -1, 1)
    wanted, nested = np.ones_like(given), np.zeros(len(given), np.bool_)
    if shell.min() < shell.max():
        picked = np.union1d(spread(shell, areas, _SAMPLES), _outermost(shell, corners, areas))
        inwards = -unit(vectors[picked]) * given[shell[picked], None]
        points = face_points(vertices, faces[picked]) + nudge * inwards
        point, face, sign = Winding(vertices, faces).above(points)
        pairs, pair = np.unique(point * len(given) + shell[face], return_inverse=True)
        point, around = np.divmod(pairs[np.bincount(pair, sign) != 0], len(given))
        larger = np.abs(volumes[around]) > np.abs(volumes[shell[picked[point]]]) * (1 + 1e-9)
        wanted, nested = _nest(shell[picked], point[larger], around[larger], volumes, unsure)
    if count := np.count_nonzero((wanted != given) & ~unsure & (np.abs(volumes) > nudge**3)):
        reports.append(f"{count} of its parts were inside out, and have been turned")
    if count := np.count_nonzero(nested & (wanted > 0)):
        reports.append(
            f"{count} of its parts face outwards inside another, and are taken as solid. "
            "If they are cavities, turn their faces inwards"
        )
    if count := np.count_nonzero(nested & (wanted < 0) & unsure):
        reports.append(f"{count} of its parts face both ways inside another: taken as cavities")
    return np.where((wanted != given)[shell, None], faces[:, ::-1], faces)


def _outermost(shell: Ints, corners: Floats, areas: Floats) -> Ints:
    """Return a face at each shell's furthest reach along each axis, both ways."""
    order = np.flatnonzero(areas > 0)
    order = order[np.argsort(shell[order], kind="stable")]
    is_new = np.diff(shell[order], prepend=-1) != 0
    starts, group = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    middles, found = corners.sum(axis=1)[order].T, []
    for reach in (*middles, *-middles):
        best = np.flatnonzero(reach == np.maximum.reduceat(reach, starts)[group])
        found.append(order[best[np.searchsorted(best, starts)]])
    return np.concatenate(found)


def _nest(
    owner: Ints, point: Ints, around: Ints, volumes: Floats, unsure: Flags
) -> tuple[Ints, Flags]:
    """Return the way that each shell should face, and whether it lies wholly in matter.

    Args:
        owner: The shell that each sample lies on.
        point, around: Pairs of a sample and a larger shell that holds it.
    """
    count = len(volumes)
    given, wanted = np.where(volumes < 0, -1, 1), np.ones(count, np.int64)
    free = np.bincount(owner, np.bincount(point, minlength=len(owner)) == 0, count)
    held = np.flatnonzero((free == 0) & (np.bincount(owner, minlength=count) > 0))
    order = np.argsort(owner[point], kind="stable")
    bounds = np.searchsorted(owner[point][order], np.arange(count + 1))
    nested = np.zeros(count, np.bool_)
    for i in held[np.argsort(-np.abs(volumes[held]))]:
        mine = order[bounds[i] : bounds[i + 1]]
        others = around[mine]
        depths = np.bincount(np.unique(point[mine], return_inverse=True)[1], wanted[others])
        nested[i] = depths.min() > 0
        if nested[i]:
            # In a part that was wholly inside out, a cavity was too.
            inverted = ((wanted[others] != given[others]) & ~unsure[others]).all()
            wanted[i] = -1 if unsure[i] or inverted else given[i]
            if inverted and given[i] < 0:
                unsure[i] = True  # It may as well be a buried part, turned with the rest.
    return wanted, nested
