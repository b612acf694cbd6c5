"""A reading's position and axis are in the frame that it names."""

import math

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.transforms import apply, from_xyz_rpy
from sdf_text import detector, model, pose, source, world

QUARTER = math.pi / 2


def robot(write, frame):
    """The arm is 1 m ahead of the base and turned left. The detector is 0.5 m along it."""
    sensor = detector(rate=1, settings=f"<frame_id>{frame}</frame_id>", at=(0.5,))
    links = f'<link name="base"/><link name="arm">{pose(1, 0, 0, 0, 0, QUARTER)}{sensor}</link>'
    tip = '<frame name="tip" attached_to="arm"><pose>0.3 0 0 0 0 0</pose></frame>'
    text = world(model("emitter", source()), f'<model name="r">{pose(0, 5)}{links}{tip}</model>')
    return load_scene(write(text))


def first_sample(scene, **options):
    sampler = Sampler(scene, noise=False, **options)
    sampler.advance(0.0)
    return sampler.advance(1.0)[0]


@pytest.mark.parametrize(
    ("frame", "position", "axis"),
    [
        ("arm", (0.5, 0, 0), (1, 0, 0)),
        ("r1/arm", (0.5, 0, 0), (1, 0, 0)),
        ("tip", (0.2, 0, 0), (1, 0, 0)),
        ("base", (1, 0.5, 0), (0, 1, 0)),
        ("r::base", (1, 0.5, 0), (0, 1, 0)),
        ("world", (1, 5.5, 0), (0, 1, 0)),
    ],
)
def test_a_frame_of_the_model_holds_the_detector_where_it_is(write, frame, position, axis):
    scene = robot(write, frame)

    reading = first_sample(scene).reading

    assert reading.frame == frame
    assert (*reading.position, *reading.axis) == pytest.approx((*position, *axis), abs=1e-12)
    assert not scene.warnings


def test_a_frame_that_only_tf_knows_is_the_detector_s_own(write):
    scene = robot(write, "geiger_link")

    reading = first_sample(scene).reading

    assert (*reading.position, *reading.axis) == pytest.approx((0, 0, 0, 1, 0, 0), abs=1e-12)
    assert "no link or frame 'geiger_link'" in scene.warnings[0]


def test_the_world_goes_by_the_name_that_the_node_gives_it(write):
    for frame in ("world", "map"):
        reading = first_sample(robot(write, frame), world_frame="map").reading
        assert (reading.frame, reading.position) == ("map", pytest.approx((1, 5.5, 0)))


@pytest.mark.parametrize("seed", range(5))
def test_tf_at_the_middle_of_the_window_leads_to_the_true_place_while_links_move(write, seed):
    scene, random = robot(write, "base"), np.random.default_rng(seed)
    sampler, (x, y, reach) = Sampler(scene, noise=False), random.uniform(-1, 1, 3)
    sampler.advance(0.0)
    scene.set_pose("r", from_xyz_rpy(x, 5 + y))
    scene.set_pose("r::arm", from_xyz_rpy(x + 1 + reach, 5 + y, yaw=QUARTER))

    (sample,) = sampler.advance(1.0)

    assert sample.reading.position == pytest.approx((1 + reach / 2, 0.5, 0), abs=1e-9)
    base = from_xyz_rpy(x / 2, 5 + y / 2)
    assert apply(base, sample.reading.position) == pytest.approx(sample.truth.position)
