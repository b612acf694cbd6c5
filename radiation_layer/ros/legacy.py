"""Starting the layer with the parameters of the Manchester layer."""

from rclpy.node import Node
from rclpy.parameter import Parameter

from radiation_layer.ros.legacy_names import from_legacy


def accept_legacy_names(node: Node) -> None:
    """Rename the parameters that a node was started with. Call it before any is declared."""
    given = node._parameter_overrides  # rclpy has no public view of what is not yet declared
    values, remarks = from_legacy({name: parameter.value for name, parameter in given.items()})
    if remarks:
        given.clear()
        given.update({name: Parameter(name, value=value) for name, value in values.items()})
    for remark in remarks:
        node.get_logger().warning(remark)
