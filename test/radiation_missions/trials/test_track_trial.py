import json

import pytest

from needs import needs_gazebo
from radiation_missions.trials.track.scenarios import staged
from radiation_missions.trials.track.trial import TrackTrial

BEND = "x,y\n-2,1\n-0.5,1\n-0.5,1\n0.5,1.5\n"
WALL = """<sdf version="1.9"><world name="w">
<spherical_coordinates><latitude_deg>49</latitude_deg><longitude_deg>16</longitude_deg>
</spherical_coordinates><model name="wall"><static>true</static><link name="l"><collision name="c">
<pose>2 0 0 0 0 0</pose><geometry><box><size>0.2 30 2</size></box></geometry>
</collision></link></model></world></sdf>"""


@pytest.fixture
def track(gzrad, tmp_path):
    options = "--seeds", 1, "--workers", 1, "--transport", "off", "-o", tmp_path / "out", "--json"
    return lambda *more: gzrad("trial", "track", *options, *more)


def test_every_controller_follows_a_line_and_takes_the_dose_of_the_formula(track, write):
    status, out, _ = track("--waypoints", write("x,y\n-1,4\n1,4\n", "line.csv"))

    result = json.loads(out)
    assert status == 0
    assert [run["method"] for run in result["runs"]] == [*result["summary"]]
    assert [*result["summary"]] == ["t-pi", "lq-pi", "lq-lq"]
    for run in result["runs"]:
        assert run["success"] and run["path_rmse"] <= run["rmse"] < 0.02
        # The source gives 250 cps at 1 m, and is from 4 m to √17 m away. The background is 200.
        assert 250 / 17.2 < run["dose"] / run["time"] - 200 < 250 / 16


@needs_gazebo
def test_in_gazebo_a_bend_is_followed_within_five_centimetres(track, write, env):
    status, out, err = track(
        "--sim", "gazebo", "--methods", "t-pi", "--waypoints", write(BEND, "bend.csv")
    )

    assert status == 0, err
    (run,) = json.loads(out)["runs"]
    assert run["success"] and 0 < run["rmse"] < 0.05


@needs_gazebo
def test_in_gazebo_it_does_not_stall_in_a_tight_bend_on_uneven_ground(track, env):
    options = ["--world", "outdoor", "--path", "lanes", "--first-seed", 2, "--methods", "lq-pi"]

    status, out, err = track("--sim", "gazebo", *options)

    assert status == 0, err
    (run,) = json.loads(out)["runs"]
    # A stall of one second puts it 0.5 m behind.
    assert run["success"] and run["worst"] < 0.25


def test_it_runs_outdoors_where_sources_are_given_by_their_activity(track, write):
    line = write("x,y\n-14,0\n-13.5,0\n", "line.csv")

    status, out, err = track("--world", "outdoor", "--methods", "t-pi", "--waypoints", line)

    assert status == 0, err
    (run,) = json.loads(out)["runs"]
    assert run["success"] and run["dose"] / run["time"] > 200


def test_a_drawn_path_keeps_clear_of_a_wall(write):
    with staged(TrackTrial(world=write(WALL)), 0) as (_, trajectory):
        assert trajectory.points[:, 0].max() < 1.9 - 0.52


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,1\n1,1\n", "path.csv: all the waypoints are in one place"),
        ("x,y\n", "path.csv"),
        ("x,y\n0,0\n1,east\n", "path.csv:3"),
        # 0.00005° is 3.7 m east of the world's origin, beyond the wall.
        ("latitude,longitude\n49,16\n49,16.00005\n", "--waypoints: the spline through them meets"),
    ],
)
def test_bad_waypoints_get_one_error(track, write, text, cause):
    status, out, err = track("--world", write(WALL), "--waypoints", write(text, "path.csv"))

    assert (status, out) == (2, "") and cause in err


@pytest.mark.parametrize("option", [("--speed", "nan"), ("--world", "outdor")])
def test_a_bad_option_is_named(track, option):
    status, _, err = track(*option)

    assert status == 2 and option[0] in err
