"""The tracer against point sampling and trimesh, which share no code with it."""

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


class Voxels(Mesh):
    """Random unit cubes: concave, hollow, touching at edges, and with an inside to look up."""

    def __init__(self, rng, side):
        self.filled = np.pad(rng.random((side,) * 3) < 0.6, 1)
        cube = trimesh.creation.box(bounds=[[0, 0, 0], [1, 1, 1]])
        triangles = [
            cell + triangle
            for cell in np.argwhere(self.filled)
            for triangle, normal in zip(cube.triangles, cube.face_normals, strict=True)
            if not self.filled[tuple(cell + normal.round().astype(int))]
        ]
        vertices, faces = np.unique(np.concatenate(triangles), axis=0, return_inverse=True)
        super().__init__(vertices, faces.reshape(-1, 3))

    def contains(self, points):
        return self.filled[tuple(np.floor(points).astype(int).clip(0, len(self.filled) - 1).T)]


def contains(shape, points):
    rho, z = np.hypot(points[:, 0], points[:, 1]), points[:, 2]
    match shape:
        case Box(size):
            return (np.abs(points) < np.divide(size, 2)).all(axis=1)
        case Sphere(radius):
            return np.hypot(rho, z) < radius
        case Ellipsoid(radii):
            return np.linalg.norm(points / radii, axis=1) < 1
        case Cylinder(radius, length):
            return (rho < radius) & (np.abs(z) < length / 2)
        case Capsule(radius, length):
            return np.hypot(rho, np.maximum(np.abs(z) - length / 2, 0)) < radius
        case Cone(radius, length):
            return (z > -length / 2) & (rho < radius * (0.5 - z / length))
        case Plane():
            return z < 0
        case MeshCopy(mesh, scale):
            return mesh.contains(points / scale)


def owners(shapes, poses, priority, points):
    """Paint the points with each solid in turn, the one that counts most last."""
    found = np.full(len(points), -1)
    for i in sorted(range(len(shapes)), key=lambda i: (priority[i], -shapes[i].volume, -i)):
        found[contains(shapes[i], (points - poses[i, :3, 3]) @ poses[i, :3, :3])] = i
    return found


def random_poses(rng, count, spread=4.0):
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    poses[:, :3, 3] = rng.uniform(-spread, spread, (count, 3))
    return poses


def random_scene(rng):
    mesh, shapes = Voxels(rng, 4), [Plane()]
    for a, b, c in rng.uniform(0.2, 1.5, (8, 3)):
        scale = tuple(rng.uniform(0.2, 0.8, 3) * rng.choice([-1, 1], 3))
        shapes += [Box((a, 3 * b, c)), Sphere(a), Ellipsoid((a, b, c)), Cylinder(b, 2 * c)]
        shapes += [Capsule(c / 2, a), Cone(a, 2 * b), MeshCopy(mesh, scale)]
    poses = random_poses(rng, len(shapes))
    poses[0, :3, 3] = -3 * poses[0, :3, 2]
    return shapes, poses, rng.integers(0, 2, len(shapes))


def assert_agrees_with_sampling(found, starts, ends, owner_of, rng):
    """Check points all along each segment, and a micrometre to each side of every boundary."""
    points, claimed = [], []
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        part = slice(*found.offsets[i : i + 2])
        length = np.linalg.norm(end - start)
        edges = np.column_stack([found.enter[part], found.leave[part]]).ravel()
        assert (np.diff([0, *edges, length + 1e-12]) >= 0).all()
        t = np.concatenate([rng.uniform(0, length, 150), edges - 1e-6, edges + 1e-6])
        t = t[(t > 0) & (t < length)]
        solids = np.full(len(edges) + 1, -1)
        solids[1::2] = found.solid[part]
        claimed.append(solids[np.searchsorted(edges, t)])
        points.append(start + np.outer(t / length, end - start))
    expected = owner_of(np.concatenate(points))
    assert 0.02 < (expected >= 0).mean() < 0.98
    np.testing.assert_array_equal(np.concatenate(claimed), expected)


@pytest.mark.parametrize("seed", range(6))
def test_crossings_agree_with_point_sampling(seed):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng)
    starts, ends = rng.uniform(-5, 5, (2, 300, 3))

    found = Tracer(*scene).crossings(starts, ends)

    assert_agrees_with_sampling(found, starts, ends, lambda points: owners(*scene, points), rng)


def test_solid_at_agrees_with_each_shapes_inequality():
    rng = np.random.default_rng(0)
    scene = random_scene(rng)
    points = rng.uniform(-5, 5, (20_000, 3))
    np.testing.assert_array_equal(Tracer(*scene).solid_at(points), owners(*scene, points))


def test_volumes_and_bounds_agree_with_point_sampling():
    rng = np.random.default_rng(0)
    for shape in random_scene(rng)[0][1:8]:
        low, high = shape.bounds
        points = rng.uniform(low - 0.1 * (high - low), high + 0.1 * (high - low), (100_000, 3))
        inside = points[contains(shape, points)]
        # Over 15,000 points fall inside, so the count's standard error is under 1%.
        assert shape.volume == pytest.approx(len(inside) / 1e5 * np.prod(1.2 * (high - low)), 0.04)
        assert ((low <= inside) & (inside <= high)).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("distance", [0, 1e5])
def test_crossings_survive_swapping_the_ends_and_rigid_motion(seed, distance):
    rng = np.random.default_rng(seed)
    shapes, poses, priority = random_scene(rng)
    starts, ends = rng.uniform(-5, 5, (2, 3000, 3))
    weights = rng.uniform(0, 1, len(shapes))
    motion = random_poses(rng, 1)[0]
    motion[:3, 3] += distance
    a, b = trimesh.transform_points(starts, motion), trimesh.transform_points(ends, motion)

    expected = Tracer(shapes, poses, priority).crossings(starts, ends).weighted(weights)
    moved = Tracer(shapes, motion @ poses, priority)

    # Positions at 100 km round by 1e-11 m, which a glancing ray magnifies.
    np.testing.assert_allclose(moved.crossings(a, b).weighted(weights), expected, atol=1e-7)
    np.testing.assert_allclose(moved.crossings(b, a).weighted(weights), expected, atol=1e-7)


@pytest.mark.parametrize("step", [0.05, 4.0], ids=["refitted", "rebuilt"])
def test_moved_solids_are_found_where_they_now_are(step):
    rng = np.random.default_rng(0)
    shapes, poses, priority = random_scene(rng)
    tracer = Tracer(shapes, poses, priority)
    for _ in range(30):
        moved = rng.choice(len(shapes), 5, replace=False)
        poses[moved] = poses[moved] @ random_poses(rng, 5, step)
        tracer.move(moved, poses[moved])
    starts, ends = rng.uniform(-8, 8, (2, 300, 3))

    found = tracer.crossings(starts, ends)

    assert_agrees_with_sampling(
        found, starts, ends, lambda points: owners(shapes, poses, priority, points), rng
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("turned", [False, True])
def test_rays_through_the_vertices_and_edges_of_a_mesh_never_leak(seed, turned):
    rng = np.random.default_rng(seed)
    mesh = Voxels(rng, 5)
    starts, ends = rng.integers(0, 8, (2, 3000, 3)).astype(float)
    oblique = (starts != ends).all(axis=1)
    starts, ends = starts[oblique], ends[oblique]
    # A segment changes cell only at multiples of 1 / 420, as 420 is a multiple of 1 to 7.
    t = (np.arange(420)[:, None, None] + 0.5) / 420
    inside = mesh.contains((starts + t * (ends - starts)).reshape(-1, 3)).reshape(420, -1)
    expected = inside.mean(axis=0) * np.linalg.norm(ends - starts, axis=1)
    pose = random_poses(rng, 1)[0] if turned else np.eye(4)

    found = Tracer([MeshCopy(mesh)], [pose]).crossings(
        trimesh.transform_points(starts, pose), trimesh.transform_points(ends, pose)
    )

    # A ray in the plane of a sliver of the surface may be traced 2e-7 m aside.
    np.testing.assert_allclose(found.lengths(), expected, atol=1e-5)


def test_lengths_through_a_torus_agree_with_trimesh():
    rng = np.random.default_rng(0)
    torus = trimesh.creation.torus(1.0, 0.4, 24, 12)
    starts = rng.normal(size=(100, 3))
    starts *= 3 / np.linalg.norm(starts, axis=1, keepdims=True)
    ends = -starts + rng.uniform(-0.8, 0.8, (100, 3))
    expected = []
    for start, end in zip(starts, ends, strict=True):
        direction = np.tile(trimesh.unitize(end - start), (len(torus.faces), 1))
        points, met, t = trimesh.intersections.planes_lines(
            torus.triangles[:, 0],
            torus.face_normals,
            np.full_like(direction, start),
            direction,
            True,
        )
        hit = (trimesh.triangles.points_to_barycentric(torus.triangles[met], points) > 0).all(1)
        expected.append(np.diff(np.sort(t[hit]))[::2].sum())

    tracer = Tracer([MeshCopy(Mesh(torus.vertices, torus.faces))], [np.eye(4)])

    assert np.count_nonzero(expected) > 30
    np.testing.assert_allclose(tracer.crossings(starts, ends).lengths(), expected, atol=1e-9)
