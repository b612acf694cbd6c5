import math
import subprocess
import sys

import pytest
import trimesh

from gazebo_radiation.geometry.shapes import Box, Cylinder, Mesh, MeshCopy, Sphere

UNIT = trimesh.creation.box()


@pytest.mark.parametrize("size", [0, -1, math.nan, math.inf])
@pytest.mark.parametrize("make", [Sphere, lambda s: Box((1, s, 1)), lambda s: Cylinder(1, s)])
def test_a_size_must_be_finite_and_positive(make, size):
    with pytest.raises(ValueError, match="finite and positive"):
        make(size)


def test_a_mesh_cannot_be_scaled_flat():
    with pytest.raises(ValueError, match="non-zero"):
        MeshCopy(Mesh(UNIT.vertices, UNIT.faces), (1, 0, 1))


@pytest.mark.parametrize(
    ("faces", "cause"),
    [(UNIT.faces[1:], "not closed"), (UNIT.faces[:, ::-1], "inside out"), (UNIT.faces + 1, "miss")],
)
def test_a_mesh_must_enclose_a_volume(faces, cause):
    with pytest.raises(ValueError, match=cause):
        Mesh(UNIT.vertices, faces)


def test_describing_shapes_loads_neither_numba_nor_trimesh():
    code = "import sys, gazebo_radiation.geometry.meshes.files; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gazebo_radiation.geometry.shapes" in modules
    assert not {"numba", "trimesh"} & set(modules)
