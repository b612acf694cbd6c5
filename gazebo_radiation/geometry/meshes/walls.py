"""Hollowing out closed shapes."""

import math
from functools import lru_cache

from gazebo_radiation.geometry import shapes
from gazebo_radiation.geometry.meshes.pieces import MeshError
from gazebo_radiation.geometry.shapes import MeshCopy, Shape


@lru_cache(maxsize=1024)
def hollow_out(shape: Shape, thickness: float) -> tuple[Shape, Shape, float, list[str]]:
    """Give a shape a wall, inwards from its surface.

    Returns:
        The outer shape to use, the space inside, that space's shift along z in m, and any doubts.
    """
    if isinstance(shape, shapes.Ellipsoid):
        # An even wall's inside is no ellipsoid. Both sides get the same facets, to keep it even.
        is_ball = len(set(shape.radii)) == 1
        shape = shapes.Sphere(shape.radii[0]) if is_ball else MeshCopy(_ball(), shape.radii)
    if isinstance(shape, MeshCopy):
        from gazebo_radiation.geometry.meshes.skins import inset  # SciPy is slow to import

        reports: list[str] = []
        return shape, MeshCopy(inset(shape, thickness, reports)), 0.0, reports
    try:
        return shape, *_inside(shape, thickness), []
    except ValueError:
        raise MeshError(
            f"a wall of {thickness:g} m leaves no inside. Give less, or none to make it solid"
        ) from None


def _inside(shape: Shape, wall: float) -> tuple[Shape, float]:
    match shape:
        case shapes.Box((x, y, z)):
            return shapes.Box((x - 2 * wall, y - 2 * wall, z - 2 * wall)), 0.0
        case shapes.Sphere(radius):
            return shapes.Sphere(radius - wall), 0.0
        case shapes.Cylinder(radius, length):
            return shapes.Cylinder(radius - wall, length - 2 * wall), 0.0
        case shapes.Capsule(radius, length):
            return shapes.Capsule(radius - wall, length), 0.0
        case shapes.Cone(radius, length):
            apex_drop = wall * math.hypot(radius, length) / radius
            inner = length - wall - apex_drop
            return shapes.Cone(radius * inner / length, inner), (wall - apex_drop) / 2
        case shapes.Plane():
            return shape, -wall
    raise TypeError(f"no wall is known for {shape}")


@lru_cache(maxsize=1)
def _ball() -> shapes.Mesh:
    """A unit ball of 20,480 faces, which lie within 0.03% of the true one."""
    import trimesh

    ball = trimesh.creation.icosphere(subdivisions=5)
    return shapes.Mesh(ball.vertices, ball.faces)
