import numpy as np
import pytest
import trimesh

from gazebo_radiation.geometry.meshes.files import load_mesh
from gazebo_radiation.geometry.shapes import MeshCopy
from gazebo_radiation.geometry.tracer import Tracer
from radiation_core.errors import InputError, Place

PLACE = Place("store.sdf", 7)


def box(size=1.0, x=0.0, inverted=False):
    mesh = trimesh.creation.box([size] * 3).apply_translation([x, 0, 0])
    return trimesh.Trimesh(mesh.vertices, mesh.faces[:, :: -1 if inverted else 1], process=False)


def saved(folder, *parts, name="part.stl"):
    trimesh.util.concatenate(parts).export(folder / name)
    return folder / name


def length_along_x(mesh):
    tracer = Tracer([MeshCopy(mesh)], [np.eye(4)])
    return tracer.crossings([(-9, 0.01, 0.02)], [(9, 0.01, 0.02)]).lengths()[0]


@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "dae", "glb", "gltf"])
def test_each_format_gives_the_solid_that_was_saved(tmp_path, suffix):
    mesh, reports = load_mesh(saved(tmp_path, box(2), name=f"part.{suffix}"), PLACE)
    assert (len(mesh.vertices), mesh.volume, reports) == (8, pytest.approx(8), [])
    assert length_along_x(mesh) == pytest.approx(2)


def test_a_collada_file_in_centimetres_is_read_in_metres(tmp_path):
    path = saved(tmp_path, box(200), name="part.dae")
    path.write_text(path.read_text().replace("</asset>", '<unit name="cm" meter="0.01"/></asset>'))
    assert length_along_x(load_mesh(path, PLACE)[0]) == pytest.approx(2)


def test_nodes_place_their_parts_and_may_mirror_them(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(box(x=2))
    scene.add_geometry(box(x=2), transform=np.diag([-2.0, 1, 1, 1]))
    scene.export(tmp_path / "pair.glb")

    mesh, reports = load_mesh(tmp_path / "pair.glb", PLACE)

    assert (mesh.bounds[:, 0].tolist(), mesh.volume, reports) == ([-5, 2.5], pytest.approx(3), [])


def test_a_file_is_one_mesh_until_it_changes(tmp_path):
    path = saved(tmp_path, box())
    assert load_mesh(path, PLACE)[0] is load_mesh(path, Place("other.sdf"))[0]
    saved(tmp_path, box(), box(x=3))
    assert load_mesh(path, PLACE)[0].volume == pytest.approx(2)


def test_stl_walls_drawn_to_touch_leave_no_gap(tmp_path):
    # In float32, 10.2 is 10.19999981: two such walls 10.2 apart would not meet.
    wall = trimesh.creation.box(bounds=[[0, 0, 0], [10.2, 0.3, 2]])
    mesh, _ = load_mesh(saved(tmp_path, wall), PLACE)
    poses = [np.eye(4), trimesh.transformations.translation_matrix([10.2, 0, 0])]

    found = Tracer([MeshCopy(mesh)] * 2, poses).crossings([(10.2, -1, 1)], [(10.2, 1, 1)])

    assert found.lengths() == pytest.approx(0.3)


def test_a_cavity_stays_empty(tmp_path):
    mesh, reports = load_mesh(saved(tmp_path, box(3), box(1, inverted=True)), PLACE)
    assert (length_along_x(mesh), mesh.volume, reports) == (pytest.approx(2), pytest.approx(26), [])


def test_a_mesh_that_is_inside_out_is_turned_and_reported(tmp_path):
    mesh, [report] = load_mesh(saved(tmp_path, box(3, inverted=True), box(1)), PLACE)
    assert "inside out" in report
    assert length_along_x(mesh) == pytest.approx(2)


def test_a_cavity_that_faces_outwards_is_reported(tmp_path):
    _, [report] = load_mesh(saved(tmp_path, box(3), box(1)), PLACE)
    assert "taken as solid" in report


def with_faces(faces, x=0.0):
    return trimesh.Trimesh(box(x=x).vertices, faces, process=False)


FACES = box().faces
SHEET = np.vstack([FACES[:1], FACES[:1, ::-1]])


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([with_faces(FACES[1:])], "not closed"),
        ([with_faces(np.vstack([FACES[1:], FACES[:1, ::-1]]))], "wound both ways"),
        ([with_faces(SHEET)], "flat"),
        ([box(), with_faces(SHEET, x=4)], "two-sided"),
        ([box(2), box(x=4, inverted=True)], "not a cavity"),
    ],
)
def test_a_surface_with_no_clear_inside_is_refused(tmp_path, parts, cause):
    with pytest.raises(InputError, match=rf"store.sdf:7: .*part.stl.*{cause}"):
        load_mesh(saved(tmp_path, *parts), PLACE)


@pytest.mark.parametrize("suffix", ["stl", "obj", "dae", "glb", "gltf"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_an_empty_or_truncated_file_is_refused(tmp_path, suffix, kept):
    path = saved(tmp_path, box(), name=f"part.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"store.sdf:7: .*part.{suffix}"):
        load_mesh(path, PLACE)


def test_a_vertex_that_is_not_a_number_is_refused(tmp_path):
    (tmp_path / "part.obj").write_text("v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.raises(InputError, match="not finite"):
        load_mesh(tmp_path / "part.obj", PLACE)


def test_a_missing_file_and_an_unknown_format_are_named(tmp_path):
    with pytest.raises(InputError, match="gone.stl: No such file"):
        load_mesh(tmp_path / "gone.stl", PLACE)
    with pytest.raises(InputError, match="not one of .stl"):
        load_mesh(saved(tmp_path, box(), name="part.ply"), PLACE)
