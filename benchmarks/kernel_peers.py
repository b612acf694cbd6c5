"""Two ray tracers built on Embree, behind one interface, for the kernel's benchmark.

`prepare` does all that can be done before the clock starts, and returns the call to be timed.
`hits` reads that call's result as the ray, the triangle and the distance of every hit.
"""

import ctypes
import sys
from contextlib import suppress

import numpy as np
import trimesh

from gazebo_radiation.geometry.threads import map_chunks

with suppress(OSError):  # Open3D needs it, but does not look in a conda environment as Python does.
    ctypes.CDLL("libusb-1.0.so.0")

try:
    import embreex
    import open3d
    from trimesh.ray.ray_pyembree import RayMeshIntersector
except (ImportError, OSError) as error:
    if "libusb" in str(error):
        sys.exit(f"Open3D needs libusb ({error}). On Ubuntu: sudo apt install libusb-1.0-0")
    sys.exit(f"A peer did not load ({error}). To install them, see docs/validation/speed.md.")


class Open3D:
    name = "Open3D"
    version = open3d.__version__

    def __init__(self, vertices, faces):
        self._scene = open3d.t.geometry.RaycastingScene()
        self._scene.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
        self._scene.count_intersections(np.ones((1, 6), np.float32))  # Builds the tree.

    def prepare(self, starts, directions, threads):
        rays = open3d.core.Tensor(np.hstack([starts, directions]).astype(np.float32))
        return lambda: self._scene.list_intersections(rays, nthreads=threads)

    @staticmethod
    def hits(result, starts):
        ray, triangle, distance = (result[k].numpy() for k in ("ray_ids", "primitive_ids", "t_hit"))
        return ray.astype(int), triangle, distance.astype(float)


class Trimesh:
    name = "trimesh"
    version = f"{trimesh.__version__} with embreex {embreex.__version__}"

    def __init__(self, vertices, faces):
        self._scene = RayMeshIntersector(trimesh.Trimesh(vertices, faces, process=False))
        self._scene.intersects_location([[1, 1, 1]], [[1, 1, 1]])  # Builds the tree and normals.

    def prepare(self, starts, directions, threads):
        """It has no setting for threads, so each is given an equal share of the rays."""

        def trace(part):
            triangle, ray, point = self._scene.intersects_id(
                starts[part], directions[part], max_hits=10_000, return_locations=True
            )
            return ray + part.start, triangle, point

        return lambda: map_chunks(trace, len(starts), -(-len(starts) // threads), threads)

    @staticmethod
    def hits(result, starts):
        ray, triangle, point = map(np.concatenate, zip(*result, strict=True))
        return ray, triangle, np.linalg.norm(point - starts[ray], axis=1)


PEERS = (Open3D, Trimesh)


def lengths_inside(hits, vertices, faces, directions):
    """Return each ray's length inside solids that do not touch. A ray may start in one."""
    ray, triangle, distance = hits
    a, b, c = vertices[faces[triangle]].transpose(1, 0, 2)
    leaving = np.sign((np.cross(b - a, c - a) * directions[ray]).sum(axis=1))
    return np.bincount(ray, leaving * distance, len(directions))
