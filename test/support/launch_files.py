"""`ros2 launch` is not needed: its files are read here, and what they name is run directly."""

import re
import shlex
import sys
from importlib.metadata import entry_points
from pathlib import Path
from xml.etree import ElementTree

from radiation_core.resources import share_path

SHARE = share_path("launch").parent
EXECUTABLES = {
    point.name: point.module
    for point in entry_points(group="console_scripts")
    if point.dist.name.replace("-", "_") == "gazebo_radiation"
}


def executable(package, name):
    """Return the command that `ros2 run` would start, with ours taken from this checkout."""
    if package == "gazebo_radiation":
        return [sys.executable, "-m", EXECUTABLES[name]]
    from ament_index_python import get_package_prefix

    return [str(Path(get_package_prefix(package), "lib", package, name))]


def processes(path, env, **given):
    """Yield the name and command of what a launch file starts, and apply its settings to `env`."""
    root = ElementTree.parse(path).getroot()
    values = {}

    def expand(text):
        text = text.replace("$(find-pkg-share gazebo_radiation)", str(SHARE))
        text = re.sub(r"\$\(var (\w+)\)", lambda match: values[match[1]], text)
        text = re.sub(r"\$\(env (\w+) (\w+)\)", lambda match: env.get(*match.groups()), text)
        return re.sub(r'\$\(eval "(.*)"\)', lambda match: str(eval(match[1], {})), text)

    assert given.keys() <= {argument.get("name") for argument in root.findall("arg")}
    for item in root:
        name = item.get("name")
        if expand(item.get("if", "true")).lower() == "false":
            continue
        if item.tag in ("arg", "let"):
            values[name] = given.get(name, expand(item.get("default", item.get("value"))))
        elif item.tag == "set_env":
            env[name] = expand(item.get("value"))
        elif item.tag == "include":
            passed = {argument.get("name"): expand(argument.get("value")) for argument in item}
            yield from processes(expand(item.get("file")), env, **passed)
        elif item.tag == "executable":
            yield name, shlex.split(expand(item.get("cmd")))
        else:
            yield name or item.get("exec"), _node_command(item, expand)


def without_transport(started):
    """Yield the `processes`, with build-up in place of transport in the sensor node."""
    for name, command in started:
        yield name, command + ["-p", "transport:=false"] * (name == "radiation_sensors")


def _words(text):
    return re.findall(r"(?:\$\(.*?\)|\S)+", text)


def _node_command(node, expand):
    command = [*executable(node.get("pkg"), node.get("exec")), "--ros-args"]
    command[-1:-1] = map(expand, _words(node.get("args", "")))
    command += map(expand, _words(node.get("ros_args", "")))
    if namespace := expand(node.get("namespace", "")):
        command += ["-r", f"__ns:=/{namespace.lstrip('/')}"]
    if node.get("name"):
        command += ["-r", f"__node:={node.get('name')}"]
    for part in node:
        if part.tag == "remap":
            command += ["-r", f"{part.get('from')}:={expand(part.get('to'))}"]
        elif part.get("from"):
            command += ["--params-file", expand(part.get("from"))]
        else:
            value = expand(part.get("value"))
            value = repr(value) if part.get("type") == "str" else value
            command += ["-p", f"{part.get('name')}:={value}"]
    return command
