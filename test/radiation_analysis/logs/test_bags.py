"""Readings in bags are placed where the detector was."""

import json
import sys

import numpy as np
import pytest

from bags import Bag
from radiation_analysis.logs.bag import BagOptions
from radiation_analysis.logs.formats import read_log
from radiation_core.errors import InputError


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
