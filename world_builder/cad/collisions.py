"""Light shapes for the physics engine. They follow the part closely, so no doorway is closed."""

import numpy as np

from radiation_core.errors import RunError
from world_builder.site.meshes import Triangles

_LIGHT = 500  # triangles. A part with no more is its own collision shape.


def as_box(mesh: Triangles) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the middle and the size of a closed mesh that is a box along the axes."""
    corners = mesh.vertices[mesh.faces]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    volume = np.linalg.det(corners - low).sum() / 6
    on_sides = (np.abs(corners[..., None] - np.stack([low, high], -1)) < 1e-7).all(axis=1)
    if on_sides.any(axis=(1, 2)).all() and np.isclose(volume, (high - low).prod(), 1e-6, 0):
        return (low + high) / 2, high - low
    return None


def simplified(mesh: Triangles, tolerance: float) -> Triangles | None:
    """Return a lighter surface within about `tolerance` m of the mesh, or None if none is found."""
    if len(mesh.faces) <= _LIGHT or not tolerance:
        return None
    try:
        import manifold3d
    except ImportError:
        cause = "light collision shapes need the extra `cad`: pip install '.[cad]' in a checkout"
        raise RunError(f"{cause}, or give 'tolerance: 0'") from None
    arrays = np.array(mesh.vertices, np.float64, order="C"), mesh.faces.astype(np.uint64, order="C")
    solid = manifold3d.Manifold(manifold3d.Mesh64(*arrays))
    for _ in range(8):
        # Simplifying can wipe out what is thinner than the tolerance, such as a tank's wall.
        light = solid.simplify(tolerance)
        sizes = np.subtract(light.bounding_box(), solid.bounding_box())
        is_whole = abs(light.surface_area() - solid.surface_area()) < 0.1 * solid.surface_area()
        if is_whole and np.abs(sizes).max() <= tolerance:
            result = light.to_mesh64()
            faces = np.array(result.tri_verts, dtype=np.intp)
            lighter = len(faces) < len(mesh.faces) / 2
            return Triangles(np.array(result.vert_properties), faces) if lighter else None
        tolerance /= 2
    return None
