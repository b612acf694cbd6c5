"""The install on a machine that has its own packages, and what is said when it has gone wrong."""

import json
import os
import re
import shlex
import subprocess
import sys
from importlib import metadata
from xml.etree import ElementTree

import pytest

from manual import ROOT, commands

# How numba fails beside Ubuntu 24.04's coverage.
CAUSE = "module 'coverage.types' has no attribute 'Tracer'"
KEYS = {key.text: key for key in ElementTree.parse(ROOT / "package.xml").findall("exec_depend")}
PIP = [shlex.split(line) for line in commands("install.md") if "pip install" in line]
GZRAD = ["-m", "radiation_core.cli.main"]


def name_of(requirement):
    return re.match(r"[\w-]*", requirement)[0].lower()


@pytest.fixture
def python(write, tmp_path):
    """Run Python with some modules of the test's own, which hide those that are installed."""

    def run(arguments, modules, **variables):
        for name, text in modules.items():
            write(text, f"modules/{name}.py")
        path = os.pathsep.join([str(tmp_path / "modules"), os.environ.get("PYTHONPATH", "")])
        env = {**os.environ, "PYTHONPATH": path, **variables}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    return run


def test_rosdep_and_the_manuals_pip_commands_install_every_requirement():
    rosdep = {"opencv-python-headless": "opencv", "pillow": "pil", "pyyaml": "yaml"}
    rosdep["beautifulsoup4"] = "bs4"
    required = {name_of(r) for r in metadata.requires("gazebo_radiation") if "extra" not in r}

    by_rosdep = {n for n in required if {n, f"python3-{rosdep.get(n, n)}"} & KEYS.keys()}
    by_pip = {name_of(word) for line in PIP for word in line}

    assert required - by_rosdep - by_pip == set()
    assert "numba" not in by_rosdep  # Ubuntu 24.04 has no python3-numba.
    assert [key for key in KEYS if key.endswith("-pip") and key != "python3-pip"] == []


def test_pip_renews_coverage_for_numba_and_installs_nothing_for_roentgen():
    lines = {name_of(word): line for line in PIP for word in line}

    assert "coverage>=7.6.1" in lines["numba"]
    assert "--no-deps" in lines["roentgen"]


@pytest.mark.parametrize("library", ["sim", "transport", "msgs"])
def test_gazebo_comes_from_the_vendor_packages_which_humble_lacks(library):
    assert KEYS[f"gz_{library}_vendor"].get("condition") == "$ROS_DISTRO != humble"


@pytest.mark.parametrize(
    "line", ["from gazebo_radiation import load_scene", "from world_builder import build_cad"]
)
def test_a_lazy_import_tells_why_numba_did_not_import(python, line):
    done = python(["-c", line], {"numba": f"raise AttributeError({CAUSE!r})"})

    last = done.stderr.splitlines()[-1]
    assert last.startswith("ImportError: numba cannot be imported") and CAUSE in last


def test_a_command_tells_in_one_line_why_numba_did_not_import(python):
    probe = [*GZRAD, "probe", "worlds/slabs.sdf", "--at", "1", "0", "0.5"]

    done = python(probe, {"numba": f"raise AttributeError({CAUSE!r})"})

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and CAUSE in line and "gzrad doctor" in line


def test_the_doctor_finds_the_libraries_that_are_installed(gzrad):
    status, out, _ = gzrad("doctor", "--json")

    checks = {check["name"]: check for check in json.loads(out)["checks"]}
    assert status == 0
    for name in ("numpy", "scipy", "numba", "roentgen"):
        assert (checks[name]["found"], checks[name]["fix"]) == (metadata.version(name), None)


def test_the_doctor_names_each_gap_and_its_fix(python, write, tmp_path):
    write("<package><version>1.3.9</version></package>", "share/nav2_costmap_2d/package.xml")
    modules = {"numba": f"raise AttributeError({CAUSE!r})", "gz": ""}
    folders = dict.fromkeys(["AMENT_PREFIX_PATH", "__EGL_VENDOR_LIBRARY_DIRS"], str(tmp_path))

    done = python([*GZRAD, "doctor", "--json"], modules, ROS_DISTRO="jazzy", **folders)

    gaps = {check["name"]: check for check in json.loads(done.stdout)["checks"] if not check["ok"]}
    assert done.returncode == 1
    assert CAUSE in gaps["numba"]["found"]
    pins = {f"{name}=={metadata.version(name)}" for name in ("numpy", "scipy")}
    assert {"coverage>=7.6.1", *pins} <= set(shlex.split(gaps["numba"]["fix"]))
    assert "ros-jazzy-gz-transport-vendor" in gaps["Gazebo's modules"]["fix"]
    assert gaps["Nav2"]["found"].startswith("1.3.9") and "navigation2" in gaps["Nav2"]["fix"]
    assert "libegl-mesa0" in gaps["EGL"]["fix"]


def test_on_humble_the_advice_is_that_only_the_layer_runs(python):
    code = "from gazebo_radiation.gazebo.modules import missing; print(missing())"

    done = python(["-c", code], {"gz": ""}, ROS_DISTRO="humble")

    assert "Fortress" in done.stdout and "The layer runs on Humble" in done.stdout


@pytest.mark.parametrize(
    ("before", "since"), [("1.1.19", "1.1.20"), ("1.3.9", "1.3.10"), ("1.4.2", "1.5.0")]
)
def test_each_series_of_nav2_takes_live_masks_from_the_release_that_the_manual_names(before, since):
    from gazebo_radiation.installation.robotics import takes_live_masks

    assert (takes_live_masks(before), takes_live_masks(since)) == (False, True)
