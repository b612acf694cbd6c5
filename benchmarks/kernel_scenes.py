"""Scenes for the kernel's benchmark, each as exact shapes and as triangles for a peer."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from gazebo_radiation.geometry.shapes import Box, Cylinder, Mesh, MeshCopy

RADIUS, HEIGHT, SIDES = 0.29, 0.88, 32  # A 200 litre drum.
PITCH = 1.2  # Between objects, in m. None touch, so a peer's hits need only be paired.


@dataclass
class Scene:
    shapes: list
    poses: np.ndarray
    meshes: list  # A trimesh for each shape.
    width: float

    def triangles(self):
        """Return the vertices and faces of everything, in the world."""
        pairs = zip(self.meshes, self.poses, strict=True)
        vertices = [trimesh.transform_points(mesh.vertices, pose) for mesh, pose in pairs]
        firsts = np.cumsum([0, *map(len, vertices)])
        faces = [mesh.faces + firsts[i] for i, mesh in enumerate(self.meshes)]
        return np.concatenate(vertices), np.concatenate(faces)

    def segments(self, count, length=None):
        """Return segments from a height among the objects to a height among or above them.

        They run between points just outside the scene, as a peer's rays have no far end and it
        cannot tell that a start is inside. With `length`, they are that long and lie within it.
        """
        rng = np.random.default_rng(1)
        turn = np.exp(2j * np.pi * rng.random((2, count)))
        if length is None:
            flat = turn / np.maximum(abs(turn.real), abs(turn.imag)) * (self.width / 2 + 1)
        else:
            middle = rng.uniform(-1, 1, (count, 2)) @ [1, 1j] * (self.width - length) / 2
            flat = middle + np.outer([-0.5, 0.5], turn[0]) * length
        heights = rng.uniform(0.05, [[HEIGHT], [2 * HEIGHT]], (2, count))
        return np.stack([flat.real, flat.imag, heights], axis=2)


def _rows(count):
    side = int(np.ceil(np.sqrt(count)))
    rng = np.random.default_rng(0)
    cells = np.stack(np.divmod(np.arange(count), side), axis=1) - (side - 1) / 2
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(rng.uniform(0, 7, (count, 1)) * [0, 0, 1]).as_matrix()
    poses[:, :2, 3] = PITCH * cells + rng.uniform(-0.15, 0.15, (count, 2))
    poses[:, 2, 3] = HEIGHT / 2
    return poses, side * PITCH


def store(count, radius=RADIUS):
    """Return drums between four walls."""
    poses, width = _rows(count)
    shapes = [Cylinder(radius, HEIGHT)] * count
    meshes = [trimesh.creation.cylinder(RADIUS, HEIGHT, SIDES)] * count
    size = (0.2, width, 3.0)
    wall = trimesh.transformations.translation_matrix([width / 2 + 0.3, 0, 1.5])
    walls = [trimesh.transformations.rotation_matrix(k * np.pi / 2, [0, 0, 1]) for k in range(4)]
    shapes += [Box(size)] * 4
    meshes += [trimesh.creation.box(size)] * 4
    return Scene(shapes, np.concatenate([poses, walls @ wall]), meshes, width)


def boulder(seed, subdivisions=3):
    """Return a lumpy, concave ball of 20 * 4^subdivisions triangles."""
    ball = trimesh.creation.icosphere(subdivisions)
    waves = np.sin(ball.vertices @ np.random.default_rng(seed).normal(0, 3, (3, 4))).mean(axis=1)
    vertices = ball.vertices * (0.34 + 0.1 * waves[:, None])
    return trimesh.Trimesh(vertices, ball.faces, process=False)


def boulders(count, distinct):
    """Return `count` boulders of 1,280 triangles, which are copies of `distinct` meshes."""
    poses, width = _rows(count)
    meshes = [boulder(seed) for seed in range(distinct)]
    shapes = [MeshCopy(Mesh(mesh.vertices, mesh.faces)) for mesh in meshes]
    return Scene(shapes * (count // distinct), poses, meshes * (count // distinct), width)


def building(side=10, floors=4):
    """Return a plant as one mesh, as CAD gives it: huge faces, long slivers and fine parts.

    Each room has a slab, two walls, a vessel, and ten pipes that run askew. No parts touch.
    """
    rng, size, height = np.random.default_rng(0), 5.0, 3.0
    plates = [
        trimesh.creation.box(bounds=bounds)
        for bounds in (
            [[0, 0, 0], [size - 0.01, size - 0.01, 0.2]],
            [[0, 0, 0.21], [0.2, size - 0.01, height - 0.01]],
            [[0.21, 0, 0.21], [size - 1, 0.2, height - 0.01]],
        )
    ]
    vessel, pipe = boulder(0), trimesh.creation.cylinder(0.05, 4.0, SIDES)
    lying = Rotation.from_euler("y", 90, degrees=True).apply(np.array(pipe.vertices))
    vertices, faces = [], []
    for cell in np.ndindex(side, side, floors):
        parts = [(plate.vertices, plate.faces) for plate in plates]
        parts.append((vessel.vertices * 1.5 + [*rng.uniform(1, 4, 2), 0.9], vessel.faces))
        for level, turn in enumerate(Rotation.from_rotvec(rng.uniform(0, 7, (10, 1)) * [0, 0, 1])):
            parts.append((turn.apply(lying) + np.array([2.6, 2.6, 1.7 + 0.13 * level]), pipe.faces))
        corner = (np.array(cell) - [side / 2, side / 2, 0]) * [size, size, height]
        vertices += [points + corner for points, _ in parts]
        faces += [triangles for _, triangles in parts]
    firsts = np.cumsum([0, *map(len, vertices)])
    faces = np.concatenate([triangles + firsts[i] for i, triangles in enumerate(faces)])
    mesh = trimesh.Trimesh(np.concatenate(vertices), faces, process=False)
    shape = MeshCopy(Mesh(mesh.vertices, mesh.faces))
    return Building([shape], np.eye(4)[None], [mesh], side * size)


class Building(Scene):
    def segments(self, count, length=None):
        """Return segments from anywhere in the building, walls too, to just outside it.

        With `length`, they stop after that distance, as between a source and a detector.
        """
        low, high = self.meshes[0].bounds
        starts, towards = np.random.default_rng(1).uniform(low, high, (2, count, 3))
        directions = (towards - starts) / np.linalg.norm(towards - starts, axis=1, keepdims=True)
        if length is None:
            exits = (np.where(directions > 0, high, low) - starts) / directions
            length = exits.min(axis=1, keepdims=True) + 1
        return starts, starts + directions * length
