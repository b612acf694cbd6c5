import json
import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import InputError, OutOfDataWarning
from radiation_core.reading import Flag
from sdf_text import detector, model, solid_angle, source, wall, world

AXES = np.array([0, 1, 2.5, 4]), np.array([-2.0, 0, 2]), np.array([0.0, 3])
NODES = np.stack(np.meshgrid(*AXES, indexing="ij"), axis=-1)
INSIDE = np.random.default_rng(0).uniform([0, -2, 0], [4, 2, 3], (50, 3))


def plane(points):
    """Linear interpolation gives this exactly, however the points are arranged."""
    return 100 + points @ [3, 5, 7]


def csv(write, points, header="x,y,z,cps", scale=1):
    rows = np.column_stack([points, scale * plane(points)]).tolist()
    write("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "f.csv")
    return "<field>f.csv</field>"


def scene_with(write, settings, *more, at=()):
    return load_scene(write(world(model("m", source(strength=settings), at=at), *more)))


@pytest.mark.parametrize("form", ["npz", "npy", "lattice", "scatter"])
def test_each_form_of_file_gives_the_field(write, tmp_path, form):
    nodes = np.random.default_rng(1).permutation(NODES.reshape(-1, 3))
    if form == "npz":
        x, y, z = AXES
        np.savez(
            tmp_path / "f.npz", x=x[::-1], y=y, z=z, values=plane(NODES)[::-1] * 60, unit="cpm"
        )
        settings = "<field>f.npz</field>"
    elif form == "npy":
        np.save(
            tmp_path / "f.npy",
            plane(np.moveaxis(np.indices((5, 3, 2)), 0, -1) * [1, 2, 3] + [0, -2, 0]),
        )
        settings = (
            "<field>f.npy</field><unit>cps</unit><origin>0 -2 0</origin><spacing>1 2 3</spacing>"
        )
    elif form == "lattice":
        settings = csv(write, nodes, "X,Y,Z,Rate (kcps)", 1e-3)
    else:
        settings = csv(write, np.vstack([nodes, INSIDE[:9] / 2]))

    np.testing.assert_allclose(scene_with(write, settings).field(INSIDE), plane(INSIDE), rtol=1e-6)


def test_a_field_turns_with_its_model_adds_to_ours_and_is_not_shielded_again(write):
    settings = csv(write, NODES.reshape(-1, 3))
    ours = model("s", source(1000), at=(0, 2, 1))

    scene = scene_with(write, settings, ours, wall(x=9.5), at=(10, 0, 0, 0, 0, math.pi / 2))

    expected = plane(np.array([2, 1, 1])) + 1000 * solid_angle(9)
    assert scene.field([9, 2, 1]) == pytest.approx(expected)
    assert sum(share.value for share in scene.explain([9, 2, 1])) == pytest.approx(expected)


def test_outside_the_data_is_never_silent_unless_asked(write, gzrad):
    settings = csv(write, NODES.reshape(-1, 3))
    scene = scene_with(write, settings, model("p", detector(), at=(9,)))
    sampler = Sampler(scene)
    sampler.advance(0)

    with pytest.warns(OutOfDataWarning, match="1 of 2 points"):
        assert scene.field([[9, 0, 0], [4, 0, 0]]).tolist() == [0, 112]
    assert [s.reading.flags for s in sampler.advance(0.2)] == [Flag.OUT_OF_DATA] * 2
    _, out, _ = gzrad("probe", scene.files[0], "--at", 9, 0, 0, "--json")
    assert "outside an imported field" in json.loads(out)["warnings"][0]
    assert scene_with(write, settings + "<outside>nearest</outside>").field([9, 0, 0]) == 112


def test_a_survey_at_one_height_holds_at_every_height_and_says_so(write):
    flat = np.vstack([NODES[:, :, 0].reshape(-1, 3), [[0.3, 0.3, 0]]])

    scene = scene_with(write, csv(write, flat))

    assert scene.field([1, 1, 8]) == pytest.approx(108)
    assert "hold at every z" in scene.warnings[0]


def test_a_directional_detector_sees_the_field_from_all_sides(write):
    halves = '<sensitivity type="table" angles="0 180 deg" factors="1 0"/>'

    scene = scene_with(
        write, csv(write, NODES.reshape(-1, 3)), model("p", detector(settings=halves))
    )

    assert scene.field([0, 0, 0], "gamma") == pytest.approx(50, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("x,y,z,value\n0,0,0,1\n1,0,0,2", "", "no unit"),
        ("x,y,z,cps,cpm\n0,0,0,1,60\n1,0,0,2,120", "", "name the column"),
        ("x,y,z,cps\n0,0,0,1\n1,0,0,2", "<unit>cpm</unit>", "but the file says cps"),
        ("x,y,z,cps\n0,0,0,1\n1,0,0,-2", "", "f.csv:3: column 'cps' is negative"),
        ("x,y,z,cps\n0,0,0,1\n1,1,1,2\n2,2,2,2", "", "fill no space"),
    ],
)
def test_a_doubtful_table_is_refused(write, text, more, cause):
    write(text, "f.csv")

    with pytest.raises(InputError, match=cause):
        scene_with(write, f"<field>f.csv</field>{more}")


@pytest.mark.parametrize(
    ("values", "cause"),
    [(np.full((4, 3, 2), np.nan), r"at \(0, 0, 0\) is nan"), (np.ones((2, 3, 4)), "`x` needs 2")],
)
def test_a_doubtful_array_is_refused(write, tmp_path, values, cause):
    np.savez(tmp_path / "f.npz", **dict(zip("xyz", AXES, strict=True)), values=values, unit="cps")

    with pytest.raises(InputError, match=cause):
        scene_with(write, "<field>f.npz</field>")
