"""The processes of one run on Gazebo: the server, and the sensor, layer and bridge nodes."""

import contextlib
import dataclasses
import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from gazebo_radiation.description.sdf.robots import robot_xml
from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.server import Server
from radiation_core.errors import RunError
from radiation_core.processes import Child, python_command
from radiation_core.readings import Readings
from radiation_layer import LayerSettings
from radiation_layer.survey.file_format import write_survey
from radiation_missions.simulation.carried import ROBOT_NAME
from radiation_missions.simulation.scenario import Scenario

PHYSICS_STEP = 0.01  # s
_PACE = 10.0  # times real time. With no limit, a paused server would spin on a core.
_CLASSES = {
    "radiation_sensors": ("gazebo_radiation.ros.node", "SensorNode"),
    "radiation_layer": ("radiation_layer.ros.node", "LayerNode"),
    "radiation_bridge": ("radiation_missions.ros.bridge", "BridgeNode"),
}


@dataclasses.dataclass(frozen=True)
class RunProcesses:
    """A paused world with the robot in it, and the processes that serve it."""

    client: Client
    children: list[Child]
    nodes: list[str]

    def check(self) -> None:
        """Raise a RunError that names the first process that has died, if any has."""
        for child in self.children:
            child.check()


@contextlib.contextmanager
def start_processes(
    scenario: Scenario, layer: LayerSettings | None, seed: int, env: Mapping[str, str]
) -> Iterator[RunProcesses]:
    """Start everything, with a layer if there are settings for one. End it all on the way out."""
    sensors = {"seed": seed, "config": str(scenario.config or "")}
    sensors |= {"transport": scenario.transport, "wait_for_scatter": True}
    topics = [detector.name for detector in scenario.detectors]
    overrides = {"readings": topics, "publish_period": 0.0, "autosave_file": "none"}
    if layer and not layer.responses:
        overrides["responses"] = [""]  # ROS cannot tell the type of an empty list.
    with contextlib.ExitStack() as running:
        if layer and scenario.survey:
            survey = Path(running.enter_context(tempfile.TemporaryDirectory())) / "survey.csv"
            write_survey(survey, Readings.of(scenario.survey, layer.frame))
            overrides["autosave_file"] = str(survey)
        nodes: dict[str, Mapping[str, object]] = {"radiation_sensors": sensors}
        if layer:
            nodes["radiation_layer"] = dataclasses.asdict(layer) | overrides
        nodes["radiation_bridge"] = {"model": ROBOT_NAME}
        server = Server(scenario.world, env, rendering=scenario.is_rendered)
        children: list[Child] = [running.enter_context(server)]
        for name, parameters in nodes.items():
            children.append(running.enter_context(Child(name, _command(name, parameters), env)))
        stack = RunProcesses(running.enter_context(Client(env)), children, list(nodes))
        try:
            stack.client.wait_for_world(check=stack.check)
            stack.client.set_pace(_PACE, PHYSICS_STEP)
            stack.client.spawn(
                robot_xml(scenario.robot), ROBOT_NAME, scenario.placed(scenario.start)
            )
            yield stack
        except RunError:
            stack.check()  # A death is the cause of whatever else went wrong.
            raise


def _command(node: str, parameters: Mapping[str, object]) -> list[str]:
    command = [
        *python_command("from radiation_missions.simulation.ros.discovery import main; main()"),
        *_CLASSES[node],
    ]
    command += ["--ros-args", "--disable-external-lib-logs"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command
