"""Readings in bags are placed where the detector was."""

import json
import struct
import sys

import numpy as np
import pytest

from radiation_analysis.logs.bag import BagOptions
from radiation_analysis.logs.formats import read_log
from radiation_core.errors import InputError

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

    def cloud(self, topic, time, **point):
        fields = [self.new("sensor_msgs/PointField", n, 8 * i, 8, 1) for i, n in enumerate(point)]
        data = np.frombuffer(struct.pack(f"<{len(point)}d", *point.values()), np.uint8)
        rest = 1, 1, fields, False, len(data), len(data), data, True
        self.add(topic, time, "sensor_msgs/PointCloud2", self.header(time, "probe"), *rest)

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


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_any_message_type_is_placed_by_tf_at_its_stamp(tmp_path, kind):
    bag = Bag(tmp_path, kind)
    bag.drive_by_tf()
    bag.drive_by_odometry(speed=2)  # The transforms win.
    for stamp, cpm in [(101.25, 600), (104.5, 1200), (105, np.nan), (106, -1), (115, 60)]:
        bag.add("/geiger", stamp + 3, "probe/Dose", bag.header(stamp, "probe"), cpm, 400)
    path = bag.write()

    log = read_log(path, "cpm", bag=BagOptions(topic="geiger"))

    assert log.points == pytest.approx(np.array([[9.5, 21.25, 0.3], [9.5, 24.5, 0.3]]))
    assert (log.values.tolist(), log.unit, log.frame) == ([10, 20], "cps", "map")
    assert "2 of 5" in log.warnings[0] and "1 of 5 readings left out: no pose" in log.warnings[1]
    with pytest.raises(InputError, match="--column: cpm, volts$"):
        read_log(path, bag=BagOptions(topic="geiger"))
    with pytest.raises(InputError, match="--topic: /geiger"):
        read_log(path)


def test_our_own_readings_need_no_option_and_a_saturated_one_costs_the_most(tmp_path, gzrad):
    bag = Bag(tmp_path)
    bag.drive_by_tf()
    bag.cloud("/radiation/gamma", 104, x=0.25, cps=2, counts=4, duration=2, flags=1)
    bag.cloud("/radiation/gamma/truth", 104, cps=1e6)
    path = bag.write()

    log = read_log(path)
    status, out, _ = gzrad("survey", path, "-o", tmp_path / "out", "--json")

    assert log.points[0] == pytest.approx([9.5, 23.25, 0.3])  # at 103 s, the window's middle
    assert (status, log.variances[0]) == (0, 1)
    assert "saturated" in json.loads(out)["warnings"][0]
    assert set((tmp_path / "out/mask.pgm").read_bytes().split(b"\n", 3)[3]) == {99, 255}


def test_a_bare_number_is_placed_by_odometry_once_nothing_is_left_to_guess(tmp_path):
    bag = Bag(tmp_path)
    bag.drive_by_odometry()
    bag.drive_by_odometry("/wheels", speed=2)
    bag.add("/dose", 102.5, "std_msgs/Float64", 0.004)
    path = bag.write()

    log = read_log(path, None, "mSv/h", BagOptions("/dose", None, "base", "/wheels"))

    assert (*log.points[0], log.values[0]) == pytest.approx((5, 0, 0, 4))
    assert (log.unit, log.frame) == ("usv_h", "odom")
    for unit, detector, message in [
        (None, "base", "--unit"),
        ("cps", None, "--detector-frame"),
        ("cps", "bass", "no transform or odometry places"),
        ("cps", "base", "--odometry"),
    ]:
        with pytest.raises(InputError, match=message):
            read_log(path, None, unit, BagOptions("/dose", detector_frame=detector))


def dose_rate_bag(folder, units):
    bag = Bag(folder, "ros1")
    bag.drive_by_tf()
    bag.add("/rate", 106, "radiation_msgs/DoseRate", bag.header(106, "probe"), 4, units, 3, 0.25)
    return bag.write()


@pytest.mark.parametrize(
    ("units", "value", "unit"), [(0, 0.25, "cps"), (1, 250e3, "ugy_h"), (2, 250e3, "usv_h")]
)
def test_a_dose_rate_message_has_its_own_unit_and_window(tmp_path, units, value, unit):
    log = read_log(dose_rate_bag(tmp_path, units))

    assert (log.values[0], log.unit, log.warnings) == (value, unit, [])
    assert log.points[0] == pytest.approx([9.5, 24.5, 0.3])  # at 104.5 s, the window's middle


def test_a_unit_that_overrules_the_messages_own_is_warned_of(tmp_path):
    path, options = dose_rate_bag(tmp_path, 0), BagOptions("/rate")

    agreed, other = (read_log(path, "rate", unit, options) for unit in ("cps", "uSv/h"))

    assert (agreed.warnings, other.values[0], other.unit) == ([], 0.25, "usv_h")
    assert "units = 0, which is cps" in other.warnings[0]


def test_an_activity_is_no_reading(tmp_path):
    with pytest.raises(InputError, match="units = 3"):
        read_log(dose_rate_bag(tmp_path, 3))


def test_a_clock_that_goes_back_is_refused(tmp_path):
    bag = Bag(tmp_path)
    bag.drive_by_tf()
    bag.transform("/tf", 111, "odom", "base", (0, 0, 0), stamp=100)
    bag.cloud("/gamma", 104, cps=2)

    with pytest.raises(InputError, match="goes back from 110.000 s to 100.000 s"):
        read_log(bag.write())


def test_a_bag_that_was_cut_short_is_bad_input(tmp_path):
    bag = Bag(tmp_path, "ros1")
    bag.drive_by_tf()
    path = bag.write()
    path.write_bytes(path.read_bytes()[:5000])

    with pytest.raises(InputError, match="cannot read the bag"):
        read_log(path)


def test_the_missing_extra_is_named(tmp_path, gzrad, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags.highlevel", None)

    status, _, error = gzrad("survey", Bag(tmp_path).write(), "-o", tmp_path / "out")

    assert status == 1 and ".[bags]" in error
