"""Dents, bulges, rust and noise, measured on the files with trimesh and Pillow."""

import io
import math
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from aged_worlds import DRUM, age, of_kind, one_item, start
from plans import blank, build, recipe
from radiation_core.transforms import from_xyz_rpy
from world_builder.ageing.surfaces import split
from world_builder.site.meshes import Triangles, to_obj
from world_builder.site.records import Item, MeshGeometry, SiteSolid

SMOOTH = "unique: {roughness: 0}\n"
CRATE = "c: {drawn: blue, model: box, size: [1.2, 1, 0.8], material: steel, colour: blue}"


def seen(site, name="aged", index=-1):
    """Return a solid's mesh in the world, and its texture."""
    item = site.items[index]
    solid = next(solid for solid in item.solids if solid.name == name)
    mesh = trimesh.load(io.BytesIO(site.files[solid.shape.file]), "obj", process=False)
    mesh.apply_transform(from_xyz_rpy(*item.pose) @ from_xyz_rpy(*solid.pose))
    return mesh, np.asarray(Image.open(io.BytesIO(site.files[solid.texture])).convert("RGB"))


def colours_on(mesh, texture):
    """Return the colours at points that are spread evenly over the surface."""
    points, faces = trimesh.sample.sample_surface(mesh, 40_000, seed=1)
    mix = trimesh.triangles.points_to_barycentric(mesh.triangles[faces], points)
    u, v = np.einsum("nk,nkj->jn", mix, mesh.visual.uv[mesh.faces[faces]])
    return texture[((1 - v) * len(texture)).astype(int), (u * texture.shape[1]).astype(int)]


def radii(mesh):
    side = mesh.vertices[np.abs(mesh.vertices[:, 2] - 0.44) < 0.43]
    return side, np.hypot(*side[:, :2].T)


def test_a_dent_has_its_depth_and_radius_at_the_listed_place(tmp_path):
    text = SMOOTH + "dents: {chance: 100%, depth: 3 cm, radius: 15 cm}"

    site, _, (change,) = age(tmp_path, one_item(tmp_path), text)

    points, distances = radii(seen(site)[0])
    assert 0.29 - distances.min() == pytest.approx(0.03, abs=2e-5) == change["depth"]
    bottom = np.array(change["position"]) - 0.03 * np.array(change["normal"])
    assert points[distances.argmin()] == pytest.approx(bottom, abs=1e-4)
    touched = np.linalg.norm(points[distances < 0.2899] - change["position"], axis=1)
    assert 0.12 < touched.max() < 0.15


def test_a_box_is_made_dense_and_dented_where_asked(tmp_path):
    text = SMOOTH + "dents: {chance: 100%, depth: 4 cm, radius: 0.2, at: [0.6, 0.1, 0.5]}"

    site, _, (change,) = age(tmp_path, one_item(tmp_path, CRATE), text)

    mesh = seen(site)[0]
    x, y, z = mesh.vertices.T
    assert x[(x > 0) & (np.abs(y) < 0.45) & (np.abs(z - 0.4) < 0.35)].min() == pytest.approx(0.56)
    assert change["position"] == pytest.approx([0.6, 0.1, 0.5], abs=0.04)
    # The integral of h cos²(π d / 2 r) over a disc is h r² (π / 2 - 2 / π).
    lost = 0.04 * 0.2**2 * (math.pi / 2 - 2 / math.pi)
    assert 1.2 * 0.8 - mesh.volume == pytest.approx(lost, rel=0.03)


def test_splitting_long_triangles_leaves_no_crack():
    pipe = trimesh.creation.cylinder(0.1, 3, sections=12)

    corners = split(pipe.triangles, 0.08)

    dense = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners))
    assert dense.is_watertight and dense.volume == pytest.approx(pipe.volume)
    assert dense.edges_unique_length.max() <= 0.08
    assert split(pipe.triangles, 0.08, len(corners) - 1) is None


def test_a_bulge_grows_to_its_height_and_the_label_stays_on_top(tmp_path):
    text = SMOOTH + "bulges: {chance: 100%, height: 15 mm, at: [0.29, 0, 0.44]}"

    site, _, changes = age(tmp_path, one_item(tmp_path), text, 2)

    points, distances = radii(seen(site)[0])
    assert [change["height"] for change in changes] == pytest.approx([0.015, 0.03])
    assert distances.max() - 0.29 == pytest.approx(0.03, abs=2e-5)
    assert distances[points[:, 0] < -0.28].max() - 0.29 == pytest.approx(0.015, abs=1e-3)
    for corner in seen(site, "label")[0].vertices:
        under = np.linalg.norm(points - corner, axis=1).argmin()
        assert 0 < math.hypot(*corner[:2]) - distances[under] < 0.01


@pytest.mark.parametrize("entry", [DRUM.replace("}", ", colour: blue}"), CRATE])
def test_rust_takes_its_share_grows_where_it_was_and_keeps_to_its_colours(entry, tmp_path):
    text = 'corrosion: {chance: 100%, growth: 15%, colours: ["#501408", "#b45a28"]}'
    ageing, before = start(tmp_path, one_item(tmp_path, entry), text), False

    for generation in (1, 2, 3):
        (change,) = ageing.advance()

        colours = colours_on(*seen(ageing.site())).astype(int)
        rusty = colours[:, 0] > colours[:, 2]  # The paint is blue, even where rust has run over it.
        # 40,000 points give a share to 0.0025.
        assert rusty.mean() == pytest.approx(0.15 * generation, abs=0.01)
        assert change["share"] == pytest.approx(0.15 * generation)
        assert (colours[rusty] >= (80, 20, 8)).all() and (colours[rusty] <= (180, 90, 40)).all()
        assert np.ptp(colours[rusty, 0]) > 50 and not (before & ~rusty).any()
        before = rusty


def test_a_mesh_rusts_by_its_area_and_concrete_does_not(tmp_path):
    ring = trimesh.creation.annulus(0.3, 0.5, 0.6)
    site = one_item(tmp_path)
    site.files["ring.obj"] = to_obj(Triangles(ring.vertices, ring.faces))
    parts = [
        Item(
            name,
            "part",
            solids=(SiteSolid("body", MeshGeometry("ring.obj"), material={"name": name}),),
        )
        for name in ("concrete", "steel")
    ]
    text = "corrosion: {chance: 100%, growth: 30%}"

    aged, _, (change,) = age(tmp_path, replace(site, items=tuple(parts)), text)

    colours = colours_on(*seen(aged)).astype(int)
    assert (colours[:, 2] <= 36).mean() == pytest.approx(0.3, abs=0.015)
    assert (change["item"], change["area"]) == ("steel", pytest.approx(0.3 * ring.area))


def test_discolouring_takes_the_paint_towards_its_colour(tmp_path):
    text = "unique: {mottle: 0%}\ndiscolouring: {chance: 100%, growth: 20%, colour: red}"

    site, _, changes = age(tmp_path, one_item(tmp_path, CRATE), text, 2)

    assert of_kind(changes, "discolouring")[-1]["share"] == pytest.approx(0.4)
    assert colours_on(*seen(site)).mean(axis=0) / 255 == pytest.approx([0.4, 0, 0.6], abs=0.04)


def test_copies_differ_within_the_roughness_and_share_their_files(tmp_path):
    pixels = blank()
    pixels[20, 5:55:8] = (0, 0, 255)
    site = build(tmp_path, pixels, recipe(DRUM)).site

    aged, _, _ = age(tmp_path, site, "unique: {roughness: 2 mm, patterns: 3}", 0)

    looks = [item.solids[-1] for item in aged.items[1:]]
    assert len({look.shape for look in looks}) == len({look.texture for look in looks}) == 3
    assert len({look.pose for look in looks}) == len({look.colour for look in looks}) == 7
    for index, item in enumerate(aged.items[1:], start=1):
        mesh, texture = seen(aged, index=index)
        errors = radii(mesh.apply_translation(-np.array(item.pose[:3])))[1] - 0.29
        assert 0.001 < np.abs(errors).max() < 0.00202 and texture.std() > 1
        assert item.solids[0] == replace(site.items[index].solids[0], visible=False)
