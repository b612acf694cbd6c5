"""One run of a tracking trial: a seed, a controller and a simulator."""

import contextlib
from contextlib import AbstractContextManager

import numpy as np
from scipy.spatial import KDTree

from radiation_missions.missions.tracking.tracker import CONTROLLERS, Tracker, top_speeds
from radiation_missions.robot.records import Command, Mission, Motors, Observation, Simulator
from radiation_missions.simulation.backends import require_gazebo
from radiation_missions.simulation.dynamic import DynamicSimulator
from radiation_missions.simulation.recording import recording
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import run_mission
from radiation_missions.trials.entrants import briefing_of, entered
from radiation_missions.trials.runs import Job
from radiation_missions.trials.track.scenarios import kind_of_path, staged
from radiation_missions.trials.track.trial import TrackOutcome, TrackTrial


def run_job(trial: TrackTrial, job: Job) -> TrackOutcome:
    controller = CONTROLLERS["lq-pi" if job.guest else job.method]  # A guest has its inner loop.
    motors = controller.motors(trial.model, trial.feedforward)
    with (
        staged(trial, job.seed) as (scenario, trajectory),
        _simulate(trial, scenario, motors, job.seed) as simulator,
        recording(job.bag, scenario) as recorder,
        contextlib.ExitStack() as running,
    ):
        # The trajectory starts with the first observation, which comes after one step.
        times = np.arange(0, trajectory.duration, scenario.step)
        wanted = np.array([trajectory.at(time).pose for time in times])
        mission: Mission = Tracker(trajectory, controller.steering)
        if job.guest:
            route = np.column_stack([times, wanted])
            briefing = briefing_of(
                "track", job.seed, scenario, *top_speeds(trial.limits), route=route
            )
            mission = _Timed(running.enter_context(entered(job.guest, briefing)), len(times))
        run = run_mission(scenario, mission, simulator, recorder=recorder)
    track = np.array(simulator.track[1 : len(times) + 1])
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


class _Timed:
    """A mission that lasts as many steps as the trajectory does, whenever it says it is done."""

    def __init__(self, mission: Mission, steps: int) -> None:
        self._mission, self._left = mission, steps

    @property
    def done(self) -> bool:
        return self._left < 0

    def step(self, observation: Observation) -> Command:
        self._left -= 1
        return Command() if self.done else self._mission.step(observation)


def _simulate(
    trial: TrackTrial, scenario: Scenario, motors: Motors, seed: int
) -> AbstractContextManager[Simulator]:
    if trial.sim == "kinematic":
        return contextlib.nullcontext(DynamicSimulator(scenario, seed, motors, trial.model))
    require_gazebo()
    from radiation_missions.simulation.ros.torque_simulator import by_torque

    return by_torque(scenario, motors, seed)
