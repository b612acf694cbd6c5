"""Clean meshes are damaged at random, and must give the lengths of the exact shapes."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gazebo_radiation.geometry.meshes.pieces import MeshError
from gazebo_radiation.geometry.meshes.shells import repair
from gazebo_radiation.geometry.shapes import Box, MeshCopy
from gazebo_radiation.geometry.tracer import Tracer

# Each body is boxes, as (size, centre, whether it is matter).
BODIES = {
    "block": [((2, 1.5, 1), (0, 0, 0), True)],
    "plate": [((2, 2, 0.002), (0, 0, 0), True)],
    "apart": [((1, 1, 1), (-0.8, 0, 0), True), ((0.5, 1, 2), (0.7, 0, 0), True)],
    "crossing": [((2, 0.7, 0.6), (0, 0, 0), True), ((0.5, 2, 0.9), (0.1, 0, 0.03), True)],
    "on a face": [((1, 1, 1), (-0.5, 0, 0), True), ((1, 1, 1), (0.5, 0, 0), True)],
    "on an edge": [((1, 1, 1), (-0.5, -0.5, 0), True), ((1, 1, 1), (0.5, 0.5, 0), True)],
    "on a corner": [((1, 1, 1), (-0.5,) * 3, True), ((1, 1, 1), (0.5,) * 3, True)],
    "hollow": [((2, 2, 2), (0, 0, 0), True), ((1, 1.2, 0.8), (0.1, 0, 0), False)],
}


def triangles(size, centre, matter=True, cuts=0):
    mesh = trimesh.creation.box(size).apply_translation(centre)
    for _ in range(cuts):
        mesh = mesh.subdivide()
    return np.array(mesh.triangles)[:, :: 1 if matter else -1]


def repaired(*parts):
    vertices = np.vstack(parts).reshape(-1, 3)
    return repair(vertices, np.arange(len(vertices)).reshape(-1, 3))


def some(parts, rng, share, change):
    corners = np.vstack(parts)
    chosen = rng.permutation(len(corners)) < max(1, share * len(corners))
    return [corners[~chosen], *change(corners[chosen])]


def halved(corners):
    a, b, c = corners.swapaxes(0, 1)
    cut = 0.37 * a + 0.63 * b
    return [np.stack([a, cut, c], axis=1), np.stack([cut, b, c], axis=1)]


DAMAGE = {
    "none": lambda parts, rng: parts,
    "inside out": lambda parts, rng: [part[:, ::-1] for part in parts],
    "one part inside out": lambda parts, rng: [parts[0][:, ::-1], *parts[1:]],
    "mixed normals": lambda parts, rng: some(parts, rng, 0.4, lambda t: [t[:, ::-1]]),
    "some doubled": lambda parts, rng: some(parts, rng, 0.2, lambda t: [t, t]),
    "some two-sided": lambda parts, rng: some(parts, rng, 0.2, lambda t: [t, t[:, ::-1]]),
    "all doubled": lambda parts, rng: parts * 2,
    "all two-sided": lambda parts, rng: [*parts, *(part[:, ::-1] for part in parts)],
    "one part two-sided": lambda parts, rng: [*parts, parts[-1][:, ::-1]],
    "noise": lambda parts, rng: [part + rng.normal(0, 1e-6, part.shape) for part in parts],
    "T-junctions": lambda parts, rng: some(parts, rng, 0.2, halved),
    "holes": lambda parts, rng: some(parts, rng, 0, lambda t: []),
}
# A face that parts share cannot always be told from a doubled one. A hole in a plate is not small.
MAY_BE_REFUSED = {("plate", "holes")} | {
    ("on a face", damage) for damage in DAMAGE if damage not in ("none", "noise", "inside out")
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("body", BODIES)
def test_a_damaged_mesh_gives_the_clean_length(body, damage):
    rng = np.random.default_rng([len(body), len(damage)])
    turn = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
    parts = DAMAGE[damage]([triangles(*box, cuts=3) @ turn.T for box in BODIES[body]], rng)
    try:
        mesh, reports = repaired(rng.permutation(np.vstack(parts)))
    except MeshError:
        assert (body, damage) in MAY_BE_REFUSED
        return
    starts, ends = rng.uniform(-1.5, 1.5, (2, 400, 3))
    sizes, centres, matter = zip(*BODIES[body], strict=True)
    poses = [trimesh.transformations.translation_matrix(centre) for centre in centres]
    exact = Tracer(list(map(Box, sizes)), poses).crossings(starts, ends).weighted(matter)

    found = Tracer([MeshCopy(mesh)], [np.eye(4)]).crossings(starts @ turn.T, ends @ turn.T)

    # Noise of a micrometre grows along a ray that is nearly parallel to a face.
    np.testing.assert_allclose(found.lengths(), exact, atol=1e-3 if damage == "noise" else 1e-8)
    assert bool(reports) == (damage != "none") or body == "on a face"


@pytest.mark.parametrize("seed", range(5))
def test_damage_of_many_kinds_at_once_leaves_a_ring_as_it_was(seed):
    rng, ring = np.random.default_rng(seed), trimesh.creation.annulus(0.6, 1, 0.5).subdivide()
    parts = [np.array(ring.triangles)]
    for damage in ("T-junctions", "mixed normals", "some doubled", "some two-sided", "noise"):
        parts = DAMAGE[damage](parts, rng)
    assert repaired(*parts)[0].volume == pytest.approx(ring.volume, rel=1e-4)


def test_space_where_parts_cross_counts_once_in_the_volume():
    mesh, _ = repaired(*(triangles(*box) for box in BODIES["crossing"]))
    # The overlap is estimated from 20,000 lines.
    assert mesh.volume == pytest.approx(0.84 + 0.9 - 0.5 * 0.7 * 0.6, rel=2e-3)


def test_a_room_of_touching_blocks_stays_empty():
    cells = [cell for cell in np.ndindex(3, 3, 3) if cell != (1, 1, 1)]
    assert repaired(*(triangles((1, 1, 1), cell) for cell in cells))[0].volume == pytest.approx(26)


@pytest.mark.parametrize("height", [0.1, 1, 100])
def test_an_open_topped_tank_is_never_capped(height):
    tank = trimesh.creation.cylinder(0.5, height)
    with pytest.raises(MeshError, match="not closed.*thickness"):
        repaired(np.array(tank.triangles)[tank.face_normals[:, 2] < 0.5])


def test_a_two_sided_fin_on_a_sound_part_is_refused():
    fin = np.array([[(0.5, 0.5, 0.5), (2, 0.5, 0.5), (2, 2, 0.5)]])
    with pytest.raises(MeshError, match="thickness"):
        repaired(triangles((1, 1, 1), (0, 0, 0)), fin, fin[:, ::-1])


def test_a_tiny_loose_sheet_is_left_out_and_reported():
    label = np.array([[(0.6, 0, 0), (0.6, 0.1, 0), (0.6, 0, 0.1)]])
    mesh, [report] = repaired(triangles((1, 1, 1), (0, 0, 0)), label)
    assert (mesh.volume, "left out" in report) == (pytest.approx(1), True)
