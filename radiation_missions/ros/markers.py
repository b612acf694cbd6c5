"""A search's belief and its sources, for RViz."""

from collections.abc import Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from radiation_core.transforms import Floats
from radiation_layer.locating.findings import Found

_SMALLEST = 0.15  # m


def belief_markers(places: Floats, header: Header) -> MarkerArray:
    dots = Marker(header=header, ns="belief", type=Marker.POINTS)
    dots.points = [Point(x=x, y=y, z=0.05) for x, y in places.tolist()]
    dots.scale.x = dots.scale.y = 0.06
    dots.color = ColorRGBA(r=1.0, g=0.5, b=0.0, a=0.8)
    return MarkerArray(markers=[dots])


def source_markers(sources: Sequence[Found], header: Header) -> MarkerArray:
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
