"""Transported scatter in a real Gazebo."""

import pytest

pytest.importorskip("rclpy")

from gazebo_radiation import load_scene
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, material, model, nuclide, world

# The meter is always behind 0.2 m of lead. Through the doorway beside that, the source lights a
# concrete wall that the meter can see.
PARTS = [
    model("s", nuclide()),
    model("lead", *(collision(box(0.2, 9, 9), material("lead"), (1, y), f"p{y}") for y in (-4, 6))),
    model("door", collision(box(0.1, 1.4, 9), material("lead")), at=(0.84, 1)),
    model("wall", collision(box(0.3, 6, 4), material("concrete")), at=(3, 2)),
    model("meter", detector(settings="<unit>uSv/h</unit>"), at=(2, 0)),
]


def settled(live, readings):
    live.until(lambda: not live.step(readings).flags & Flag.SCATTER_PENDING, timeout=240)
    return live.step(readings)


def test_readings_follow_a_door_that_opens(live):
    live.start_gazebo(world(*PARTS))
    live.start_node(transport="true")
    readings = live.listen("radiation/gamma")
    scene, opened = load_scene(live.folder / "world.sdf"), from_xyz_rpy(0.84, 5)
    scene.set_pose("door", opened)

    shut = settled(live, readings)
    live.client.set_pose("door", opened)
    live.until(lambda: live.step(readings).flags & Flag.SCATTER_PENDING, "the flag")
    wide = settled(live, readings)

    assert wide.value == pytest.approx(scene.field([2, 0, 0]), rel=0.15)
    assert wide.value > 100 * shut.value
    assert [each.time for each in readings] == pytest.approx(
        [readings[0].time + 0.1 * n for n in range(len(readings))]
    )
