import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from radiation_core.pose_history import MissingPoseError, PoseHistory
from radiation_core.transforms import from_quaternion, from_xyz_rpy


def driven(times, **options):
    """A base that is at x = t at each of the times."""
    history = PoseHistory(**options)
    for time in times:
        history.add("odom", "base", time, from_xyz_rpy(x=time))
    return history


@pytest.mark.parametrize("seed", range(10))
def test_a_pose_between_two_agrees_with_scipys_slerp(seed):
    rng = np.random.default_rng(seed)
    places, turns, time = rng.normal(size=(2, 3)), rng.normal(size=(2, 4)), rng.uniform()
    history = PoseHistory()
    for index in range(2):
        history.add("map", "base", index, from_quaternion(places[index], turns[index]))

    pose = history.pose("base", "map", time)

    expected = Slerp([0, 1], Rotation.from_quat(turns))(time).as_matrix()
    np.testing.assert_allclose(pose[:3, :3], expected, atol=1e-12)
    np.testing.assert_allclose(pose[:3, 3], places[0] + time * (places[1] - places[0]))


def test_frames_on_two_branches_are_joined_through_their_ancestor():
    history = driven([0, 2])
    history.add("base", "probe", None, from_xyz_rpy(y=0.5))
    history.add("odom", "dock", None, from_xyz_rpy(x=3, yaw=np.pi / 2))

    # The probe is at (1, 0.5): 0.5 m ahead of a dock that faces +y, and 2 m to its left.
    np.testing.assert_allclose(history.pose("probe", "dock", 1)[:3, 3], [0.5, 2, 0], atol=1e-12)


@pytest.mark.parametrize(("time", "final"), [(0.5, True), (4, True), (7.1, False)])
def test_no_pose_is_made_up_before_the_first_in_a_gap_or_after_the_last(time, final):
    with pytest.raises(MissingPoseError, match="'base'") as error:
        driven([1, 2, 6, 7]).pose("base", "odom", time)
    assert error.value.final is final


def test_frames_that_nothing_joins_are_named():
    with pytest.raises(MissingPoseError, match="'base' to 'map'; it is known only in 'odom'"):
        driven([0, 1]).pose("base", "map", 0.5)


def test_a_pose_that_arrives_a_little_late_is_put_in_its_place():
    history = driven([0, 1])
    history.add("odom", "base", 0.5, from_xyz_rpy(x=9))

    assert history.pose("base", "odom", 0.75)[0, 3] == pytest.approx(5)


def test_poses_from_before_a_reset_of_the_clock_are_not_used_after_it():
    history = driven(range(10))
    history.add("odom", "base", 0.1, np.eye(4))

    with pytest.raises(MissingPoseError):
        history.pose("base", "odom", 5)


def test_old_poses_are_forgotten():
    history = driven(range(20), memory=5)

    assert history.pose("base", "odom", 14)[0, 3] == 14
    with pytest.raises(MissingPoseError):
        history.pose("base", "odom", 13)


def test_a_loop_of_frames_and_a_pose_of_nan_are_refused():
    history = driven([0])
    with pytest.raises(ValueError, match="loop"):
        history.add("base", "odom", 0, np.eye(4))
    with pytest.raises(ValueError, match="not finite"):
        history.add("odom", "base", 1, from_xyz_rpy(x=np.nan))


def test_a_repeated_stamp_replaces_its_pose():
    history = PoseHistory()
    for time, x in [(0.0, 0.0), (1.0, 1.0), (1.0, 3.0)]:
        history.add("map", "odom", time, from_xyz_rpy(x))

    assert [history.pose("odom", "map", time)[0, 3] for time in (0.5, 1.0)] == [1.5, 3.0]


def test_a_pose_is_held_only_on_request_and_no_longer_than_the_longest_gap():
    history = PoseHistory(longest_gap=2.0)
    history.add("map", "odom", 5.0, from_xyz_rpy(1.0))

    assert [history.pose("odom", "map", time, hold=True)[0, 3] for time in (3.5, 6.5)] == [1, 1]
    for time, hold in [(5.5, False), (7.5, True)]:
        with pytest.raises(MissingPoseError):
            history.pose("odom", "map", time, hold)
