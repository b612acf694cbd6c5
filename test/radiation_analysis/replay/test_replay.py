import json

import numpy as np
import pytest

from manual import examples
from radiation_analysis.replay.parameter_file import read_parameters
from radiation_core.errors import InputError
from radiation_core.resources import share_path
from radiation_missions.simulation.rooms import Room

CORNERS = [(-3, -2), (3, -2), (3, 2), (-3, 2)]
WALLS = [*zip(CORNERS, CORNERS[1:] + CORNERS[:1], strict=True), ((1, -2), (1, 0))]
ROOM = Room(WALLS, [(-0.5, 1.0, 300.0)], (0, 0), (0, 0))
EVEN = """
import numpy as np

class Even:
    def __init__(self, grid, settings):
        self.grid, self.saturated = grid, np.zeros(grid.shape, bool)
    def add(self, measurement):
        return True
    def rates(self):
        return np.where(self.grid.centres()[..., 0] < 5, 30.0, np.nan)
    def uncertainties(self):
        return np.full(self.grid.shape, 1.0)
"""


@pytest.fixture
def call(gzrad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status, out, err = gzrad(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def decoded(bag):
    """Return the messages by topic, as MCAP's own reader and decoder give them."""
    reader, ros = (pytest.importorskip(name) for name in ("mcap.reader", "mcap_ros2.decoder"))
    topics = {}
    with open(f"{bag}/run.mcap", "rb") as file:
        opened = reader.make_reader(file, decoder_factories=[ros.DecoderFactory()])
        for _, channel, _, message in opened.iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(message)
    return topics


def walk(write, rate, header="x,y,cps"):
    rows = [(x, y) for y in np.arange(0.1, 10, 0.4) for x in np.arange(0.1, 10, 0.4)]
    return write("\n".join([header, *(f"{x},{y},{rate(x, y)}" for x, y in rows)]), "walk.csv")


@pytest.mark.parametrize(
    "errand", [["avoid", "--goal", 2, -1, "--drift", "5cm", "--field", "known"], ["explore"]]
)
def test_a_recorded_run_gives_its_live_estimate_when_replayed(call, write, errand):
    pytest.importorskip("rosbags")
    given = "--world", write(ROOM.sdf()), "--start", -2, -1, "--seeds", 1, "--methods", "ours"
    (run,) = call("trial", *errand, *given, "--record", "--workers", 1, "-o", "trial")["runs"]

    replayed = call("replay", run["bag"], "-o", "again")

    topics = decoded(run["bag"])
    wanted = {"/radiation/gamma", "/odom", "/tf", "/map", "/radiation/mask", "/plan", "/cmd_vel"}
    assert wanted <= topics.keys() and len(topics["/radiation/gamma"]) == run["time"]
    place = topics["/tf"][0].transforms[0].transform.translation
    assert (place.x, place.y) == pytest.approx((-2, -1), abs=0.01)
    live = np.frombuffer(bytes(topics["/radiation/estimate"][0].data), "<f4").reshape(-1, 4)
    again = np.loadtxt("again/estimate.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2))
    assert again == pytest.approx(live[:, [0, 1, 3]], rel=1e-4, abs=1e-5)
    assert replayed["has_walls"] and replayed["held_out"]["covered"] == 1
    surveyed = call("survey", run["bag"], "--topic", "radiation/gamma", "-o", "maps")
    assert surveyed["readings"] == run["time"]


def test_a_bag_does_not_choose_the_code_that_replays_it(call, gzrad, write):
    pytest.importorskip("rosbags")
    write(examples("own.md", "python")[0], "recorded_one_source.py")
    own = "--estimator", "recorded_one_source:OneSource"
    given = "--seeds", 1, "--methods", "ours", "--start", 4, 0, "--workers", 1, "--record"
    (run,) = call("trial", "avoid", *given, *own, "-o", "trial")["runs"]

    status, _, err = gzrad("replay", run["bag"], "-o", "again")

    assert status == 2 and "recorded with the estimator recorded_one_source:OneSource" in err
    assert call("replay", run["bag"], *own, "-o", "again")["readings"] == run["time"]


def test_the_scores_are_of_the_squares_that_have_an_estimate(call, write):
    write(EVEN, "even.py")
    survey = walk(write, lambda x, y: 100 if y < 2 else 30 if y < 9 else 10)

    scores = call("replay", survey, "--estimator", "even:Even", "-o", "out")["held_out"]

    assert scores == pytest.approx(
        {"squares": 50, "covered": 13 / 25, "error": 0}
        | {"within_two": 0.7, "too_low": 0.2, "held": 0.7}
    )


def test_a_reading_is_not_predicted_from_itself(call, write):
    given = "{estimator: interpolation, radius: 0.3}"  # The readings are 0.4 m apart.
    parameters = write(f"/**: {{ros__parameters: {given}}}", "layer.yaml")

    result = call("replay", walk(write, max), "--params", parameters, "-o", "out")

    assert result["held_out"]["covered"] == 0


def test_a_survey_in_grays_keeps_its_unit(call, write):
    survey = walk(write, lambda x, y: 2 + x / 10, "x,y,uGy/h")

    result = call("replay", survey, "--estimator", "interpolation", "-o", "out")

    assert result["unit"] == "µGy/h" and result["held_out"]["error"] < 0.02


def test_a_parameter_file_s_efficiency_holds_for_the_estimate_and_the_scores(call, write):
    survey = walk(write, lambda x, y: "40,weak", "x,y,cps,detector")
    given = "{estimator: interpolation, responses: [weak efficiency=0.5], publish_period: 1}"
    parameters = write(f"/robot/radiation_layer: {{ros__parameters: {given}}}", "layer.yaml")

    result = call("replay", survey, "--params", parameters, "-o", "out")

    rates = np.loadtxt("out/estimate.csv", delimiter=",", skiprows=1, usecols=2)
    assert rates == pytest.approx(80) and result["held_out"]["error"] == pytest.approx(0, abs=1e-9)


def test_an_estimator_that_raises_is_named_with_its_line(gzrad, write, monkeypatch):
    monkeypatch.chdir(write(EVEN.replace("return True", "return 1 / 0"), "raising.py").parent)

    status, _, err = gzrad("replay", walk(write, max), "--estimator", "raising:Even", "-o", "out")

    assert status and "raising.py:8: ZeroDivisionError" in err


def test_the_recommended_parameters_are_read():
    settings = read_parameters(share_path("config/recommended.yaml"))

    assert (settings.cost_curve, settings.headroom, settings.lane) == ("proportional", 3, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("planner: {ros__parameters: {radius: 1}}", "no ros__parameters for radiation_layer"),
        ("/**:\n  ros__parameters:\n    radius: wide", r"a.yaml:3: 'wide' is not of the type"),
        ("/**: {ros__parameters: {upper_threshold: 1 cps}}", "a.yaml: .*is not above"),
    ],
)
def test_a_bad_parameter_file_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_parameters(write(text, "a.yaml"))
