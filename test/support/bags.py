"""Bags, written with no ROS."""

import numpy as np
import pytest

typesys = pytest.importorskip("rosbags.typesys")
OWN_TYPES = {
    "probe/msg/Dose": "uint8 OK=1\nstd_msgs/Header header\nfloat32 cpm\nfloat32 volts",
    "radiation_msgs/msg/DoseRate": (
        "std_msgs/Header header\nuint8 radiation_type\nuint8 units\n"
        "float32 integration_time\nfloat32 rate"
    ),
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
}


class Bag:
    """A robot that drives along odom's x at 1 m/s, from 100 s to 110 s."""

    def __init__(self, folder, kind="sqlite3"):
        self.kind, self.messages = kind, []
        self.path = folder / ("run.bag" if kind == "ros1" else "run")
        stores = typesys.Stores
        self.store = typesys.get_typestore(stores.ROS1_NOETIC if kind == "ros1" else stores.LATEST)
        for name, text in OWN_TYPES.items():
            if name not in self.store.types:
                self.store.register(typesys.get_types_from_msg(text, name))

    def new(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, time, frame):
        stamp = self.new("builtin_interfaces/Time", int(time), round(time % 1 * 1e9))
        return self.new("std_msgs/Header", *[0] * (self.kind == "ros1"), stamp, frame)

    def add(self, topic, time, name, *fields):
        self.messages.append((time, topic, self.new(name, *fields)))

    def transform(self, topic, time, parent, child, position, turn=(0, 0, 0, 1), stamp=None):
        parts = (
            self.new("geometry_msgs/Vector3", *position),
            self.new("geometry_msgs/Quaternion", *turn),
        )
        joint = (
            self.header(stamp or time, parent),
            child,
            self.new("geometry_msgs/Transform", *parts),
        )
        self.add(
            topic, time, "tf2_msgs/TFMessage", [self.new("geometry_msgs/TransformStamped", *joint)]
        )

    def drive_by_tf(self):
        """In the map, the probe is then at (10 - 0.5, 20 + t - 100, 0.3)."""
        self.transform("/tf_static", 99, "base", "probe", (0, 0.5, 0.3))
        for time in range(100, 111):
            self.transform("/tf", time, "/map", "odom", (10, 20, 0), (0, 0, 0.5**0.5, 0.5**0.5))
            self.transform("/tf", time, "odom", "base", (time - 100, 0, 0))

    def drive_by_odometry(self, topic="/odom", speed=1):
        still = self.new("geometry_msgs/Vector3", 0, 0, 0)
        twist = self.new("geometry_msgs/Twist", still, still)
        twist = self.new("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
        for time in range(100, 111):
            point = self.new("geometry_msgs/Point", speed * (time - 100), 0, 0)
            pose = self.new(
                "geometry_msgs/Pose", point, self.new("geometry_msgs/Quaternion", 0, 0, 0, 1)
            )
            pose = self.new("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
            self.add(
                topic, time, "nav_msgs/Odometry", self.header(time, "odom"), "base", pose, twist
            )

    def cloud(self, topic, time, frame="probe", **point):
        fields = [self.new("sensor_msgs/PointField", n, 8 * i, 8, 1) for i, n in enumerate(point)]
        rows = np.column_stack(list(point.values())).astype("<f8")
        data = np.frombuffer(rows.tobytes(), np.uint8)
        rest = 1, len(rows), fields, False, 8 * len(point), len(data), data, True
        self.add(topic, time, "sensor_msgs/PointCloud2", self.header(time, frame), *rest)

    def write(self):
        from rosbags import rosbag1, rosbag2

        if self.kind == "ros1":
            writer, serialize = rosbag1.Writer(self.path), self.store.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin[self.kind.upper()]
            writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
            serialize = self.store.serialize_cdr
        with writer:
            types = {topic: message.__msgtype__ for _, topic, message in self.messages}
            lines = {t: writer.add_connection(t, k, typestore=self.store) for t, k in types.items()}
            for time, topic, message in sorted(self.messages, key=lambda entry: entry[0]):
                writer.write(lines[topic], round(time * 1e9), serialize(message, types[topic]))
        return self.path
