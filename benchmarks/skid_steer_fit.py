"""Fit the skid-steer's models to runs in Gazebo, and score them on other runs.

    ./run exec python benchmarks/skid_steer_fit.py [--write] [--picture FILE]

Each run holds random inputs for 2 s each. The models get only the inputs, and run freely from
rest. They are compared with the differences of Gazebo's poses. --write stores the parameters.
"""

import argparse
import dataclasses
import json
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from radiation_core.files import write_atomic
from radiation_core.grid import Grid
from radiation_core.report.page import PageTable
from radiation_core.report.plots import new_figure, to_png
from radiation_layer import LayerSettings
from radiation_missions.missions.tracking.model import FITTED, SkidSteer
from radiation_missions.robot.records import Command, Pose2D, Torques
from radiation_missions.simulation import robots
from radiation_missions.simulation.backends import simulate
from radiation_missions.simulation.rooms import open_ground
from radiation_missions.simulation.ros.torque_simulator import by_torque
from radiation_missions.simulation.scenario import Scenario

STEP, HOLD, INPUTS = 0.05, 40, 24  # s; steps for each input; inputs in a run
FIT_SEED, SCORE_SEED = 0, 1
# From the robot's description. The fit starts here, and keeps the first three.
NOMINAL = SkidSteer(0.19, 0.27, 40.0, 0.19, 0.27, 55.0, 10.5, 55.0, 3.9, 103.0, 4.0, 0.95)
LINEAR = ("mass", "rolling_force", "drag")
TURNING = {
    "Coulomb (thesis 3.31)": (("inertia", "skid_torque"), {"creep": 0.0}),
    "Coulomb, viscous (thesis 3.32)": (("inertia", "skid_torque", "turn_drag"), {"creep": 0.0}),
    "Coulomb, viscous, creep (ours)": (("inertia", "skid_torque", "turn_drag", "creep"), {}),
}


class OpenLoop:
    """Motors that take a command's two numbers as the torques."""

    def step(self, wanted, measured, duration):
        return Torques(*wanted)


def torque_inputs(seed):
    """Straight runs, turns on the spot and curves, at up to 1.2 m/s and 3 rad/s."""
    rng = np.random.default_rng(seed)
    both, signs = rng.uniform(-1.5, 4, INPUTS), rng.choice([-1, 1], INPUTS)
    apart = rng.uniform(2, 22, INPUTS)
    apart[0::4] = 0
    both[1::4], apart[1::4] = 0, rng.uniform(20, 23, INPUTS // 4)
    return np.repeat(np.column_stack([both - signs * apart, both + signs * apart]), HOLD, axis=0)


def velocity_inputs(seed):
    commands = np.random.default_rng(seed).uniform((-0.3, -1), (1, 1), (INPUTS // 2, 2))
    return np.repeat(commands, HOLD, axis=0)


def record(inputs, torque_drive):
    """Return the mean speed and rate of turn (n, 2) in each step of a run in Gazebo."""
    with tempfile.TemporaryDirectory() as name:
        world = Path(name) / "world.sdf"
        world.write_text(open_ground().sdf())
        robot = robots.write_skid_steer(Path(name), torque_drive=torque_drive)
        size, grid = (
            (robots.SKID_STEER_RADIUS, robots.SKID_STEER_HEIGHT),
            Grid.covering((-1, -1), (1, 1), 0.5),
        )
        scenario = Scenario(world, robot, *size, Pose2D(-6, 0), None, grid, step=STEP)
        layer = LayerSettings(lower_threshold="300 cps", upper_threshold="900 cps")
        running = (
            by_torque(scenario, OpenLoop(), 0)
            if torque_drive
            else simulate("gazebo", scenario, layer, 0)
        )
        with running as started:
            simulator = started if torque_drive else started[0]
            for pair in [(0.0, 0.0)] * 10 + inputs.tolist():
                simulator.step(Command(*pair))
    x, y, yaw = np.array(simulator.track[10:]).T
    yaw = np.unwrap(yaw)
    ahead = np.diff(x + 1j * y) * np.exp(-0.5j * (yaw[1:] + yaw[:-1]))
    return np.column_stack([ahead.real, np.diff(yaw)]) / STEP


def dynamic(model, inputs):
    velocities = [Command()]
    for pair in inputs.tolist():
        velocities.append(model.advance(velocities[-1], Torques(*pair), STEP))
    return (np.array(velocities[1:]) + velocities[:-1]) / 2


def kinematic(model, commands):
    """Gazebo's drive turns the wheels at the rates that the nominal kinematics ask for."""
    rims = np.array([NOMINAL.side_speeds(Command(*pair)) for pair in commands])
    return np.array([model.velocity(*pair) for pair in rims / NOMINAL.wheel_radius])


def fit(model, names, predict, inputs, measured, columns):
    def changed(factors):
        pairs = zip(names, factors, strict=True)
        return dataclasses.replace(model, **{n: getattr(model, n) * f for n, f in pairs})

    def misfit(factors):
        return (predict(changed(factors), inputs) - measured)[:, columns].ravel()

    starts = (np.full(len(names), factor) for factor in (0.5, 1.0, 1.1))
    fits = [least_squares(misfit, start, bounds=(1e-3, 100), diff_step=1e-3) for start in starts]
    return changed(min(fits, key=lambda found: found.cost).x)


def scores(name, predicted, measured):
    errors = ((predicted - measured) ** 2).mean(axis=0)
    pairs = zip(1 - errors / measured.var(axis=0), np.sqrt(errors), strict=True)
    return [name, *(f"{value:.4f}" for pair in pairs for value in pair)]


def draw(measured, predictions):
    figure = new_figure(10, 5.5)
    times = STEP * np.arange(len(measured))
    for column, axes in enumerate(figure.subplots(2, sharex=True)):
        axes.plot(times, measured[:, column], "k", linewidth=3, alpha=0.35, label="Gazebo")
        for name, predicted in predictions.items():
            axes.plot(times, predicted[:, column], linewidth=1, label=name)
        axes.set(ylabel=("speed (m/s)", "turn (rad/s)")[column])
    axes.set(xlabel="time (s)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return to_png(figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    commands, other_commands = velocity_inputs(FIT_SEED), velocity_inputs(SCORE_SEED)
    torques, other_torques = torque_inputs(FIT_SEED), torque_inputs(SCORE_SEED)
    rolled, other_rolled = record(commands, False), record(other_commands, False)
    pushed, other_pushed = record(torques, True), record(other_torques, True)

    names = ("rolling_radius", "turning_half_track")
    rolling = fit(NOMINAL, names, kinematic, commands, rolled, [0, 1])
    rows = [
        scores(name, kinematic(model, other_commands), other_rolled)
        for name, model in (("kinematic, as drawn", NOMINAL), ("kinematic, fitted", rolling))
    ]
    straight, predictions = fit(rolling, LINEAR, dynamic, torques, pushed, [0]), {}
    for name, (names, fixed) in TURNING.items():
        model = fit(dataclasses.replace(straight, **fixed), names, dynamic, torques, pushed, [1])
        predictions[name] = dynamic(model, other_torques)
        rows.append(scores(name, predictions[name], other_pushed))
    header = ["model", "speed R²", "RMSE (m/s)", "turn R²", "RMSE (rad/s)"]
    parameters = {name: float(f"{value:.4g}") for name, value in dataclasses.asdict(model).items()}
    print(PageTable("", header, rows).text(), parameters, sep="\n")
    if options.write:
        write_atomic(FITTED, json.dumps(parameters, indent=2) + "\n")
    if options.picture:
        write_atomic(options.picture, draw(other_pushed, predictions))


if __name__ == "__main__":
    main()
