"""One run of a tracking trial: a seed, a controller and a simulator."""

import contextlib
from contextlib import AbstractContextManager

import numpy as np
from scipy.spatial import KDTree

from radiation_missions.missions.tracking.tracker import CONTROLLERS, Tracker
from radiation_missions.robot.records import Motors, Simulator
from radiation_missions.simulation.backends import require_gazebo
from radiation_missions.simulation.dynamic import DynamicSimulator
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.runs import Job
from radiation_missions.trials.track.scenarios import kind_of_path, staged
from radiation_missions.trials.track.trial import TrackOutcome, TrackTrial


def run_job(trial: TrackTrial, job: Job) -> TrackOutcome:
    controller = CONTROLLERS[job.method]
    motors = controller.motors(trial.model, trial.feedforward)
    with (
        staged(trial, job.seed) as (scenario, trajectory),
        _simulate(trial, scenario, motors, job.seed) as simulator,
    ):
        run = run_mission(scenario, Tracker(trajectory, controller.steering), simulator)
    # The trajectory starts with the first observation, which comes after one step.
    times = np.arange(0, trajectory.duration, scenario.step)
    track = np.array(simulator.track[1 : len(times) + 1])
    wanted = np.array([trajectory.at(time).pose for time in times])
    errors = np.linalg.norm(track[:, :2] - wanted[:, :2], axis=1)
    # The points are 1 cm apart, which would add up to 5 mm.
    along = np.arange(0, len(trajectory.points) - 0.95, 0.1)
    fine = [np.interp(along, np.arange(len(axis)), axis) for axis in trajectory.points.T]
    beside = KDTree(np.transpose(fine)).query(track[:, :2])[0]
    return TrackOutcome(
        seed=job.seed,
        method=job.method,
        path=kind_of_path(trial, job.seed),
        success=run.reached_goal
        and not run.collided
        and bool(errors.max() <= scenario.robot_radius),
        dose=run.dose,
        time=round(run.time, 6),
        collided=run.collided,
        rmse=float(np.sqrt(np.mean(errors**2))),
        path_rmse=float(np.sqrt(np.mean(beside**2))),
        worst=float(errors.max()),
        track=track.round(4).tolist(),
        wanted=wanted.round(4).tolist(),
    )


def _simulate(
    trial: TrackTrial, scenario: Scenario, motors: Motors, seed: int
) -> AbstractContextManager[Simulator]:
    if trial.sim == "kinematic":
        return contextlib.nullcontext(DynamicSimulator(scenario, seed, motors, trial.model))
    require_gazebo()
    from radiation_missions.simulation.ros.torque_simulator import by_torque

    return by_torque(scenario, motors, seed)
