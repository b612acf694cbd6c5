import dataclasses
import math

import numpy as np
import pytest

from radiation_missions.missions.tracking.lqr import lq_gain
from radiation_missions.missions.tracking.model import SkidSteer
from radiation_missions.missions.tracking.motors import PERIOD, lq_motors, pi_motors
from radiation_missions.missions.tracking.pilot import Pilot
from radiation_missions.missions.tracking.tracker import CONTROLLERS, Tracker
from radiation_missions.missions.tracking.trajectory import Limits, Trajectory
from radiation_missions.robot.records import Command, Observation, Pose2D, Torques
from radiation_missions.simulation.kinematic import drive

MODEL = SkidSteer.fitted()


def test_the_fit_is_near_what_the_description_gives():
    # 50 kg, and four wheels' spin. A wheel has 0.5 N m of friction, and 0.5 N m s of damping.
    assert MODEL.mass == pytest.approx(50 + 4 * 2.5 / 2, rel=0.15)
    assert MODEL.rolling_force == pytest.approx(4 * 0.5 / 0.19, rel=0.15)
    assert MODEL.drag == pytest.approx(4 * 0.5 / 0.19**2, rel=0.15)
    assert MODEL.skid_torque == pytest.approx(50 * 9.8 * 0.21, rel=0.15)


def test_a_steady_push_gives_an_exponential_rise():
    final = (4 * 3 / MODEL.wheel_radius - MODEL.rolling_force) / MODEL.drag

    velocity = MODEL.advance(Command(), Torques(3, 3), MODEL.mass / MODEL.drag)

    assert velocity == pytest.approx((final * (1 - 1 / math.e), 0), rel=0.01)


def test_friction_holds_a_robot_that_is_turned_too_weakly():
    least = MODEL.skid_torque * MODEL.wheel_radius / (4 * MODEL.half_track)

    assert MODEL.advance(Command(), Torques(-0.99 * least, 0.99 * least), 1) == (0, 0)
    assert MODEL.advance(Command(), Torques(-1.01 * least, 1.01 * least), 1).turn > 0


@pytest.mark.parametrize("velocity", [(0.5, 0.1), (-0.2, 0.9), (0, -1)])
def test_the_holding_torques_keep_a_velocity(velocity):
    torques = MODEL.holding(Command(*velocity))

    assert MODEL.advance(Command(*velocity), torques, 2) == pytest.approx(velocity, abs=1e-9)


def test_the_gain_of_a_double_integrator_is_the_textbooks():
    gain = lq_gain(np.array([[0, 1.0], [0, 0]]), np.array([[0], [1.0]]), (1, 1), (1,), 1e-4)

    assert gain[0] == pytest.approx([1, math.sqrt(3)], rel=1e-3)


@pytest.mark.parametrize("make", [pi_motors, lq_motors])
def test_an_inner_loop_overcomes_a_load_that_it_does_not_know_even_after_a_stall(make):
    motors, wanted, velocity = make(MODEL), Command(0.5, 0.1), Command()
    laden = dataclasses.replace(MODEL, mass=80, rolling_force=100)
    for _ in range(2000):
        stalled = motors.step(wanted, Command(), PERIOD)

    for _ in range(round(60 / PERIOD)):
        velocity = laden.advance(velocity, motors.step(wanted, velocity, PERIOD), PERIOD)

    assert max(stalled) == pytest.approx(MODEL.most_torque, rel=0.05)
    assert velocity == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_a_robot_that_is_pushed_aside_comes_back_to_its_path(name):
    pilot = Pilot(CONTROLLERS[name], MODEL, Limits(), 0.25)
    pilot.follow(np.array([(-3.0, 0.0), (-6.0, 0.0)]), Pose2D(0, 0, math.pi))
    pose, velocity = Pose2D(0.1, 0.4, -2.8), Command()

    for step in range(round(16 / PERIOD)):
        _, torques = pilot.step(Observation(step * PERIOD, pose), velocity)
        velocity = MODEL.advance(velocity, torques, PERIOD)
        pose = drive(pose, velocity, PERIOD)

    assert "ended" in pilot.why_stopped
    assert (*pose[:2], *velocity) == pytest.approx((-6, 0, 0, 0), abs=0.02)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_an_outer_loop_settles_with_a_fifth_of_a_second_of_lag(name):
    tracker = Tracker(Trajectory([(0, 0), (10, 0)], Limits()), CONTROLLERS[name].steering)
    pose, late = Pose2D(0, 0.05), [Command()] * round(0.2 / PERIOD)

    for step in range(round(18 / PERIOD)):
        late.append(tracker.step(Observation(step * PERIOD, pose)))
        pose = drive(pose, late.pop(0), PERIOD)

    assert pose[1:] == pytest.approx((0, 0), abs=0.005)


@pytest.mark.parametrize(("time", "why"), [(14.0, "from where it should be"), (9.0, "backwards")])
def test_a_stuck_robot_or_a_reset_clock_ends_the_path(time, why):
    pilot, pose = Pilot(CONTROLLERS["lq-lq"], MODEL, Limits(), 0.25), Pose2D(0, 0)
    pilot.follow(np.array([(5.0, 0.0)]), pose)
    pilot.step(Observation(10.0, pose), Command())

    command, _ = pilot.step(Observation(time, pose), Command())

    assert command == (0, 0) and why in pilot.why_stopped
