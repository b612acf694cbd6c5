"""docs/tutorial.md, on a real Gazebo."""

import numpy as np

from needs import needs_gazebo
from tutorial import follow_the_tutorial

SOURCE = (0, -0.3)


@needs_gazebo
def test_the_reader_s_robot_goes_round_the_reader_s_source(env, tmp_path):
    follow_the_tutorial(tmp_path, env)

    drive = np.genfromtxt(tmp_path / "drive.csv", delimiter=",", names=True, skip_header=1)
    for picture in ("demo/demo.png", "room/preview.png", "field/field.png", "drive/estimate.png"):
        assert (tmp_path / picture).stat().st_size > 1000
    # The layer may come up a few readings after the robot has set off.
    assert drive["x"].min() < -2 and drive["x"].max() > 3
    # The straight way passes 0.3 m from the source.
    assert np.hypot(drive["x"] - SOURCE[0], drive["y"] - SOURCE[1]).min() > 0.5
