"""Meshes of long, askew triangles, each of which the tree holds in several boxes."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gazebo_radiation.geometry.shapes import Mesh, MeshCopy
from gazebo_radiation.geometry.tracer import Tracer

HALF = np.array([3.0, 0.02, 0.01])


@pytest.mark.parametrize("angles", [(0, 0, 45), (20, 35, 50), (90, 0, -30)])
@pytest.mark.parametrize("scale", [1.0, 2.5])
def test_an_askew_bar_is_crossed_once_for_the_length_that_its_slabs_give(angles, scale):
    turn, bar = Rotation.from_euler("xyz", angles, degrees=True), trimesh.creation.box(2 * HALF)
    mesh = Mesh(turn.apply(np.array(bar.vertices)) / scale, bar.faces)
    tracer = Tracer([MeshCopy(mesh, (scale,) * 3)], np.eye(4)[None])
    # Many of these start or end inside, and many run along the bar through several of its boxes.
    random = np.random.default_rng(0)
    starts = random.uniform(-1.5, 1.5, (5000, 3)) * HALF
    steps = random.normal(size=(5000, 3)) * [1, 0.03, 0.03] * random.choice([0.1, 3], (5000, 1))

    found = tracer.crossings(turn.apply(starts), turn.apply(starts + steps))

    near, far = np.sort([(-HALF - starts) / steps, (HALF - starts) / steps], axis=0)
    shares = np.clip(far.min(axis=1), 0, 1) - np.clip(near.max(axis=1), 0, 1)
    expected = np.maximum(shares, 0) * np.linalg.norm(steps, axis=1)
    assert len(mesh.tree.boxes) > len(bar.faces)  # Uncut, twelve triangles need three nodes.
    assert found.lengths() == pytest.approx(expected, abs=1e-9)
    assert np.diff(found.offsets).max() == 1
