import numpy as np
import pytest
import trimesh

from gazebo_radiation.geometry.meshes.files import Submesh, load_mesh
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


def test_a_broken_material_or_texture_does_not_refuse_a_collada_file(tmp_path):
    path = saved(tmp_path, box(2), name="part.dae")
    text = path.read_text().replace('<instance_effect url="#', '<instance_effect url="#gone')
    assert "#gone" in text
    image = '<library_images><image id="i"><init_from>gone.png</init_from></image></library_images>'
    path.write_text(text.replace("</asset>", f"</asset>{image}"))
    assert length_along_x(load_mesh(path, PLACE)[0]) == pytest.approx(2)


def test_an_obj_face_may_be_concave_and_count_vertices_backwards(tmp_path):
    # An L of area 3, starting at a corner from which a fan would leave it.
    ring = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    lines = [f"v {x} {y} {z}" for z in (0, 1) for x, y in ring]
    lines += ["f 6 5 4 3 2 1", "f -6/1 -5/1 -4/1 -3/1 -2/1 -1/1  # the top"]
    lines += [f"f {i + 1} {(i + 1) % 6 + 1} {(i + 1) % 6 + 7} {i + 7}" for i in range(6)]
    (tmp_path / "l.obj").write_text("\n".join(lines))

    mesh, reports = load_mesh(tmp_path / "l.obj", PLACE)

    area = trimesh.Trimesh(mesh.vertices, mesh.faces).area
    assert (mesh.volume, area, reports) == (pytest.approx(3), pytest.approx(2 * 3 + 8), [])


def test_a_text_stl_is_a_submesh_by_its_name_and_no_other(tmp_path):
    text = trimesh.exchange.stl.export_stl_ascii(box(2, x=5))
    (tmp_path / "part.stl").write_text("solid lid\n" + text.partition("\n")[2])
    mesh, _ = load_mesh(tmp_path / "part.stl", PLACE, Submesh("lid", centred=True))
    assert mesh.bounds.tolist() == [[-1] * 3, [1] * 3]
    with pytest.raises(InputError, match="no submesh 'lit'.*lid"):
        load_mesh(tmp_path / "part.stl", PLACE, Submesh("lit"))


@pytest.mark.parametrize(
    ("size", "cause"), [(84 + 50 * 5_000_001, "5,000,000 triangles"), (2**28 + 1, "256 MiB")]
)
def test_a_file_past_the_limits_is_refused(tmp_path, size, cause):
    with open(tmp_path / "huge.stl", "wb") as file:
        file.write(bytes(80) + (5_000_001).to_bytes(4, "little"))
        file.truncate(size)
    with pytest.raises(InputError, match=cause):
        load_mesh(tmp_path / "huge.stl", PLACE)


def test_a_collada_node_that_holds_itself_is_refused(tmp_path):
    (tmp_path / "loop.dae").write_text(
        '<COLLADA><visual_scene id="s"><node id="n"><instance_node url="#n"/></node></visual_scene>'
        '<scene><instance_visual_scene url="#s"/></scene></COLLADA>'
    )
    with pytest.raises(InputError, match="100 deep"):
        load_mesh(tmp_path / "loop.dae", PLACE)
