"""The demo's dose with the real Nav2, which must be installed. A run takes about 90 s.

python benchmarks/nav2_demo.py unaware smac navfn_lane navfn --runs 10
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from sensor_msgs.msg import PointCloud2

from radiation_core.processes import Child, isolated_environment
from radiation_core.resources import share_path
from radiation_core.ros import qos
from radiation_core.ros.node import from_stamp
from radiation_core.ros.readings import reading_from_message
from radiation_missions.simulation.ros.lockstep import join_ros

# The launch file's arguments, and whether there is a lane.
CASES = {
    "unaware": (["aware:=false"], False),
    "smac": ([], False),
    "navfn": (["planner:=navfn"], False),
    "navfn_lane": (["planner:=navfn"], True),
}
ENDS = (GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED)


def crossing(case, seed, folder):
    """Return the true dose from the goal's being taken to its end, the time, and if it arrived."""
    (arguments, lane), env, layer = CASES[case], isolated_environment(), folder / "layer.yaml"
    layer.write_text(share_path("config/demo_layer.yaml").read_text() + f"    lane: {lane}\n")
    command = [
        "ros2",
        "launch",
        "gazebo_radiation",
        "nav2_demo.launch.xml",
        "rviz:=false",
        *arguments,
    ]
    command += [f"seed:={seed}", f"domain:={env['ROS_DOMAIN_ID']}", f"layer_params:={layer}"]
    env["ROS_HOME"], truth, goals = os.fspath(folder), [], []
    with Child("launch", command, env) as launch, join_ros(env, launch.check) as ros:
        hear = ros.node.create_subscription
        hear(PointCloud2, "radiation/gamma/truth", truth.append, qos.READINGS)
        status = "navigate_to_pose/_action/status"
        hear(GoalStatusArray, status, lambda states: goals.extend(states.status_list), qos.LATCHED)
        ros.wait("Nav2 to end", lambda: goals and goals[-1].status in ENDS, patience=400)
    began = from_stamp(goals[-1].goal_info.stamp)
    driven = [reading for reading in map(reading_from_message, truth) if reading.time > began]
    return sum(r.dose for r in driven), driven[-1].time - began, goals[-1].status == ENDS[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    for case in options.cases:
        runs = []
        for seed in range(options.first_seed, options.first_seed + options.runs):
            with tempfile.TemporaryDirectory() as folder:
                runs.append(crossing(case, seed, Path(folder)))
            print(
                "{} {}: {:.4f} µSv in {:.0f} s, arrived {}".format(case, seed, *runs[-1]),
                flush=True,
            )
        doses, times, arrivals = np.transpose(runs)
        print(
            f"{case}: least, median and most {np.quantile(doses, [0, 0.5, 1]).round(4)} µSv,",
            f"median {np.median(times):.0f} s, arrived {arrivals.sum():.0f} of {len(runs)}",
        )


if __name__ == "__main__":
    main()
