import dataclasses
import math

import numpy as np
import pytest

from radiation_core.errors import RunError
from radiation_core.grid import Grid
from radiation_core.reading import Flag
from radiation_layer import LayerSettings
from radiation_missions.robot.records import Command, Pose2D
from radiation_missions.simulation.kinematic import KinematicSimulator
from radiation_missions.simulation.scoring import run_mission, score_estimate
from radiation_missions.simulation.worlds import demo_room
from radiation_missions.trials.demo.comparison import LAYER, compare
from radiation_missions.trials.demo.report import summary

WORLD = """<sdf version="1.9" xmlns:rad="urn:gazebo-radiation:1"><world name="w">
  <rad:air>none</rad:air>
  <model name="source"><static>true</static><pose>0 1.1 0.3 0 0 0</pose><link name="l">
    <rad:source name="s"><nuclide>Co-60</nuclide><rate_at_1m>100 uSv/h</rate_at_1m></rad:source>
  </link></model>
  <model name="wall"><static>true</static><pose>4 0 0 0 0 0</pose><link name="l">
    <collision name="c"><geometry><box><size>0.2 9 2</size></box></geometry></collision>
  </link></model>
</world></sdf>"""


class StraightOn:
    done = False

    def step(self, observation):
        return Command(speed=0.5)


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "world.sdf").write_text(WORLD)
    return dataclasses.replace(
        demo_room(),
        world=tmp_path / "world.sdf",
        start=Pose2D(-2.2, 0),
        goal=(6, 0),
        grid=Grid.covering((-3, -2), (7, 2), 0.05),
        time_limit=8,
        transport=False,
    )


def test_the_dose_of_a_straight_pass_is_the_integral_of_the_inverse_square(scenario):
    run = run_mission(scenario, StraightOn(), KinematicSimulator(scenario, seed=0))

    # The detector passes 1 m from the source. It waits at x = -2 for one step, then goes to 1.9.
    expected = (0.2 * 100 / 5 + 100 / 0.5 * (math.atan(1.9) + math.atan(2))) / 3600
    # The solid angle of a detector of finite size differs from 1 / r² by far less than this.
    assert run.dose == pytest.approx(expected, rel=1e-3)
    assert (run.reached_goal, run.collided) == (False, False)


def test_driving_through_a_wall_counts_as_a_collision(scenario):
    scenario = dataclasses.replace(scenario, time_limit=16)

    assert run_mission(scenario, StraightOn(), KinematicSimulator(scenario, seed=0)).collided


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"duration": 0.5}, "break off"),
        ({"flags": Flag.STALE}, "in doubt"),
        ({"flags": Flag.OUT_OF_DATA}, "in doubt"),
    ],
)
def test_no_dose_is_given_if_a_true_reading_is_missing_or_in_doubt(scenario, change, cause):
    simulator = KinematicSimulator(scenario, seed=0)

    def spoil(_):
        simulator.truth[3:4] = [dataclasses.replace(r, **change) for r in simulator.truth[3:4]]

    with pytest.raises(RunError, match=cause):
        run_mission(scenario, StraightOn(), simulator, spoil)


def test_no_saving_is_claimed_for_a_robot_that_did_not_arrive(scenario):
    comparison = compare(scenario, LAYER, "kinematic", seed=0)

    assert "The aware robot had not reached the goal after 8 s." in comparison.failures
    assert "%" not in summary(comparison)


def test_an_estimate_is_scored_on_the_floor_alone():
    field = np.array([np.nan, 100, 100, 100, 4, 4])
    estimate = np.array([7, 60, 9, np.nan, 8, 8.1])

    assert score_estimate(estimate, field, LayerSettings()) == pytest.approx((4 / 5, 2 / 4, 1 / 3))
