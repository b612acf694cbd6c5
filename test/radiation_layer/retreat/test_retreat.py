import math

import numpy as np
import pytest

from radiation_core.errors import InputError
from radiation_core.reading import Flag, Reading
from radiation_layer.retreat.guard import Guard
from radiation_layer.retreat.settings import RetreatSettings
from radiation_layer.retreat.way_back import WayBack


def make_guard(budget="20000 counts", **settings):
    guard = Guard(RetreatSettings(budget, **settings))
    guard.add_pose(0.0, 0.0, 0.5)
    return guard


def feed(guard, readings):
    """Readings arrive a second apart, whatever their stamps."""
    for now, reading in enumerate(readings, 1):
        guard.add_reading(reading, float(now))


def goals(guard, start, end, x):
    """Return when goals are sent to a robot that stays at `x` and reads nothing but zeros."""
    sent = []
    for now in np.arange(start, end, 0.25).tolist():
        guard.add_pose(x, 0.0, 0.0)
        guard.add_reading(Reading(now, 0.25, 0.0), now)
        sent += [now] * guard.step(now)
    return sent


def spent_guard():
    guard = make_guard("500 counts")
    guard.add_reading(Reading(0.75, 1.0, 400.0), 0.75)
    return guard


@pytest.mark.parametrize(
    ("stamps", "duration", "values", "dose", "doubt"),
    [
        ([1, 2, 3], 1, [10, 30, 20], 60, None),
        ([1, 2, 3], 0, [10, 30, 20], 50, None),  # The first only starts the count.
        ([1, 5, 6], 1, [10, 30, 20], 60 + 3 * 30, "a gap of 3.0 s"),
        ([1, 5, 6], 1, [30, 10, 20], 60 + 3 * 30, "a gap of 3.0 s"),
        ([1, 2, 6], 0, [30, 30, 10], 30 + 1.5 * 10 + 2.5 * 30, "a gap of 2.5 s"),
        ([91, 1, 2], 1, [10, 30, 20], 60, "went back"),
        ([91, 92, 1, 2], 0, [10, 10, 30, 20], 60, "went back"),
        ([7, 7, 7], 0, [10, 30, 20], 50, "stood still"),
        ([1, 2, 3], 2, [10, 30, 20], 120, "overlapped"),
        ([1, 2, 3], 1, [10, math.nan, 20], 30 + 20, "its value is nan"),
        ([1, 2, 3], 1, [10, -5, 20], 30 + 20, "its value is -5"),
    ],
)
def test_what_is_not_known_is_charged_high_and_said(stamps, duration, values, dose, doubt):
    guard = make_guard()

    feed(guard, [Reading(t, duration, value) for t, value in zip(stamps, values, strict=True)])

    assert guard.dose == pytest.approx(dose)
    assert doubt in "; ".join(guard.doubts()) if doubt else guard.doubts() == []


def test_dose_rates_add_up_to_sieverts_and_count_rates_are_refused():
    guard = make_guard("0.05 mSv")

    feed(guard, [*(Reading(t, 1.0, 36.0, "usv_h") for t in range(100)), Reading(100, 1.0, 9.0)])

    assert (guard.dose, guard.budget) == pytest.approx((1.0, 50.0))
    assert guard.doubts()[0] == "a reading was refused: it is in cps, and the budget is in µSv"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("period", [0.1, 1.0])
@pytest.mark.parametrize("budget", [400, 1500])
def test_a_robot_that_heads_for_a_source_is_home_within_its_budget(seed, period, budget):
    """250 cps at 1 m, 8 m ahead. The true dose is the integral of 250 / r² along the track."""
    guard, random = make_guard(f"{budget} counts", return_speed=0.4), np.random.default_rng(seed)
    x, dose, counts, turned = 0.0, 0.0, 0.0, math.inf
    for tick in range(1, 2000):
        now = tick / 10
        speed = 0.4 if now < turned else 0.0 if now < turned + 3 else -0.4
        x += speed / 10
        dose += 25 / (8 - x) ** 2
        counts += random.poisson(25 / (8 - x) ** 2)
        guard.add_pose(x, 0.0, 0.0)
        if tick % round(period * 10) == 0:
            guard.add_reading(Reading(now, period, counts / period), now)
            counts = 0.0
        if guard.step(now):
            turned = min(turned, now)
        if x < 0:
            break

    assert x < 0
    assert 0.4 * budget < dose < budget
    assert (guard.failures(), guard.doubts()) == ([], [])


def test_the_way_back_leaves_out_loops_and_is_not_worn_down_by_a_jittery_pose():
    way, random = WayBack((0.0, 0.0), speed=0.5), np.random.default_rng(0)
    for x in np.linspace(0, 5, 5000):
        out = way.follow((x + random.normal(0, 0.01), random.normal(0, 0.01)), 10.0)
    for angle in np.linspace(0, 2 * np.pi, 500):
        looped = way.follow((5 + 2 * math.sin(angle), 2 - 2 * math.cos(angle)), 10.0)
    for x in np.linspace(5, 2, 100):
        back = way.follow((x, 0.0), 10.0)

    assert (out, looped, back) == pytest.approx((100, 100, 40), rel=0.05)


def test_a_given_home_is_a_straight_drive_from_the_start():
    guard = make_guard(home="3, 4", return_speed=0.5)
    guard.add_reading(Reading(1.0, 1.0, 10.0), 1.0)
    guard.add_pose(0.0, 0.0, 0.0)

    assert guard.home == (3, 4, 0)
    assert guard.way_back == pytest.approx(10 * (5 / 0.5 + 5))


@pytest.mark.parametrize(
    ("reading", "cause"),
    [(Reading(1, 1, 2.0, flags=Flag.SATURATED), "saturated"), (Reading(1, 1, 1e3), "1000 cps")],
)
def test_a_detector_that_may_be_blind_ends_the_mission(reading, cause):
    guard = make_guard("1e9 counts")

    feed(guard, [reading, Reading(2, 1, 0.0)])

    assert guard.step(2.0)
    assert cause in guard.doubts()[0]


def test_silence_is_charged_and_ends_the_mission_though_the_clock_goes_back():
    guard = make_guard()
    guard.add_reading(Reading(100.0, 1.0, 10.0), 100.0)

    assert [guard.step(now) for now in (103.0, 1.0, 2.5, 4.0)] == [False, False, False, True]
    assert guard.dose == pytest.approx(10 * (1 + 3 + 3))
    assert "no usable reading came for 5 s" in guard.doubts()[0]


def test_a_robot_may_wait_for_its_detector_but_not_set_out_without_it():
    guard = make_guard()
    assert not any(guard.step(now) for now in (1.0, 60.0))

    guard.add_pose(1.0, 0.0, 0.0)

    assert guard.step(61.0)
    assert guard.home == (0, 0, 0.5)


def test_the_retreat_holds_until_it_is_reset():
    guard = spent_guard()

    assert goals(guard, 1, 6, x=3.0) == [1, 3, 5]
    assert goals(guard, 6, 20, x=0.2) == []
    assert guard.dose + guard.way_back < guard.budget
    guard.hear_other_goal()
    assert goals(guard, 20, 30, x=0.2) == [20]
    assert goals(guard, 30, 33, x=1.0) == [30, 32]  # sent off by a goal that it could not hear
    guard.reset()
    guard.hear_other_goal()
    assert goals(guard, 33, 40, x=0.2) == []
    assert (guard.dose, guard.reason, guard.overruled) == (0, "", 0)


def test_a_robot_that_does_not_come_home_is_a_failure():
    guard = spent_guard()
    goals(guard, 1, 30, x=3.0)
    assert guard.failures() == []

    goals(guard, 30, 33, x=3.0)
    guard.add_reading(Reading(33.75, 1.0, 200.0), 33.75)

    assert guard.failures() == ["the dose is over the budget", "no nearer to home in 30 s"]


def test_with_no_pose_the_retreat_waits_for_a_home_and_says_so():
    guard = Guard(RetreatSettings("5 counts"))
    guard.add_reading(Reading(1.0, 1.0, 4.0), 1.0)

    assert not guard.step(1.0)
    assert guard.failures() == ["there is no home to go to"]
    assert "no pose" in guard.doubts()[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"budget": ""}, "budget: it is required"),
        ({"budget": "50"}, "budget: '50' has no unit"),
        ({"budget": "50 uSv/h"}, "budget: unknown unit 'uSv/h'"),
        ({"budget": "0 counts"}, "budget: '0 counts' is not above zero"),
        ({"home": "dock"}, "home: 'dock' is not"),
        ({"home": "1 nan"}, "home: 'nan' is not a finite number"),
        ({"return_speed": 0.0}, "return_speed: 0 is not above zero"),
        ({"overload_rate": "900 cps"}, "overload_rate: .* of the budget's kind"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        RetreatSettings(**{"budget": "50 uSv", **settings})
