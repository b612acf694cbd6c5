"""A `Settings` class as the parameters of a node."""

import math
import sys
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from radiation_core.errors import nearest, unknown
from radiation_core.settings import AnySettings, Setting

_LARGEST_INTEGER = 2**63 - 1


def declare_settings(node: Node, kind: type[AnySettings], strict: bool = False) -> AnySettings:
    """Declare a parameter for each setting, and return what the node was started with.

    ROS ignores a name that is not declared, so a slip would leave a setting at its default. A near
    miss is warned of, or refused if `strict`.
    """
    declared = kind.declared()
    given = {name: each.value for name, each in node._parameter_overrides.items()}
    for name in given.keys() - declared.keys():
        if not node.has_parameter(name) and nearest(name, declared, cutoff=0.8):
            if strict:
                raise unknown(None, "parameter", name, declared)
            node.get_logger().warning(str(unknown(None, "parameter", name, declared)))
    settings = kind.parse(given)
    for name, each in declared.items():
        default = list(each.default) if isinstance(each.default, tuple) else each.default
        node.declare_parameter(name, default, _descriptor(each))
    return settings


def present_values(node: Node) -> dict[str, Any]:
    """Return the values that a node's parameters have now, for `Settings.parse`."""
    return {name: each.value for name, each in node.get_parameters_by_prefix("").items()}


def _descriptor(setting: Setting) -> ParameterDescriptor:
    # Of any type, so that 10 serves for 10.0, and a bare number is told that it lacks its unit.
    descriptor = ParameterDescriptor(
        description=setting.description, read_only=not setting.is_changeable, dynamic_typing=True
    )
    default, within = setting.default, setting.within
    if within is None or setting.kind:
        descriptor.additional_constraints = ", ".join(setting.choices)
    elif isinstance(default, int):
        low, high = int(within.low), int(min(within.high, _LARGEST_INTEGER))
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif math.isnan(default):  # ROS would refuse it.
        descriptor.additional_constraints = str(within)
    else:
        least = math.nextafter(within.low, math.inf) if within.is_open else float(within.low)
        most = float(min(within.high, sys.float_info.max))
        descriptor.floating_point_range = [FloatingPointRange(from_value=least, to_value=most)]
    return descriptor
