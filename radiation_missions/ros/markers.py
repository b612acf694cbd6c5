"""A search's belief and its sources, and an inspection's containers, for RViz."""

import math
from collections.abc import Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from radiation_core.transforms import Floats, from_xyz_rpy, to_quaternion
from radiation_layer.inference.source_report import FoundSource
from radiation_missions.missions.inspection.findings import COLOURS, Finding, standing
from radiation_missions.missions.inspection.inventory import Visit

_SMALLEST = 0.15  # m


def belief_markers(places: Floats, header: Header) -> MarkerArray:
    dots = Marker(header=header, ns="belief", type=Marker.POINTS)
    dots.points = [Point(x=x, y=y, z=0.05) for x, y in places.tolist()]
    dots.scale.x = dots.scale.y = 0.06
    dots.color = ColorRGBA(r=1.0, g=0.5, b=0.0, a=0.8)
    return MarkerArray(markers=[dots])


def source_markers(sources: Sequence[FoundSource], header: Header) -> MarkerArray:
    """Return a ball as wide as each source's intervals, or wide enough to see, and its strength."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, found in enumerate(sources):
        ball = Marker(header=header, ns="found", id=number, type=Marker.SPHERE)
        ball.pose.position = Point(x=found.x, y=found.y, z=found.z)
        ball.scale.x, ball.scale.y, ball.scale.z = (
            max(high - low, _SMALLEST)
            for low, high in (found.x_interval, found.y_interval, found.z_interval)
        )
        label = Marker(header=header, ns="strength", id=number, type=Marker.TEXT_VIEW_FACING)
        label.pose.position = Point(x=found.x, y=found.y, z=found.z + 0.5)
        label.text, label.scale.z = f"{found.strength:.0f} cps at 1 m", 0.3
        ball.color = label.color = ColorRGBA(r=1.0, g=0.1, b=0.1, a=1.0)
        markers += [ball, label]
    return MarkerArray(markers=markers)


def container_markers(visit: Visit, found: list[Finding], header: Header) -> MarkerArray:
    """Return each container in the colour of its standing, and its ID before its plate."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for container in visit.containers:
        kind = container.kind
        body = Marker(header=header, ns="containers", id=container.number, type=Marker.CYLINDER)
        body.pose.position = Point(x=container.x, y=container.y, z=container.z)
        pose = from_xyz_rpy(pitch=math.pi / 2 * (kind.plate == "end"), yaw=container.yaw)
        turn = body.pose.orientation
        turn.x, turn.y, turn.z, turn.w = to_quaternion(pose)
        body.scale.x = body.scale.y = 2 * kind.radius
        body.scale.z = kind.length
        red, green, blue = bytes.fromhex(COLOURS[standing(container, found)][1:])
        body.color = ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=0.8)
        label = Marker(header=header, ns="ids", id=container.number, type=Marker.TEXT_VIEW_FACING)
        x, y, z = container.ahead(kind.depth + 0.1).tolist()
        label.pose.position, label.scale.z = Point(x=x, y=y, z=z), 0.1
        label.text, label.color = container.id or "?", ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        markers += [body, label]
    return MarkerArray(markers=markers)
