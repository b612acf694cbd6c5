"""Their cost rises in a straight line with the weighted mean, from one threshold to the other."""

import sys

import pytest

from manual import text_of
from radiation_core.errors import InputError
from radiation_core.reading import Reading
from radiation_layer import Layer, LayerSettings
from radiation_layer.ros.legacy_names import from_legacy


def test_their_defaults_give_equal_weights_between_1_and_200():
    values, _ = from_legacy({"radiation_radius": 1.0, "estimator": "interpolation"})
    layer = Layer(LayerSettings(**values), warn=print)

    for time, (x, value) in enumerate([(0.0, 41.0), (0.4, 81.0)]):
        layer.add_reading(Reading(time, 1, value, frame="map", position=(x, 0, 0)))

    costs = {round(99 * (mean - 1) / 199) for mean in (41, 61, 81)}
    assert set(layer.mask().ravel()) == {-1, *costs}


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({"radiation_layer.radiation_topic": "probe"}, {"readings": ["probe"]}),
        ({"averaging_scale_length": 0.3, "use_lethal": True}, {"scale": 0.3, "lethal": True}),
        ({"combination_method": 3}, {"keep_unknown": True}),
        ({"combination_method": 2}, {"keep_unknown": False, "merge": "addition"}),
        ({"upper_threshold": 5, "upper_threshold_scale": 3}, {"upper_threshold": "5000 cps"}),
        ({"enabled": True, "upper_threshold": "9 cps"}, {"upper_threshold": "9 cps"}),
        (
            {"enabled": True, "lower_threshold": 30, "upper_threshold": 4},
            {"lower_threshold": "4 cps", "upper_threshold": "30.1 cps"},
        ),
    ],
)
def test_a_name_of_theirs_sets_ours(theirs, ours):
    values, _ = from_legacy(theirs)

    assert {name: values[name] for name in ours} == ours


def test_our_own_names_are_left_alone():
    assert from_legacy({"upper_threshold": 90}) == ({"upper_threshold": 90}, [])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"radiation_radius": 1.0, "radius": 2.0}, "it sets radius, which is given too"),
        ({"combination_method": 4}, "4 is not 0, 1, 2 or 3"),
        ({"averaging_scale_length": "wide"}, "'wide' is not a number"),
        ({"enabled": False}, "the layer is on while it runs"),
    ],
)
def test_what_cannot_be_kept_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        from_legacy(given)


def test_the_node_starts_on_the_manuals_file_and_listens_on_their_topic(env, write):
    pytest.importorskip("rclpy")
    from rcl_interfaces.srv import GetParameters

    from radiation_core.processes import Child
    from radiation_missions.simulation.ros.lockstep import join_ros

    page = text_of("manchester.md")
    file = write(page.split("```yaml\n")[1].split("```")[0], "layer.yaml")
    command = [sys.executable, "-m", "radiation_layer.ros.node", "--ros-args"]
    command += ["--params-file", file]

    with Child("layer", command, env) as layer, join_ros(env, layer.check) as ros:
        topic = "radiation_sensor_plugin/sensor_0"
        ros.wait("a subscriber", lambda: ros.node.count_subscribers(topic))
        client = ros.node.create_client(GetParameters, "/radiation_layer/get_parameters")
        ros.wait("the service", client.service_is_ready)
        reply = client.call_async(GetParameters.Request(names=["radius", "upper_threshold"]))
        ros.wait("the reply", reply.done)

    radius, upper = reply.result().values
    assert (radius.double_value, upper.string_value) == (2.0, "500 cps")
