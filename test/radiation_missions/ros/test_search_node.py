"""The search node sends goals to the navigator node, which drives the skid-steer in Gazebo."""

import contextlib
import json
import subprocess

import numpy as np
import pytest

from needs import needs_gazebo
from nodes import node_command
from radiation_core.grid import Grid
from radiation_core.processes import Child
from radiation_core.resources import share_path
from radiation_missions.simulation.rooms import Room

pytestmark = needs_gazebo


def test_the_node_finds_a_source_and_shows_it(env, write):
    from nav_msgs.msg import OccupancyGrid
    from std_msgs.msg import String
    from visualization_msgs.msg import MarkerArray

    from gazebo_radiation.description.sdf.robots import robot_xml
    from gazebo_radiation.gazebo.client import Client
    from gazebo_radiation.gazebo.server import Server
    from radiation_core.ros import qos
    from radiation_core.ros.grids import grid_to_message
    from radiation_core.transforms import from_xyz_rpy
    from radiation_missions.simulation.ros.lockstep import join_ros

    grid, world = (
        Grid((-5.0, -5.0), 0.1, (100, 100)),
        Room([], [(1.0, 0.5, 8000)], (0, 0), (0, 0), 0.0),
    )
    search = ["dead_time:=19.7 us", "source_height:=0 m", "weakest:=5000 cps", "precision:=8 cm"]
    commands = {
        "sensors": node_command("gazebo_radiation.ros.node"),
        "bridge": node_command("radiation_missions.ros.bridge"),
        "navigator": node_command("radiation_missions.ros.navigator", "aware:=false", "speed:=0.5"),
        "search": node_command(
            "radiation_missions.ros.search", *search, "area:=[-2, -2, 3, -2, 3, 3, -2, 3]"
        ),
    }
    with contextlib.ExitStack() as running:
        children = [running.enter_context(Server(write(world.sdf()), env))]
        children += [running.enter_context(Child(*each, env)) for each in commands.items()]
        ros = running.enter_context(join_ros(env, lambda: [child.check() for child in children]))
        results, found, beliefs = [], [], []
        ros.node.create_subscription(String, "radiation/search_result", results.append, qos.LATCHED)
        ros.node.create_subscription(MarkerArray, "radiation/found", found.append, qos.LATCHED)
        ros.node.create_subscription(MarkerArray, "radiation/belief", beliefs.append, qos.LATCHED)
        ros.node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(
            grid_to_message(grid, np.zeros(grid.shape, np.int8), "map", 0.0)
        )
        client = running.enter_context(Client(env))
        client.wait_for_world()
        client.spawn(
            robot_xml(share_path("worlds/robots/skid_steer.urdf.xacro")),
            "robot",
            from_xyz_rpy(-3, -3),
        )
        ros.wait("the search node", lambda: ros.node.count_publishers("radiation/search_result"))
        client.set_pace(4.0, 0.01)
        client.play()
        ros.wait("the result", lambda: results and found, 300)

    (source,) = json.loads(results[0].data)["sources"]
    assert (source["x"], source["y"]) == pytest.approx((1, 0.5), abs=0.3)
    assert source["strength"] == pytest.approx(8000, rel=0.25)
    assert found[0].markers[1].pose.position.x == source["x"]
    assert np.median([dot.x for dot in beliefs[-1].markers[0].points]) == pytest.approx(1, abs=0.4)


def test_a_polygon_that_crosses_itself_ends_the_node_with_its_cause(env):
    command = node_command("radiation_missions.ros.search", "area:=[0, 0, 4, 4, 4, 0, 0, 4]")

    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    assert done.returncode == 2 and "parameter area: the polygon crosses itself" in done.stderr
