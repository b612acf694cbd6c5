import json
import math
import subprocess
import sys

import numpy as np
import pytest
import yaml
from PIL import Image

from radiation_core.resources import share_path
from sdf_text import box, collision, material, model, mu, nuclide, solid_angle, source, wall, world

SLABS = share_path("worlds/slabs.sdf")


def result(gzrad, *arguments):
    status, out, err = gzrad(*arguments, "--json")
    assert status == 0, err
    return json.loads(out)


def test_check_lists_the_world_and_weighs_what_has_a_density(gzrad, write):
    block = model("block", collision(box(1, 2, 0.5), mu(18, 'density="2300 kg/m3"')))

    listed = result(gzrad, "check", write(world(block, model("s", source(), at=(1, 2, 3)))))

    assert listed["solids"][0]["mass"] == pytest.approx(2300)
    assert listed["sources"][0]["position"] == [1, 2, 3]
    assert listed["detectors"] == listed["warnings"] == []


def test_probe_explains_each_source_and_solid(gzrad):
    probed = result(gzrad, "probe", SLABS, "--at", -2, 0, 0.5, "--explain")

    (share,) = probed["explain"][0]
    assert probed["values"] == [pytest.approx(1000 * solid_angle(2) * math.exp(-0.18943 * 5))]
    assert (probed["unit"], share["distance"]) == ("cps", 2)
    assert [(c["solid"], round(c["length"], 9)) for c in share["crossed"]] == [
        ("concrete_5cm::slab::shape", 0.05)
    ]
    assert "0.05 m of concrete_5cm" in gzrad("probe", SLABS, "--at", -2, 0, 0.5, "--explain")[1]


def test_probe_takes_points_from_a_file(gzrad, write):
    points = write("x,y,z\n0,-1,0.5\n0,-3,0.5\n", "points.csv")

    values = result(gzrad, "probe", SLABS, "--points", points)["values"]

    assert values == pytest.approx([1000, 1000 * solid_angle(3)])


def test_map_writes_a_picture_an_array_and_a_nav2_map_that_agree(gzrad, write, tmp_path):
    path = write(world(model("s", source(), at=(0, 1)), wall()))
    options = "--z", 0.5, "--bounds", -2, -1, 4, 3, "--resolution", 0.5, "--upper", "1 kcps"

    mapped = result(gzrad, "map", path, "-o", tmp_path / "out", *options)

    values = np.load(tmp_path / "out/field.npy")
    description = yaml.safe_load((tmp_path / "out/field.yaml").read_text())
    costs = np.array(Image.open(tmp_path / "out" / description["image"]))[::-1]
    assert mapped["shape"] == [8, 12] == list(values.shape)
    assert description["origin"] == [-2, -1, 0]
    assert values[0, 1] == pytest.approx(1000 * solid_angle(math.hypot(1.25, 1.75, 0.5)))
    assert (costs[0, 1], costs.max()) == (round(99 * values[0, 1] / 1000), 99)
    assert Image.open(tmp_path / "out/field.png").width > 500


def test_map_never_writes_over_an_input(gzrad, write, tmp_path):
    config = write("version: 1\n", "field.yaml")

    status, _, err = gzrad("map", SLABS, "--z", 0, "-o", tmp_path, "--config", config)

    assert (status, config.read_text()) == (2, "version: 1\n")
    assert "this is an input" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["probe", SLABS], "either --at"),
        (["probe", SLABS, "--at", "nan", 0, 0], "finite"),
        (["probe", SLABS, "--at", 0, 0, 0, "--detector", "nope"], "unknown detector"),
        (["probe", "absent.sdf", "--at", 0, 0, 0], "absent.sdf: cannot read"),
        (["map", SLABS, "--z", 0, "-o", "unused", "--resolution", 1e-6], "limit"),
        (["prob"], "Did you mean 'probe'"),
    ],
)
def test_bad_arguments_get_one_line(gzrad, arguments, cause):
    status, out, err = gzrad(*arguments)

    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    "package", ["radiation_core", "gazebo_radiation", "radiation_layer", "radiation_missions"]
)
def test_importing_a_package_loads_nothing_heavy(package):
    heavy = {"numba", "trimesh", "gz", "rclpy", "matplotlib"}
    code = f"import sys, {package}; print(sorted({heavy} & sys.modules.keys()))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_dose_in_deep_shadow_comes_with_a_warning_of_scatter_round_it(gzrad, write):
    lead = model("lead", collision(box(0.1, 1, 1), material("lead")), at=(1,))
    path = write(world(model("s", nuclide()), lead))
    probe = "probe", path, "--transport", "off"

    behind, beside = (result(gzrad, *probe, "--at", x, 0, 0)["warnings"] for x in (2, -2))

    assert "round a corner" in behind[0]
    assert beside == []
