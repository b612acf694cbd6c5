"""The ageing node, with a real Gazebo and the real sensor node."""

import json
import sys

import pytest

pytest.importorskip("rclpy")

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from aged_worlds import DRUM, age, one_item
from built_worlds import live_readings
from gazebo_radiation import load_scene
from plans import blank, build, recipe
from radiation_core.errors import InputError
from radiation_core.processes import Child
from radiation_core.transforms import from_xyz_rpy
from world_builder import read_changes, write_world
from world_builder.ageing.generations import EVERYTHING
from world_builder.ageing.live import LiveWorld
from world_builder.ageing.recipe import read_recipe

POINT = (0, 1.5, 1.2)
TWO_SOURCES = """separate: [D0002]
sources:
  - {in: D0001, nuclide: Co-60, activity: 1 GBq}
  - {in: D0002, nuclide: Co-60, activity: 2 GBq}"""


def test_services_change_the_reading_and_a_snapshot_reads_the_same(live, tmp_path, write):
    pixels = blank()
    pixels[20, [20, 40]] = (0, 0, 255)
    site = build(tmp_path, pixels, recipe(DRUM, more=TWO_SOURCES)).site
    _, world, _ = age(tmp_path, site, "dents: {chance: 100%}\ncorrosion: {chance: 100%}")
    text = "version: 1\ninterval: 5.2711 years\ncorrosion: {rate: 1 mm/year, spill: 50%}"
    command = [sys.executable, "-m", "world_builder.ros.node", "--ros-args"]
    for setting in (
        f"world:={world}",
        f"recipe:={write(text, 'live.yaml')}",
        f"snapshot_folder:={tmp_path / 'now'}",
    ):
        command += ["-p", setting]
    env = live.env | {"TMPDIR": str(tmp_path)}
    live.children.append(live.enter_context(Child("radiation_ageing", command, env)))
    live.start_gazebo(world)
    (first,), readings = live_readings(live, [POINT]), live.readings["radiation/d0"]

    def call(name, kind=Trigger, **fields):
        client = live.listener.create_client(kind, f"/radiation_ageing/{name}")
        live.until(client.service_is_ready, name)
        future = client.call_async(kind.Request(**fields))
        live.until(future.done, f"an answer from {name}")
        return future.result()

    def act(name, items=""):
        setting = Parameter("items", value=items).to_parameter_msg()
        call("set_parameters", SetParameters, parameters=[setting])
        answer = call(name)
        assert answer.success, answer.message
        return [change["change"] for change in json.loads(answer.message).get("changes", ())]

    def reading():
        live.spin(0.3)
        count = len(readings)
        live.until(lambda: len(readings) > count + 1 and not readings[-1].flags, "a reading")
        return readings[-1].value

    assert first == pytest.approx(load_scene(world).field(POINT, transport=False), rel=1e-4)
    assert act("decay") == ["decay", "decay"]
    assert reading() == pytest.approx(first / 2, rel=1e-3)
    assert act("corrode", "D0001") == ["corrosion", "breach", "spill"]
    assert reading() > first / 2 * 1.01
    live.client.set_pose("D0002", from_xyz_rpy(2.5, -1.5, 0))
    live.spin(0.2)
    assert act("move", "D0001") == ["moved", "moved"]
    assert act("add", "D0002") == ["added"]
    assert act("remove", "D0001") == ["removed"]
    last = reading()
    act("snapshot")
    assert last == pytest.approx(
        load_scene(tmp_path / "now/world.sdf").field(POINT, transport=False), rel=1e-3
    )
    assert read_changes(tmp_path / "now")[-1]["generation"] == 6
    refused = call("attach_sources")
    assert not refused.success and "no 'sources'" in refused.message
    errors = [line for line in live.server.output().lower().splitlines() if "[error]" in line]
    assert [
        line for line in errors if "waiting for state" not in line
    ] == []  # That is asked again.


def test_a_world_with_no_date_refuses_to_decay_and_a_reset_is_made_good(
    live, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    more = "separate: [D0001]\nsources: [{pose: [1, 1, 1], nuclide: Co-60, activity: 1 GBq}]"
    world = write_world(one_item(tmp_path, more=more), tmp_path / "new").world
    live.start_gazebo(world)
    running, rules = LiveWorld(world, live.client), read_recipe()

    with pytest.raises(InputError, match="--generations 0"):
        running.apply(rules, EVERYTHING, 0)
    running.apply(rules, ["dents"], 0)
    with pytest.raises(InputError, match="an earlier node has aged it"):
        LiveWorld(world, live.client).apply(rules, ["dents"], 0)
    assert live.client.state().paused

    def is_aged():
        drum = live.client.state().models.get("D0001")
        return bool(drum) and "aged/" in drum[0].sdf

    live.client.reset()
    live.until(lambda: not is_aged(), "the reset")
    changes, _ = running.apply(rules, [], 0)

    assert changes == [] and is_aged()
