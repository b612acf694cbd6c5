"""Where files are looked for, and what is too much."""

import pytest

from gazebo_radiation import load_scene
from radiation_core.errors import InputError
from sdf_text import model, sdf, source, world

FUEL = "https://fuel.gazebosim.org/1.0/OpenRobotics/models/Oil Drum"


def can(write, folder, x):
    write(sdf(model("old", source(at=(-1,)))), f"{folder}/old.sdf")
    write(sdf(model("can", source(at=(x,)))), f"{folder}/can.sdf")
    versions = '<sdf version="1.10">can.sdf</sdf><sdf version="1.9">old.sdf</sdf>'
    write(f"<model>{versions}</model>", f"{folder}/model.config")


def found_x(write, uri):
    scene = load_scene(write(world(f"<include><uri>{uri}</uri></include>"), "deep/down/w.sdf"))
    return scene.pose_of(scene.sources[0])[0, 3]


@pytest.mark.parametrize(
    ("variable", "folder", "uri"),
    [
        ("GZ_SIM_RESOURCE_PATH", "root/can", "model://can"),
        ("SDF_PATH", "root/can", "model://can/can.sdf"),
        ("GAZEBO_MODEL_PATH", "root/can", "model://can"),
        ("AMENT_PREFIX_PATH", "root/share/parts/can", "package://parts/can"),
        ("GZ_SIM_RESOURCE_PATH", "root/parts/can", "package://parts/can"),
        ("UNUSED", "deep/my can", "../my%20can"),
    ],
)
def test_a_model_is_found_where_gazebo_looks(write, monkeypatch, tmp_path, variable, folder, uri):
    can(write, folder, 4)
    monkeypatch.setenv(variable, f"/nowhere:{tmp_path / 'root'}")

    assert found_x(write, uri) == 4


def test_the_fuel_cache_gives_the_newest_version_or_the_one_named(write, monkeypatch, tmp_path):
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", str(tmp_path / "fuel"))
    with pytest.raises(InputError, match=f"gz fuel download -u '{FUEL}'"):
        found_x(write, FUEL)
    for version in (2, 10):
        can(write, f"fuel/fuel.gazebosim.org/openrobotics/models/oil drum/{version}", version)

    assert found_x(write, FUEL) == 10
    assert found_x(write, f"{FUEL}/2") == 2
    assert found_x(write, FUEL.replace("gazebosim", "ignitionrobotics").replace(" ", "%20")) == 10


def test_includes_that_multiply_are_refused_before_they_are_made(write):
    write(sdf(model("m")), "0.sdf")
    for level in range(1, 12):
        copies = [
            f"<include><uri>{level - 1}.sdf</uri><name>c{i}</name></include>" for i in range(10)
        ]
        path = write(sdf('<model name="m">', *copies, "</model>"), f"{level}.sdf")

    with pytest.raises(InputError, match="more parts than the limit"):
        load_scene(path)


def test_a_long_chain_of_includes_is_refused(write):
    write(sdf(model("m")), "0.sdf")
    for level in range(1, 50):
        path = write(
            sdf(f'<model name="m"><include><uri>{level - 1}.sdf</uri></include></model>'),
            f"{level}.sdf",
        )

    with pytest.raises(InputError, match="deeper than the limit of 32"):
        load_scene(path)


CHAIN = "".join(f'<frame name="f{i}" attached_to="f{i + 1}"/>' for i in range(999))
CROWD = f"<population>{model('m')}<model_count>1e9</model_count><distribution/></population>"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (world('<model name="m">' * 5000 + "</model>" * 5000), "nested deeper than the limit"),
        ('<!DOCTYPE sdf [<!ENTITY a "aaaa">]>' + world("&a;"), "entities are not supported"),
        (world(f'<model name="m">{CHAIN}</model>'), "chain of frames is longer than the limit"),
        (world(CROWD), "more parts than the limit"),
        (world(" " * 65 * 2**20), "larger than the limit of 64 MiB"),
    ],
    ids=["nesting", "entities", "frames", "population", "size"],
)
def test_input_past_a_limit_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        load_scene(write(text))
