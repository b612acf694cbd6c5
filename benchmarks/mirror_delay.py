"""How long a change in a running Gazebo takes to show in the readings of a 100 Hz detector."""

import time

import numpy as np

from live_rig import live_rig
from radiation_core.transforms import from_xyz_rpy

ROUNDS = 30


def main():
    with live_rig() as live:
        from sdf_text import detector, model, sdf, source, wall, world

        live.start_gazebo(world(model("s", source(1000)), model("p", detector(rate=100), at=(2,))))
        live.start_node()
        readings = live.listen("radiation/gamma")
        live.client.play()
        live.until(lambda: readings)
        changes = [
            ("spawn", lambda: live.client.spawn(sdf(wall()), "wall"), True),
            ("move", lambda: live.client.set_pose("wall", from_xyz_rpy(5)), False),
            ("move", lambda: live.client.set_pose("wall", from_xyz_rpy(1)), True),
            ("remove", lambda: live.client.remove("wall"), False),
        ]
        delays = {}
        for name, change, shielded in changes * ROUNDS:
            live.spin(0.05)
            start = time.perf_counter()
            change()
            live.until(lambda shielded=shielded: (readings[-1].value < 170) == shielded)
            delays.setdefault(name, []).append(1000 * (time.perf_counter() - start))
    print("From the request to the first changed reading, in ms of wall time")
    for name, times in delays.items():
        print(f"{name:7} median {np.median(times):4.0f}, worst {max(times):4.0f} of {len(times)}")


if __name__ == "__main__":
    main()
