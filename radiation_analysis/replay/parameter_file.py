"""The layer's settings, from the file of parameters that its node is started with."""

from pathlib import Path
from typing import Any

import yaml

from radiation_core.errors import InputError, Place
from radiation_core.yaml_files import Entry, read_yaml
from radiation_layer import LayerSettings

_NODES = ("**", "*", "radiation_layer")


def read_parameters(path: Path) -> LayerSettings:
    """Read a ROS 2 parameter file. Other nodes' parameters, and the node's own, are passed over."""
    declared, given = LayerSettings.declared(), dict(_parameters(read_yaml(path), ""))
    if not given:
        raise InputError(Place(str(path)), "it has no ros__parameters for radiation_layer or /**")
    values = {
        name: declared[name].parse(_typed(entry, declared[name].default), entry.place)
        for name, entry in given.items()
        if name in declared
    }
    try:
        return LayerSettings(**values)
    except InputError as error:
        raise InputError(Place(str(path)), str(error)) from None


def _parameters(entry: Entry, node: str) -> list[tuple[str, Entry]]:
    found = []
    for key, inner in entry.value.items() if isinstance(entry.value, dict) else ():
        if key != "ros__parameters":
            found += _parameters(inner, key.rpartition("/")[2])
        elif node in _NODES and isinstance(inner.value, dict):
            found += inner.value.items()
    return found


def _typed(entry: Entry, default: Any) -> Any:
    if isinstance(entry.value, list):
        return [each.value for each in entry.value]
    if isinstance(entry.value, str) and isinstance(default, bool):
        return yaml.SafeLoader.bool_values.get(entry.value.lower(), entry.value)
    try:
        return float(entry.value) if isinstance(default, float) else entry.value  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return entry.value
