import json
from pathlib import Path

import pytest

from radiation_missions.simulation.rooms import open_ground


@pytest.mark.parametrize("mission", ["avoid", "explore", "search", "track"])
@pytest.mark.parametrize("x", ["nan", "1e300"])
def test_every_trial_refuses_a_start_that_is_nowhere(gzrad, tmp_path, mission, x):
    status, out, err = gzrad("trial", mission, "--start", x, 0, "-o", tmp_path)

    assert (status, out) == (2, "") and "--start: it needs two finite numbers" in err


@pytest.mark.parametrize("mission", ["search", "track"])
def test_a_misspelt_world_gets_the_nearest_shipped_one(gzrad, tmp_path, mission):
    status, _, err = gzrad("trial", mission, "--world", "outdor", "-o", tmp_path)

    assert status == 2 and "Did you mean 'outdoor'" in err


def test_a_relative_world_is_made_absolute_and_a_setting_that_is_off_is_reported(
    gzrad, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("yard.sdf").write_text(open_ground().sdf())
    Path("line.csv").write_text("x,y\n0,4\n0.5,4\n")
    options = ["--world", "yard.sdf", "--waypoints", "line.csv", "--feedforward", "off"]

    status, out, err = gzrad("trial", "track", *options, "--seeds", 1, "--workers", 1, "--json")

    assert status == 0, err
    page = Path(json.loads(out)["report"]).read_text()
    assert str(tmp_path / "yard.sdf") in page and ">feedforward<" in page and ">off<" in page
