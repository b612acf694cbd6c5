"""The shipped layer and the real Nav2 servers, around a robot that the test moves by TF."""

import contextlib
import math

import numpy as np
import yaml
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import ComputePathToPose
from nav2_msgs.srv import GetCostmap
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from launch_files import SHARE, executable, processes
from radiation_core.grid import Grid, grid_from_message
from radiation_core.processes import Child
from radiation_core.reading import Reading
from radiation_core.ros import qos
from radiation_core.ros.grids import grid_to_message
from radiation_core.ros.node import from_stamp, to_stamp
from radiation_core.ros.readings import reading_to_message
from radiation_missions.robot.ros.messages import point_to_message
from radiation_missions.simulation.ros.lockstep import join_ros

GRID = Grid.covering((-5.0, -3.0), (5.0, 3.0), 0.05)
PROBE = np.array([0.2, 0.1])  # on the robot, which always faces along the map's x
MONITOR = np.array([4.01, 2.01])  # a second detector, fixed in the room
_ODOM = (1.0, -2.0)  # the odom frame's origin on the map. It is turned by a quarter turn.
_PACKAGES = {"planner_server": "nav2_planner", "controller_server": "nav2_controller"}


def _joint(parent, child, time, x, y, yaw=0.0):
    message = TransformStamped(header=Header(frame_id=parent, stamp=to_stamp(time)))
    message.child_frame_id = child
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y, turn.z, turn.w = float(x), float(y), math.sin(yaw / 2), math.cos(yaw / 2)
    return message


class Rig(contextlib.ExitStack):
    """An empty room of 10 m by 6 m. There is no odometry, so only TF can place a reading.

    Unless it `has_map`, nothing publishes `map`, and the room is the global costmap's far corner.
    """

    def __init__(self, env, folder, has_map=True):
        super().__init__()
        self._env, self._folder, self._children = env, folder, []
        self._time, self._has_map = 10.0, has_map
        self.masks = []

    def start(self, place, server="planner_server", files=(), speed_mask="false", **layer):
        """Start one of Nav2's servers, with `files` of config/nav2 over the global costmap's."""
        self.place = np.array(place, dtype=float)
        layer = {"estimator": "interpolation", "autosave_file": "none", **layer}
        commands = processes(
            SHARE / "launch/nav2_layer.launch.xml",
            self._env,
            params_file=self._write("layer", "radiation_layer", layer),
            use_sim_time="true",
            speed_mask=speed_mask,
        )
        for name, command in [*commands, *self._nav2(server, files)]:
            self._children.append(self.enter_context(Child(name, command, self._env)))
        ros = self.enter_context(join_ros(self._env, self._check))
        self.node, self.wait = ros.node, ros.wait
        self._connect()
        state = f"{server}/get_state"
        self.until(
            f"{server} to be active",
            lambda: self.call(GetState, state).current_state.id == State.PRIMARY_STATE_ACTIVE,
        )

    def _write(self, name, node, parameters):
        path = self._folder / f"{name}.yaml"
        path.write_text(yaml.safe_dump({node: {"ros__parameters": parameters}}))
        return str(path)

    def _nav2(self, server, files):
        command = [*executable(_PACKAGES[server], server), "--ros-args", "-p", "use_sim_time:=true"]
        for name in ("demo.yaml", "navfn.yaml", "global_costmap.yaml", *files):
            command += ["--params-file", SHARE / "config/nav2" / name]
        if not self._has_map:
            room = {"width": 40, "height": 40, "origin_x": -35.0, "origin_y": -37.0}
            room |= {"plugins": ["inflation_layer"], "track_unknown_space": False}
            command += [
                "--params-file",
                self._write("room", "/global_costmap/global_costmap", room),
            ]
        odom = self._write("odom", "/local_costmap/local_costmap", {"global_frame": "odom"})
        yield server, [*command, "--params-file", odom]
        command = [*executable("nav2_lifecycle_manager", "lifecycle_manager"), "--ros-args"]
        for parameter in ("autostart:=true", "bond_timeout:=0.0", f"node_names:=[{server}]"):
            command += ["-p", parameter]
        yield "lifecycle_manager", command

    def _check(self):
        for child in self._children:
            child.check()

    def __exit__(self, *exception):
        for child in self._children:  # pytest shows this if the test has failed
            print(f"--- {child.name}", *child.output().splitlines()[-25:], sep="\n")
        return super().__exit__(*exception)

    def _connect(self):
        node, self._clients = self.node, {}
        room = np.pad(np.zeros(np.subtract(GRID.shape, 2), dtype=int), 1, constant_values=100)
        if self._has_map:
            node.create_publisher(OccupancyGrid, "map", qos.LATCHED).publish(
                grid_to_message(GRID, room, "map", 0.0)
            )
        fixed = [_joint("base_link", "probe", 0, *PROBE), _joint("map", "monitor", 0, *MONITOR)]
        node.create_publisher(TFMessage, "/tf_static", qos.LATCHED).publish(
            TFMessage(transforms=fixed)
        )
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._readings = node.create_publisher(PointCloud2, "radiation/gamma", qos.READINGS)
        self._planner = ActionClient(node, ComputePathToPose, "compute_path_to_pose")
        self.callback(self._planner.destroy)
        node.create_subscription(OccupancyGrid, "radiation/mask", self.masks.append, qos.LATCHED)
        node.create_timer(0.05, self._tick)
        self.wait("the layer", self._readings.get_subscription_count)
        self.wait("the first mask", lambda: self.masks or not self._has_map)

    def _tick(self):
        self._time += 0.05
        joints = [
            _joint("map", "odom", self._time, *_ODOM, math.pi / 2),
            _joint("odom", "base_link", self._time, *self.in_odom(self.place), -math.pi / 2),
        ]
        self._tf.publish(TFMessage(transforms=joints))
        self._clock.publish(Clock(clock=to_stamp(self._time)))

    def in_odom(self, point):
        x, y = np.subtract(point, _ODOM)
        return y, -x

    def _pass(self, seconds):
        end = self._time + seconds
        self.wait("the clock", lambda: self._time >= end)

    def until(self, what, done):
        """Like `wait`, for a condition that itself calls a service."""
        for _ in range(600):
            if done():
                return
            self._pass(0.1)
        raise AssertionError(f"waited in vain for {what}")

    def call(self, kind, name):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        self.wait(name, self._clients[name].service_is_ready)
        return self._result(name, self._clients[name].call_async(kind.Request()))

    def _result(self, what, future):
        self.wait(what, future.done)
        return future.result()

    def drive(self, to, field=None):
        """Go straight to a place. If there is a `field`, read it at the probe every 0.25 m."""
        for place in np.linspace(self.place, to, math.ceil(math.dist(self.place, to) / 0.25) + 1):
            self.place = place
            self._tick()
            if field:
                self.read(field(place + PROBE))
        self._pass(0.2)

    def read(self, rate, frame="probe"):
        """Count for a second of simulated time, and wait for the mask that has the reading."""
        for _ in range(20):
            self._tick()
        end = self._time
        self._readings.publish(reading_to_message(Reading(end, 1.0, float(rate), frame=frame)))
        self.wait("a mask", lambda: self.masks)
        self.wait("a new mask", lambda: from_stamp(self.masks[-1].header.stamp) > end - 0.1)

    def latched(self, kind, topic):
        messages = []
        subscription = self.node.create_subscription(kind, topic, messages.append, qos.LATCHED)
        self.wait(topic, lambda: messages)
        self.node.destroy_subscription(subscription)
        return messages[-1]

    def mask(self):
        return grid_from_message(self.masks[-1])[1]

    def costs(self, costmap="global_costmap"):
        """Return the grid and the costs, from 0 to 255, that Nav2 holds now."""
        message = self.call(GetCostmap, f"{costmap}/get_costmap").map
        about = message.metadata
        origin, shape = about.origin.position, (about.size_y, about.size_x)
        grid = Grid((origin.x, origin.y), about.resolution, shape)
        return grid, np.array(message.data).reshape(shape)

    def cost_at(self, point, costmap="global_costmap"):
        grid, costs = self.costs(costmap)
        return int(costs[grid.cell_of(point)])

    def settle(self):
        """Wait until, away from the walls, Nav2's costs are those of the newest mask."""
        inner = np.s_[25:-25, 25:-25]

        def agree():
            costs, mask = self.costs()[1], self.mask().clip(0).astype(float)
            return np.array_equal(costs[inner], np.floor(mask[inner] * 254 / 100 + 0.5))

        self.until("the costmap to show the mask", agree)

    def plan(self, goal):
        """Return the points of Nav2's path from where TF puts the robot. Empty if it has none."""
        request = ComputePathToPose.Goal(goal=point_to_message(*goal, Header(frame_id="map")))
        self.wait("the planner", self._planner.server_is_ready)
        handle = self._result("the planner's consent", self._planner.send_goal_async(request))
        path = self._result("a path", handle.get_result_async()).result.path
        return np.array([(p.pose.position.x, p.pose.position.y) for p in path.poses]).reshape(-1, 2)
