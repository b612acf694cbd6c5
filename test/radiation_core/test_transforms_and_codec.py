import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from radiation_core import transforms
from radiation_core.errors import InputError
from radiation_core.reading import Flag, Reading
from radiation_core.ros.readings import reading_from_message, reading_to_message


def test_rotations_agree_with_scipy():
    for angles in np.random.default_rng(0).uniform(-np.pi, np.pi, (50, 3)):
        expected = Rotation.from_euler("xyz", angles)
        pose = transforms.from_xyz_rpy(1, 2, 3, *angles)

        np.testing.assert_allclose(pose[:3, :3], expected.as_matrix(), atol=1e-12)
        np.testing.assert_allclose(
            transforms.from_quaternion([1, 2, 3], 3 * expected.as_quat()), pose, atol=1e-12
        )
        assert abs(expected.as_quat() @ transforms.to_quaternion(pose)) == pytest.approx(1)
        np.testing.assert_allclose(transforms.invert(pose), np.linalg.inv(pose), atol=1e-12)


def test_a_reading_is_a_point_laid_out_as_its_fields_say():
    reading = Reading(12.5, 0.5, 1e-60, "usv_h", 7, "probe", (1, 2, 3), (0, 1, 0), Flag.STALE)

    message = reading_to_message(reading)

    types = {6: "<u4", 7: "<f4", 8: "<f8"}  # from sensor_msgs/PointField
    data = bytes(message.data)
    point = {f.name: np.frombuffer(data, types[f.datatype], 1, f.offset)[0] for f in message.fields}
    assert (point["x"], point["ay"], point["usv_h"], point["flags"]) == (1, 1, 1e-60, 2)
    assert reading_from_message(message) == reading


def test_a_cloud_that_is_no_reading_is_refused():
    message = reading_to_message(Reading(1, 1, 1))
    message.data = message.data[:10]

    with pytest.raises(InputError, match="do not fit"):
        reading_from_message(message)
