import itertools
import json
import math

import numpy as np
import pytest
import trimesh

from built_worlds import assert_valid_sdf, contents, served_map
from gazebo_radiation import load_scene
from gazebo_radiation.scene.floor_plan import solid_bounds
from radiation_core.errors import InputError
from world_builder import build_cad, write_world

LOW, HIGH = np.array([1.0, -2.0, 0.0]), np.array([1.2, 3.0, 2.5])
SOURCE = "sources: [{pose: [0, 0, 1], rate_at_1m: 900 cps}]"
Z_TO_Y = trimesh.transformations.rotation_matrix(-math.pi / 2, (1, 0, 0))


def slab(scale=1.0, shift=0.0):
    return trimesh.creation.box(bounds=np.add([LOW, HIGH], [shift, 0, 0]) * scale)


@pytest.fixture
def build(tmp_path, write):
    def call(path, recipe='parts: {"*": {material: {mu: 10 1/m}}}'):
        built = build_cad(path, write(f"version: 1\n{recipe}\n{SOURCE}", "r.yaml"))
        return built, load_scene(write_world(built.site, tmp_path / "out").world)

    return call


def depth(scene, x=3):
    """The mean free paths along x from the source."""
    return -math.log(float(scene.field([x, 0, 1])) / 900 * x**2)


def step_box(name, low, high):
    """Return a faceted box in mm, written out by ISO 10303-21 and -203."""
    rows = []

    def add(text):
        rows.append(f"#{len(rows) + 1}={text};")
        return f"#{len(rows)}"

    def vector(kind, values):
        return add(f"{kind}('',({','.join(f'{v:.3f}' for v in values)}))")

    corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
    points, faces = [vector("CARTESIAN_POINT", corner) for corner in corners], []
    for quad in (
        [0, 1, 3, 2],
        [4, 6, 7, 5],
        [0, 4, 5, 1],
        [2, 3, 7, 6],
        [0, 2, 6, 4],
        [1, 5, 7, 3],
    ):
        one, two = np.sign(corners[quad[1:3]] - corners[quad[:2]])
        axes = f"{vector('DIRECTION', np.cross(one, two))},{vector('DIRECTION', one)}"
        plane = add("PLANE(''," + add(f"AXIS2_PLACEMENT_3D('',{points[quad[0]]},{axes})") + ")")
        loop = add(f"POLY_LOOP('',({','.join(points[i] for i in quad)}))")
        bound = add(f"FACE_OUTER_BOUND('',{loop},.T.)")
        faces.append(add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
    solid = add("FACETED_BREP(''," + add(f"CLOSED_SHELL('',({','.join(faces)}))") + ")")
    length = add("(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.))")
    angle = add("(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.))")
    context = add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle})) "
        "REPRESENTATION_CONTEXT('',''))"
    )
    shape = add(f"FACETED_BREP_SHAPE_REPRESENTATION('',({solid}),{context})")
    use = add("APPLICATION_CONTEXT('design')")
    kind, stage = (
        add(f"PRODUCT_CONTEXT('',{use},'')"),
        add(f"PRODUCT_DEFINITION_CONTEXT('',{use},'')"),
    )
    version = add(
        "PRODUCT_DEFINITION_FORMATION('',''," + add(f"PRODUCT('{name}','{name}','',({kind}))") + ")"
    )
    defined = add(
        "PRODUCT_DEFINITION_SHAPE('','',"
        + add(f"PRODUCT_DEFINITION('','',{version},{stage})")
        + ")"
    )
    add(f"SHAPE_DEFINITION_REPRESENTATION({defined},{shape})")
    head = "FILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\n"
    head += "FILE_SCHEMA(('CONFIG_CONTROL_DESIGN'));"
    return "\n".join(
        ["ISO-10303-21;\nHEADER;", head, "ENDSEC;\nDATA;", *rows, "ENDSEC;\nEND-ISO-10303-21;\n"]
    )


def collada(scale, up):
    mesh = slab(scale).apply_transform(Z_TO_Y if up == "Y" else np.eye(4))
    text = mesh.export(file_type="dae").decode()
    stated = f'<unit meter="{1 / scale}"/><up_axis>{up}_UP</up_axis>'
    return text.replace("<up_axis>Y_UP</up_axis>", stated).encode()


FILES = {
    "metres.stl": lambda: slab().export(file_type="stl"),
    "millimetres.STL": lambda: slab(1000).export(file_type="stl_ascii").encode(),
    "millimetres.obj": lambda: slab(1000).export(file_type="obj").encode(),
    "y_up.glb": lambda: slab().apply_transform(Z_TO_Y).export(file_type="glb"),
    "z_up_cm.dae": lambda: collada(100, "Z"),
    "y_up.dae": lambda: collada(1, "Y"),
    "millimetres.step": lambda: step_box("wall", LOW * 1000, HIGH * 1000).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_wall_in_any_format_stands_in_the_same_place_and_shields_the_same(name, build, tmp_path):
    if name.endswith(".step"):
        pytest.importorskip("cascadio")
    (tmp_path / name).write_bytes(FILES[name]())

    built, scene = build(tmp_path / name)

    assert solid_bounds(scene) == pytest.approx(np.array([LOW, HIGH]), abs=1e-6)
    assert depth(scene) == pytest.approx(2, rel=1e-4)
    assert any("have no unit" in text for text in built.warnings) == (name[-3:] in "stl STL obj")
    values, x, y = served_map(tmp_path / "out")
    assert ((values == 100) == ((np.abs(x - 1.1) < 0.1) & (np.abs(y - 0.5) < 2.5))).all()


def test_a_size_that_suggests_no_unit_is_refused_until_one_is_given(build, tmp_path):
    slab(100).export(tmp_path / "wall.stl")

    with pytest.raises(InputError, match="a size of 500 suggests none"):
        build(tmp_path / "wall.stl")
    assert depth(
        build(tmp_path / "wall.stl", "unit: cm\nparts: {wall: {material: {mu: 5 1/m}}}")[1]
    ) == pytest.approx(1, rel=1e-4)


def test_materials_go_by_name_across_folders_and_assemblies(build, tmp_path):
    (tmp_path / "cad/Civil").mkdir(parents=True)
    slab().export(tmp_path / "cad/Civil/wall <1> & co.stl")
    scene = trimesh.Scene()
    for name, shift in (("Lead_Door", 1), ("curtain", 2)):
        scene.add_geometry(slab(shift=shift).apply_transform(Z_TO_Y), node_name=name)
    scene.export(tmp_path / "cad/cell.glb")
    rules = "civil: {material: {mu: 1 1/m}}, '*door': {material: {mu: 10 1/m}}, roof: lead"

    built, scene = build(tmp_path / "cad", f"unit: m\nparts: {{{rules}}}")

    assert [depth(scene, x) for x in (1.5, 2.5, 3.5)] == pytest.approx([0.2, 2.2, 2.2], rel=1e-3)
    unmatched, bare = built.warnings
    assert "r.yaml:3: 'roof' matches no part" in unmatched
    assert bare.endswith("shield nothing: cell/curtain")
    assert_valid_sdf(tmp_path / "out/world.sdf")


def test_a_damaged_part_is_repaired_and_a_sheet_needs_a_thickness(build, tmp_path):
    pytest.importorskip("manifold3d")
    ball = trimesh.creation.icosphere(4, 0.5).apply_translation((2, 0, 1))
    faces = np.vstack([ball.faces[1:2000], ball.faces[2000:, ::-1], ball.faces[5:9]])
    trimesh.Trimesh(ball.vertices, faces, process=False).export(tmp_path / "ball.stl")
    sheet = slab()
    sheet.update_faces(sheet.face_normals[:, 0] > 0.5)
    sheet.export(tmp_path / "sheet.stl")

    built, scene = build(tmp_path / "ball.stl")

    assert depth(scene) == pytest.approx(10, rel=0.002)
    assert any("the part 'ball'" in text and "hole" in text for text in built.warnings)
    assert not scene.warnings
    with pytest.raises(InputError, match=r"sheet\.stl: the part 'sheet': .*thickness"):
        build(tmp_path / "sheet.stl")
    thick = "parts: {sheet: {material: {mu: 100 1/m, thickness: 5 mm}}}"
    assert depth(build(tmp_path / "sheet.stl", thick)[1]) == pytest.approx(0.5, rel=1e-3)


def test_the_physics_gets_a_light_shape_that_keeps_the_doorway(build, tmp_path):
    pytest.importorskip("manifold3d")
    ring = trimesh.creation.annulus(1.0, 1.3, 2.0, sections=720).apply_translation((0, 0, 1))
    ring.export(tmp_path / "ring.stl")

    _, scene = build(tmp_path / "ring.stl")

    light = trimesh.load(tmp_path / "out/collisions/ring.obj")
    assert len(light.faces) < len(ring.faces) / 10
    samples = trimesh.sample.sample_surface(light, 300, seed=0)[0]
    sides = samples[np.abs(samples[:, 2] - 1) < 0.95]
    assert np.abs(np.abs(np.hypot(*sides[:, :2].T) - 1.15) - 0.15).max() < 0.03
    assert depth(scene) == pytest.approx(3, rel=1e-3)
    text = (tmp_path / "out/world.sdf").read_text()
    assert [line for line in text.splitlines() if "<collision" in line and "meshes/" in line] == []


def test_a_thin_tank_is_not_simplified_away(build, tmp_path):
    pytest.importorskip("manifold3d")
    trimesh.creation.annulus(1.0, 1.003, 2.0, sections=720).export(tmp_path / "tank.stl")

    build(tmp_path / "tank.stl")

    light = trimesh.load(next((tmp_path / "out").glob("*/tank.obj")))
    assert light.area == pytest.approx(2 * 2 * math.pi * 2, rel=0.05)


def test_a_source_fills_its_part_and_the_output_may_lie_among_the_parts(gzrad, tmp_path, write):
    pytest.importorskip("manifold3d")
    trimesh.creation.icosphere(3, 0.6).export(tmp_path / "tank.obj")
    recipe = (
        "{version: 1, unit: m, pose: [0, 0, 5], parts: {tank: {material: {mu: 0 1/m}}}, "
        "sources: [{in: tank, volume: body, rate_at_1m: 400 cps}]}"
    )
    command = ["world", "cad", tmp_path, write(recipe, "r.yaml"), "-o", tmp_path / "out", "--json"]

    result = json.loads(gzrad(*command)[1])
    first = contents(tmp_path / "out")
    gzrad(*command)

    assert float(load_scene(result["world"]).field([0, 0, 25])) == pytest.approx(1, rel=0.02)
    assert "Move the model with 'pose'" in result["warnings"][0]
    assert contents(tmp_path / "out") == first


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.step", "ISO-10303-21;", "no STEP file"),
        ("a.stl", "", "a.stl: the file is empty"),
        ("a.dwg", "x", "no DAE, STL"),
        ("notes/readme.txt", "x", "holds no DAE"),
    ],
)
def test_a_bad_file_is_named(name, content, message, write, tmp_path):
    if name.endswith(".step"):
        pytest.importorskip("cascadio")
    write(content, name)

    with pytest.raises(InputError, match=message):
        build_cad(tmp_path / name.partition("/")[0])
