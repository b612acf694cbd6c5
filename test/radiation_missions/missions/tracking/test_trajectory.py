import math

import numpy as np
import pytest

from radiation_core.errors import InputError
from radiation_missions.missions.tracking.trajectory import Limits, Trajectory, thinned
from radiation_missions.missions.tracking.waypoints import Origin, read_waypoints, to_map

SHAPES = {
    "zigzag": [(0, 0), (2, 0), (1, 1.5), (3, 2), (3, 2.2)],
    "there and back": [(0, 0), (2, 0), (0, 0)],
    "overshooting back": [(0, 0), (2, 1), (1, 0.5)],
    "loop": [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)],
    "tiny": [(0, 0), (0.002, 0)],
}


def test_a_straight_line_takes_the_time_of_a_trapezoid():
    trajectory = Trajectory([(1, 1), (4, 5)], Limits(speed=0.5, acceleration=0.25))

    assert trajectory.duration == pytest.approx(5 / 0.5 + 0.5 / 0.25, rel=1e-3)
    # After 1 s it has gone a t² / 2.
    assert trajectory.at(1).pose[:2] == pytest.approx((1 + 0.6 / 8, 1 + 0.8 / 8), abs=1e-4)
    assert trajectory.at(99) == (pytest.approx((4, 5, math.atan2(4, 3))), (0, 0))


@pytest.mark.parametrize(
    ("limits", "speed"), [(Limits(2, 0.5, 5), math.sqrt(0.5 * 2)), (Limits(2, 5, 0.3), 0.3 * 2)]
)
def test_on_a_circle_the_tighter_limit_sets_the_speed(limits, speed):
    angles = np.linspace(0, math.tau, 41)
    trajectory = Trajectory(2 * np.column_stack([np.cos(angles), np.sin(angles)]), limits)

    assert trajectory.at(trajectory.duration / 2).velocity == pytest.approx(
        (speed, speed / 2), 0.01
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_it_meets_every_waypoint_within_the_limits_and_never_slides(shape):
    trajectory, step = Trajectory(SHAPES[shape], Limits(), heading=2.0), 0.02
    times = np.arange(-step, trajectory.duration + 2 * step, step)

    x, y, yaw = np.array([trajectory.at(time).pose for time in times]).T

    places, yaw = x + 1j * y, np.unwrap(yaw)
    own = np.diff(places) / step * np.exp(-0.5j * (yaw[1:] + yaw[:-1]))
    turns = np.diff(yaw) / step
    assert yaw[0] == pytest.approx(2.0)
    assert max(np.abs(places - complex(*point)).min() for point in SHAPES[shape]) < 0.5 * step
    # The limits are kept at samples 1 cm apart, and 2% is for what lies between them.
    assert own.real.min() > -0.005 and own.real.max() < 0.5 * 1.02
    assert np.abs(own.imag).max() < 0.005
    assert np.abs(turns).max() < 0.8 * 1.02
    assert np.abs(np.diff(own.real) / step).max() < 0.5 * 1.02
    assert np.abs(own.real * turns).max() < 0.5 * 1.02


def test_repeated_waypoints_change_nothing():
    repeated = Trajectory(np.repeat(SHAPES["zigzag"], 3, axis=0), Limits())

    assert repeated.duration == Trajectory(SHAPES["zigzag"], Limits()).duration


@pytest.mark.parametrize(
    ("waypoints", "cause"),
    [
        ([], "two or more"),
        ([(1, 2)], "in one place"),
        ([(1, 2)] * 4, "in one place"),
        ([(0, 0), (1, math.nan), (2, 0)], "waypoint 2 is not finite"),
        ([(0, 0), (1e300, 0)], "5000 m is the most"),
    ],
)
def test_waypoints_that_make_no_path_are_refused(waypoints, cause):
    with pytest.raises(InputError, match=cause):
        Trajectory(waypoints, Limits())


def test_thinning_keeps_both_ends():
    line = np.column_stack([np.arange(12) / 8, np.zeros(12)])

    assert thinned(line, 0.5)[:, 0].tolist() == [0, 0.5, 1.375]


def test_degrees_become_metres_by_the_radii_of_wgs84():
    origin, squared = Origin(49.23, 16.57, 280), 6.69437999e-3
    latitude = math.radians(origin.latitude)
    across = 6378137 / math.sqrt(1 - squared * math.sin(latitude) ** 2)
    along = across * (1 - squared) / (1 - squared * math.sin(latitude) ** 2)

    ((east, north),) = to_map(np.array([[49.2302, 16.5699]]), origin)

    assert east == pytest.approx(
        -math.radians(1e-4) * (across + 280) * math.cos(latitude), abs=1e-4
    )
    assert north == pytest.approx(math.radians(2e-4) * (along + 280), abs=1e-4)


def test_swapped_degrees_are_refused(write):
    path = write("lat,lon\n16.57,49.23\n16.5701,49.23\n", "waypoints.csv")

    with pytest.raises(InputError, match="waypoints.csv: waypoint 1 .* swapped"):
        read_waypoints(path, lambda: Origin(49.23, 16.57))
