"""The tracer against formulas, on the cases that ray tracers get wrong."""

import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gazebo_radiation.geometry.shapes import (
    Box,
    Capsule,
    Cone,
    Cylinder,
    Ellipsoid,
    Mesh,
    MeshCopy,
    Plane,
    Sphere,
)
from gazebo_radiation.geometry.tracer import Tracer

UNIT = trimesh.creation.box()
CUBE = Mesh(UNIT.vertices, UNIT.faces)


def at(x=0.0, y=0.0, z=0.0):
    return trimesh.transformations.translation_matrix([x, y, z])


def joined(*parts):
    whole = trimesh.util.concatenate(parts)
    return MeshCopy(Mesh(whole.vertices, whole.faces))


def rows(shapes, poses, start, end, **options):
    """Return (solid, enter, leave) for each crossing of one segment."""
    found = Tracer(shapes, poses, **options).crossings([start], [end])
    return np.column_stack([found.solid, found.enter, found.leave])


def near(*expected):
    return pytest.approx(np.reshape(expected, (-1, 3)), abs=1e-9)


def depths_however_placed(shapes, poses, start, end, opacity=None):
    """Return the optical depth both ways, as given and after rigid motions of up to 100 km."""
    rng = np.random.default_rng(0)
    depths = []
    for distance in [None, 0, 0, 10, 1e5, 1e5, 1e5]:
        motion = np.eye(4)
        if distance is not None:
            motion[:3, :3] = Rotation.from_quat(rng.normal(size=4)).as_matrix()
            motion[:3, 3] = distance * rng.choice([-1, 1], 3)
        a, b = trimesh.transform_points([start, end], motion)
        found = Tracer(shapes, motion @ poses, opacity=opacity).crossings([a, b], [b, a])
        depths.extend(found.weighted(opacity or np.ones(len(shapes))))
    return np.array(depths)


@pytest.fixture(params=["box", "mesh", "mirrored mesh"])
def cuboid(request):
    return {
        "box": lambda x, y, z: Box((x, y, z)),
        "mesh": lambda x, y, z: MeshCopy(CUBE, (x, y, z)),
        "mirrored mesh": lambda x, y, z: MeshCopy(CUBE, (x, -y, z)),
    }[request.param]


@pytest.mark.parametrize(
    ("shape", "start", "end", "length"),
    [
        (Box((1, 2, 3)), (-1, -2, -3), (1, 2, 3), math.sqrt(14)),
        (Sphere(5), (-9, 3, 0), (9, 3, 0), 8),
        (Ellipsoid((10, 5, 1)), (-20, 3, 0), (20, 3, 0), 16),
        (Cylinder(5, 2), (-9, 3, 0), (9, 3, 0), 8),
        (Cylinder(5, 2), (1, 1, -9), (1, 1, 9), 2),
        (Cylinder(5, 2), (4, 4, -9), (4, 4, 9), 0),
        (Capsule(5, 2), (3, 0, -9), (3, 0, 9), 10),
        (Capsule(5, 2), (-9, 0, 4), (9, 0, 4), 8),
        (Cone(1, 2), (0, 0, -9), (0, 0, 9), 2),
        (Cone(1, 2), (0.5, 0, 9), (0.5, 0, -9), 1),
        (Cone(1, 2), (-9, 0, -0.5), (9, 0, -0.5), 1.5),
        (Cone(1, 1), (-1, 0, -1.5), (2, 0, 1.5), math.sqrt(0.5)),  # Parallel to its side.
        (Plane(), (0, 0, 3), (8, 0, -3), 5),
        (Plane(), (0, 0, -3), (8, 0, -3), 8),
        (Plane(), (0, 0, 0), (8, 0, 1), 0),
    ],
)
def test_chords_follow_from_pythagoras(shape, start, end, length):
    assert depths_however_placed([shape], [at()], start, end) == pytest.approx(length, abs=1e-8)


def test_a_source_in_a_drum_is_shielded_from_where_it_is():
    assert rows([Cylinder(0.3, 1)], [at()], (0.1, 0, 0), (5, 0, 0)) == near((0, 0, 0.2))


@pytest.mark.parametrize(("start", "end"), [(-0.4, -0.3), (0.3, 0.4), (-0.45, 0.45), (0, 0.5)])
def test_a_segment_inside_a_solid_counts_in_full(cuboid, start, end):
    found = rows([cuboid(1, 1, 1)], [at()], (start, 0, 0), (end, 0, 0))
    assert found == near((0, 0, end - start))


def test_a_hollow_mesh_shields_only_with_its_walls():
    cavity = trimesh.creation.box([1.6] * 3)
    cavity.invert()
    safe = joined(trimesh.creation.box([2] * 3), cavity)

    assert rows([safe], [at()], (-2, 0, 0), (2, 0, 0)) == near((0, 1, 1.2), (0, 2.8, 3))
    assert rows([safe], [at()], (0, 0, 0), (2, 0, 0)) == near((0, 0.8, 1))
    assert rows([safe], [at()], (-0.5, 0, 0), (0.5, 0, 0)) == near()


@pytest.mark.parametrize("shift", [0, 0.5, 1])
def test_parts_of_a_mesh_that_touch_or_intersect_count_once(shift):
    pair = joined(UNIT, trimesh.creation.box(transform=at(shift)))
    assert rows([pair], [at()], (-1, 0, 0), (3, 0, 0)) == near((0, 0.5, 1.5 + shift))


@pytest.mark.parametrize(
    ("start", "end", "length"),
    [
        ((-1, -1, -1), (1, 1, 1), math.sqrt(3)),
        ((-1, -1, 0), (1, 1, 0), math.sqrt(2)),
        ((0, 1, 0), (1, 0, 0), 0),
        ((0, 1, 0.2), (1, 0, 0.8), 0),
    ],
    ids=["two corners", "two edges", "touches an edge", "touches a corner"],
)
def test_a_ray_through_edges_and_corners_has_its_true_length(cuboid, start, end, length):
    depths = depths_however_placed([cuboid(1, 1, 1)], [at()], start, end)
    assert depths == pytest.approx(length, abs=1e-6)


@pytest.mark.parametrize(("y", "z"), [(0.5, 0), (-0.5, 0.1), (0.5, 0.5), (0.2, -0.5)])
@pytest.mark.parametrize("reach", [1, 9])
def test_sliding_along_a_wall_is_unshielded(cuboid, y, z, reach):
    depths = depths_however_placed([cuboid(4, 1, 1)], [at()], (-reach, y, z), (reach, y, z))
    assert depths == pytest.approx(0)


@pytest.mark.parametrize(
    ("shape", "start", "end"),
    [
        (Plane(), (-9, 0, 0), (9, 1, 0)),
        (Cylinder(1, 2), (0.6, 0.8, -3), (0.6, 0.8, 3)),
        (Cylinder(1, 2), (-3, 0, 1), (3, 0, 1)),
        (Capsule(1, 2), (0.6, 0.8, -3), (0.6, 0.8, 3)),
        (Cone(1, 2), (-3, 0, -1), (3, 0, -1)),
        (Cone(1, 2), (2, 0, -3), (-1, 0, 3)),
    ],
)
def test_sliding_along_any_straight_surface_is_unshielded(shape, start, end):
    assert depths_however_placed([shape], [at()], start, end) == pytest.approx(0)


def test_sliding_along_the_foot_of_a_wall_is_unshielded(cuboid):
    room = [Plane(), cuboid(4, 1, 2)], [at(), at(0, 0.5, 1)]
    assert depths_however_placed(*room, (-9, 0, 0), (9, 0, 0)) == pytest.approx(0)


def test_a_ray_a_micrometre_inside_a_wall_is_shielded(cuboid):
    y = 0.5 - 1e-6
    depths = depths_however_placed([cuboid(4, 1, 1)], [at()], (-9, y, 0), (9, y, 0))
    assert depths == pytest.approx(4)


@pytest.mark.parametrize("opacity", [[2, 7], [7, 2]])
def test_a_seam_shields_once_as_its_weaker_side(cuboid, opacity):
    bricks = [cuboid(0.3, 1, 1), Box((0.3, 1, 1))], [at(0, -0.5), at(0, 0.5)]
    depths = depths_however_placed(*bricks, (-2, 0, 0), (2, 0, 0), opacity)
    assert depths == pytest.approx(0.3 * 2)


def test_a_wall_shields_a_ray_along_the_floor_that_it_stands_on(cuboid):
    room = [Plane(), cuboid(0.3, 4, 2)], [at(), at(0, 0, 1)]
    assert depths_however_placed(*room, (-2, 0, 0), (2, 0, 0)) == pytest.approx(0.3)


def test_grazing_segments_keep_their_place_in_a_batch():
    heights = np.array([0.5, 0, 0.5, 2, -0.5, 0.1])
    starts = np.column_stack([np.full(6, -1), np.zeros(6), heights])
    found = Tracer([Box((1, 1, 1))], [at()]).crossings(starts, starts * [-1, 1, 1])
    assert found.lengths() == pytest.approx([0, 1, 0, 0, 0, 1])


def test_solids_that_touch_leave_no_gap_and_no_sliver(cuboid):
    found = rows([cuboid(0.1, 1, 1)] * 3, [at(0.1), at(0.2), at(0.3)], (0, 0, 0), (1, 0, 0))
    assert found == near((0, 0.05, 0.15), (1, 0.15, 0.25), (2, 0.25, 0.35))


def test_in_an_overlap_priority_wins_then_the_smaller_solid_then_the_first():
    ray = (-3, 0, 0), (3, 0, 0)
    nested = [Box((4, 4, 4)), Sphere(1)], [at(), at()]

    assert rows(*nested, *ray) == near((0, 1, 2), (1, 2, 4), (0, 4, 5))
    assert rows(*nested, *ray, priority=[1, 0]) == near((0, 1, 5))
    assert rows([Sphere(1)] * 2, [at(1), at()], *ray) == near((1, 2, 3), (0, 3, 5))


@pytest.mark.parametrize("as_one_mesh", [False, True])
def test_thousands_of_crossings_on_one_segment_are_all_found(as_one_mesh):
    places = np.random.default_rng(0).permutation(3000)
    shapes, poses = [Box((0.25, 1, 1))] * len(places), [at(x) for x in places]
    if as_one_mesh:
        vertices = UNIT.vertices * [0.25, 1, 1] + np.array(poses)[:, None, :3, 3]
        faces = UNIT.faces + 8 * np.arange(len(places))[:, None, None]
        shapes, poses = [MeshCopy(Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3)))], [at()]

    found = rows(shapes, poses, (-1, 0.1, 0.2), (3000, 0.1, 0.2))

    assert found[:, 1] == pytest.approx(np.arange(3000) + 0.875)
    assert found[:, 2] == pytest.approx(np.arange(3000) + 1.125)


@pytest.mark.parametrize("reach", [7, 8, 9, 16, 17, 3000])
def test_each_segment_of_a_batch_finds_its_own_solids_however_many(reach):
    """Segments and meshes are searched in eights, and buffers may grow in the middle of them."""
    shapes = [MeshCopy(CUBE, (0.25, 1, 1)), MeshCopy(CUBE, (-0.25, 2, 1)), Box((0.25, 1, 1))] * 1000
    counts = np.array([1, 0, 2, reach, 3, 0, 12, 13, 5, 1, reach, 4, 24, 0, 25, 2, 6, reach, 1])
    starts = np.tile([-0.5, 0.1, 0.2], (len(counts), 1))
    ends = starts + np.outer(counts, [1, 0, 0])

    found = Tracer(shapes, [at(x) for x in range(3000)]).crossings(starts, ends)

    assert np.diff(found.offsets).tolist() == counts.tolist()
    assert found.solid.tolist() == [solid for count in counts for solid in range(count)]
    assert found.enter == pytest.approx(found.solid + 0.375)
    assert found.leave == pytest.approx(found.solid + 0.625)


@pytest.mark.parametrize("count", [8193, 16_385, 40_001])
def test_a_large_batch_keeps_every_segment_in_its_place(count):
    heights = np.linspace(-1.5, 1.5, count)
    starts = np.column_stack([np.full(count, -2), np.zeros(count), heights])

    found = Tracer([Sphere(1)], [at()]).crossings(starts, starts * [-1, 1, 1], threads=3)

    assert found.lengths() == pytest.approx(2 * np.sqrt(np.maximum(1 - heights**2, 0)), abs=1e-7)


def test_many_solids_in_one_place_count_once():
    assert rows([Sphere(1)] * 700, [at()] * 700, (-2, 0, 0), (2, 0, 0)) == near((0, 1, 3))


def test_a_foil_is_found_at_the_end_of_a_long_ray(cuboid):
    shapes, poses = [cuboid(1e-5, 1e-3, 1e-3), Sphere(1), Sphere(1)], [at(1e5), at(0, 9), at(0, -9)]
    found = Tracer(shapes, poses).crossings([(0, 0, 0)], [(1e5 + 1, 0, 0)])
    assert found.lengths() == pytest.approx(1e-5, abs=1e-10)


def test_nothing_is_crossed_without_solids_segments_or_length():
    tracer = Tracer([Sphere(1)], [at()])

    assert Tracer([], []).crossings([(0, 0, 0)], [(1, 1, 1)]).weighted([]).tolist() == [0]
    assert tracer.crossings([], []).lengths().tolist() == []
    assert tracer.crossings([(0, 0, 0)], [(0, 0, 0)]).lengths().tolist() == [0]


def test_weights_may_have_a_column_for_each_energy():
    tracer = Tracer([Sphere(1), Sphere(2)], [at(), at(5)])
    found = tracer.crossings([(-2, 0, 0)] * 3, [(9, 0, 0), (-3, 0, 0), (2, 0, 0)])
    assert found.weighted([[1, 10], [3, 30]]) == pytest.approx(np.outer([14, 0, 2], [1, 10]))


def test_results_do_not_depend_on_threads():
    rng = np.random.default_rng(1)
    tracer = Tracer([MeshCopy(CUBE), Sphere(1)] * 20, [at(*p) for p in rng.uniform(-5, 5, (40, 3))])
    starts, ends = rng.uniform(-5, 5, (2, 30_000, 3))

    def trace(part, threads=1):
        return tracer.crossings(starts[part], ends[part], threads).weighted(np.arange(40))

    with ThreadPoolExecutor(4) as pool:
        apart = np.concatenate(list(pool.map(trace, np.split(np.arange(30_000), 30))))
    assert apart.any()
    assert np.array_equal(trace(slice(None)), apart)
    assert np.array_equal(trace(slice(None), threads=3), apart)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_tracer_stands_alone(duplicate):
    original = Tracer([joined(UNIT)], [at()])
    original.move([0], [at(2)])
    twin = duplicate(original)
    original.move([0], [at(9)])
    del original

    assert twin.crossings([(0, 0, 0)], [(5, 0, 0)]).enter == pytest.approx([1.5])


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e30])
def test_a_segment_that_is_not_finite_is_refused(bad):
    with pytest.raises(ValueError, match="not finite"):
        Tracer([Sphere(1)], [at()]).crossings([(0, 0, 0)], [(0, bad, 0)])


@pytest.mark.parametrize("bad", [at(math.nan), np.diag([2.0, 1, 1, 1]), np.zeros((4, 4))])
def test_a_bad_pose_is_refused_and_moves_nothing(bad):
    tracer = Tracer([Sphere(1)] * 2, [at(), at(5)])
    with pytest.raises(ValueError, match="pose of solid 1"):
        tracer.move([0, 1], [at(9), bad])
    assert tracer.solid_at([(0, 0, 0), (5, 0, 0), (9, 0, 0)]).tolist() == [0, 1, -1]


def test_arrays_that_do_not_match_are_refused():
    tracer = Tracer([Sphere(1)], [at()])
    with pytest.raises(IndexError, match="no solid 1"):
        tracer.move([1], [at()])
    with pytest.raises(ValueError, match="2 starts but 1 ends"):
        tracer.crossings(np.zeros((2, 3)), np.zeros((1, 3)))
    with pytest.raises(ValueError, match="shape"):
        tracer.crossings(np.zeros((2, 2)), np.zeros((2, 2)))
    with pytest.raises(ValueError, match="priority"):
        Tracer([Sphere(1)], [at()], priority=[1, 2])
