"""The node beside SLAM and a planner, and its estimate for those who come late."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from layer_sessions import LayerSession
from layers import at
from radiation_core.grid import Grid, grid_from_message
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import from_stamp, to_stamp
from radiation_core.ros.readings import reading_to_message

GRID = Grid((-1.0, -3.0), 0.1, (60, 120))
XS = np.arange(50) / 5  # The robot's, a second apart. It reads 100 cps at x = 8 m.


def placed(message, x, y):
    message.pose.position.x, message.pose.position.y = float(x), float(y)
    return message


def path(places, frame="map"):
    stamped = (PoseStamped(header=Header(stamp=to_stamp(t + 1.0))) for t in range(len(places)))
    poses = [placed(pose, *place) for pose, place in zip(stamped, places, strict=True)]
    return Path(header=Header(frame_id=frame), poses=poses)


def graph(places):
    """Return what slam_toolbox's LoopClosureAssistant publishes, in its order."""
    header = Header(frame_id="map")
    nodes = [
        placed(Marker(header=header, id=n, type=Marker.SPHERE), *p) for n, p in enumerate(places)
    ]
    edges = Marker(header=header, type=Marker.LINE_LIST)
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *nodes, edges])


class Session(LayerSession):
    def __init__(self, ros):
        super().__init__(ros)
        self.masks, self.reports = [], []
        self.set(estimator="interpolation", corrected_path="slam/path")
        self.user.create_subscription(
            OccupancyGrid, "radiation/mask", self.masks.append, qos.LATCHED
        )
        self.user.create_subscription(DiagnosticArray, "/diagnostics", self.reports.append, 10)
        self.send(
            "map", grid_to_message(GRID, np.zeros(GRID.shape, int), "map", 0.0), qos=qos.LATCHED
        )

    def set(self, **values):
        parameters = [Parameter(name, value=value) for name, value in values.items()]
        assert self.layer.set_parameters_atomically(parameters).successful

    def send(self, topic, *messages, qos=qos.READINGS):
        publisher = self.user.create_publisher(type(messages[0]), topic, qos)
        self.until(publisher.get_subscription_count)
        for message in messages:
            publisher.publish(message)

    def cost(self, x, y):
        return grid_from_message(self.masks[-1])[1][GRID.cell_of((x, y))] if self.masks else None

    def drive(self):
        for first in (0, 25):  # The layer keeps its poses for 30 s.
            poses, readings = [], []
            for time, x in enumerate(XS[first : first + 25], start=first + 1):
                header = Header(frame_id="map", stamp=to_stamp(time))
                poses.append(Odometry(header=header, child_frame_id="base_link"))
                placed(poses[-1].pose, x, 0)
                fields = {"time": time, "duration": 0.0, "frame": "base_link"}
                readings.append(reading_to_message(at(0, 0, 100.0 * (abs(x - 8) < 0.5), **fields)))
            self.send("odom", *poses)
            self.send("radiation/gamma", *readings)
            self.until(lambda t=time: self.masks and from_stamp(self.masks[-1].header.stamp) == t)


@pytest.fixture
def session(env, ros):
    session = Session(ros)
    session.drive()
    yield session
    session.layer.destroy_node()
    session.user.destroy_node()


@pytest.mark.parametrize("source", ["path", "graph"])
def test_the_hot_place_moves_with_the_corrected_path(session, source):
    true = np.column_stack([XS * np.cos(0.125), XS * np.sin(0.125)])  # 1 m aside at x = 8 m
    assert (session.cost(8, 0), session.cost(8, 1)) == (99, -1)

    if source == "path":
        session.send("slam/path", path(true))
    else:
        session.send("slam_toolbox/graph_visualization", graph(np.column_stack([XS, 0 * XS])[::3]))
        session.until(lambda: session.layer._layer._graph._times)
        session.send("slam_toolbox/graph_visualization", graph(true[::3]))

    session.until(lambda: session.cost(8, 1) == 99)
    assert session.cost(8, 0) == -1


def test_a_path_in_another_frame_is_refused_in_the_diagnostics(session):
    session.send("slam/path", path([(0, 0), (1, 1)], "odom"))

    session.until(lambda: session.reports and "refused" in session.reports[-1].status[0].message)

    assert "slam/path refused: it is in 'odom'" in session.reports[-1].status[0].message


def test_the_lane_leads_to_the_end_of_the_plan_round_the_hot_place(session):
    session.set(lane=True)

    session.send("plan", path([(5, 0), (7, 0), (10.5, 0)]))

    session.until(lambda: session.cost(0, 2) == 99)
    assert [session.cost(x, 0) for x in (5, 10.5)] == [-1, -1]
    assert session.cost(8, 0) > 0 > min(session.cost(8, y) for y in (-0.6, 0.6))


def test_the_estimate_is_built_only_for_a_subscriber_who_never_gets_an_old_one(session):
    def first_cloud():
        clouds, topic = [], "radiation/estimate"
        subscription = session.user.create_subscription(
            PointCloud2, topic, clouds.append, qos.LATCHED
        )
        session.until(lambda: clouds)
        session.user.destroy_subscription(subscription)
        session.until(lambda: not session.layer._estimate._publisher.get_subscription_count())
        return from_stamp(clouds[0].header.stamp)

    assert not session.layer._estimate._is_latched
    assert first_cloud() == 50

    session.send("radiation/gamma", reading_to_message(at(3, 2, 100.0, time=51.0)))
    session.until(lambda: session.cost(3, 2) == 99)

    assert first_cloud() == 51
