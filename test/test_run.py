"""The decisions that `./run` makes, and Gazebo started through it."""

import importlib.util
import json
import subprocess
import sys
import uuid
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(monkeypatch, tmp_path):
    loader = SourceFileLoader("run", str(ROOT / "run"))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("run", loader))
    loader.exec_module(module)
    module.calls = []
    module.call = lambda *command, **options: module.calls.append(list(map(str, command)))
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_DIRS", str(tmp_path / "system"))
    monkeypatch.setenv("XDG_CACHE_HOME", "/cache")
    return module


def add_driver(folder):
    folder.mkdir(parents=True)
    (folder / "50_mesa.json").touch()


def hide(monkeypatch, *names):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name not in names)


def test_the_environment_is_in_the_checkout(run):
    run.ROOT = Path("/src/radiation")
    assert run.home() == run.ROOT / ".venv"


@pytest.mark.parametrize("name", ["my clone", "clone(2)", "bob's"])
def test_gazebo_is_kept_out_of_paths_that_a_shell_would_split(run, monkeypatch, name):
    run.ROOT = Path("/src", name)
    assert run.home().parent == Path("/cache/gazebo_radiation")
    monkeypatch.setenv("XDG_CACHE_HOME", "/my cache")
    with pytest.raises(SystemExit, match="XDG_CACHE_HOME"):
        run.home()


def test_a_python_without_pip_borrows_it_or_says_what_to_install(run, monkeypatch, tmp_path):
    hide(monkeypatch, "pip")
    assert run.python_with_pip(tmp_path) == tmp_path / "bin/python"
    hide(monkeypatch, "pip", "ensurepip")
    for step in (run.python_with_pip, run.create_venv):
        with pytest.raises(SystemExit, match="python3-venv"):
            step(tmp_path)


@pytest.mark.parametrize("system_has_driver", [False, True])
def test_mesa_is_supplied_only_where_the_system_has_none(run, tmp_path, system_has_driver):
    if system_has_driver:
        add_driver(tmp_path / "system")
    run.create_conda(tmp_path)
    assert any(word.startswith("mesa") for word in run.calls[-1]) != system_has_driver
    add_driver(own := tmp_path / "share/glvnd/egl_vendor.d")
    used = run.environment(tmp_path, own_ros=False)["__EGL_VENDOR_LIBRARY_DIRS"]
    assert Path(used) == (tmp_path / "system" if system_has_driver else own)


def test_an_interrupted_set_up_starts_afresh_and_a_finished_one_is_kept(run, tmp_path):
    prefix = tmp_path / "conda"
    prefix.mkdir()
    (prefix / "half").touch()
    run.create_conda = Path.mkdir
    run.set_up(prefix, own_ros=False)
    first = list(run.calls)
    run.set_up(prefix, own_ros=False)
    assert not (prefix / "half").exists()
    assert first and run.calls == first


def test_the_type_of_tf_is_the_one_that_a_real_ros_2_has():
    if Path(sys.prefix) != ROOT / ".venv/conda":
        pytest.skip("needs the environment that ./run builds")
    from rosbags.typesys import Stores, get_typestore

    name = "tf2_msgs/msg/TFMessage"
    built = json.loads(Path(sys.prefix, "share", f"{name}.json").read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in built["type_hashes"]}

    assert hashes[name] == get_typestore(Stores.ROS2_JAZZY).hash_rihs01(name)


def test_gazebo_starts_from_a_shell_and_not_only_from_python(run):
    if Path(sys.prefix) != ROOT / ".venv/conda":
        pytest.skip("needs the environment that ./run builds")
    env = run.environment(Path(sys.prefix), own_ros=False)
    env.update(GZ_PARTITION=uuid.uuid4().hex, GZ_IP="127.0.0.1")
    command = ["gz", "sim", "-s", "-r", "--iterations", "10", str(ROOT / "worlds/slabs.sdf")]
    subprocess.run(run.activated(command), env=env, check=True, timeout=120)
