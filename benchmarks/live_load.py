"""The sensor node beside a live Gazebo: is any reading missed, and is Gazebo slowed?

The world is a store of 1,000 drums of concrete, as the collision shapes of static models. Some hold
nuclides. Detectors circle among them, each on a model of its own.
"""

import argparse
import struct
import time

import numpy as np
import psutil

from gazebo_radiation.gazebo.modules import message, transport
from live_rig import live_rig
from radiation_core.reading import Flag

RATE = 100  # Hz
STEP = 0.01  # s


def store(sources, detectors, merge):
    from sdf_text import collision, detector, material, model, nuclide, pose, world

    random = np.random.default_rng(0)
    holders = random.integers(0, 1000, sources)
    cylinder = "<cylinder><radius>0.29</radius><length>0.88</length></cylinder>"
    drums = []
    for i in range(1000):
        at = i % 40 * 0.9, i // 40 * 1.5, 0.44
        held = np.flatnonzero(holders == i)
        inside = [nuclide(("Cs-137", "Co-60")[n % 2], at=at, name=f"s{n}") for n in held]
        drums.append(collision(cylinder, material("concrete"), at, f"drum{i}") + "".join(inside))
    drums[0] += collision("<plane><normal>0 0 1</normal></plane>", material("concrete"))
    models = [model(f"part{i}", *drums[i : i + merge]) for i in range(0, 1000, merge)]
    drive = """<plugin filename="gz-sim-velocity-control-system"
        name="gz::sim::systems::VelocityControl"><initial_linear>0.5 0 0</initial_linear>
        <initial_angular>0 0 0.25</initial_angular></plugin>"""
    robots = [
        f'<model name="robot{i}">{pose(*random.uniform(2, 32, 2), 0.5)}{drive}'
        f'<link name="base">{detector(f"d{i}", RATE, "<unit>uSv/h</unit>")}</link></model>'
        for i in range(detectors)
    ]
    return world("<gravity>0 0 0</gravity>", *models, *robots, air="")


class Clock:
    """Gazebo's own statistics, which it sends whether or not anyone listens."""

    def __init__(self):
        self.samples = []
        self._node = transport().Node()
        self._node.subscribe(message("world_stats.WorldStatistics"), "/stats", self._take)

    def _take(self, stats):
        self.samples.append((time.monotonic(), stats.sim_time.sec + stats.sim_time.nsec / 1e9))

    def close(self):
        self._node.unsubscribe("/stats")


def cpu(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def watch(live, clock, seconds, processes):
    """Return Gazebo's real-time factor, and the cores that each group of processes used."""
    clock.samples.clear()
    before, start = [cpu(group) for group in processes], time.monotonic()
    live.spin(seconds)
    cores = [
        (cpu(g) - b) / (time.monotonic() - start) for g, b in zip(processes, before, strict=True)
    ]
    (wall_0, sim_0), (wall_1, sim_1) = clock.samples[0], clock.samples[-1]
    return (sim_1 - sim_0) / (wall_1 - wall_0), cores


def with_node(live, clock, detectors, seconds):
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import PointCloud2

    from radiation_core.ros.qos import READINGS
    from radiation_core.ros.readings import reading_from_message

    stamps, flags = [[] for _ in range(detectors)], []

    def take(data, seen):
        sec, nanosec = struct.unpack_from("<iI", data, 4)
        seen.append(sec + nanosec / 1e9)
        if seen is stamps[0] and len(seen) % 20 == 1:
            flags.append(reading_from_message(deserialize_message(data, PointCloud2)).flags)

    live.start_node(noise="true", transport="true")
    subscriptions = [
        live.listener.create_subscription(
            PointCloud2,
            f"radiation/d{i}",
            lambda data, seen=seen: take(data, seen),
            READINGS,
            raw=True,
        )
        for i, seen in enumerate(stamps)
    ]
    live.until(lambda: all(stamps))
    live.until(lambda: not flags[-1] & Flag.SCATTER_PENDING, timeout=600)
    live.spin(4)  # for the poses that queued while it read the world
    for seen in stamps:
        seen.clear()
    node = psutil.Process(live.node.pid)
    family = [node, *node.children(recursive=True)]
    speed, (gazebo, cores) = watch(
        live, clock, seconds, [[psutil.Process(live.server.pid)], family]
    )
    heard, now = clock.samples[-1]
    result = {
        "speed": speed,
        "gazebo": gazebo,
        "cores": cores,
        "megabytes": sum(process.memory_info().rss for process in family) / 1e6,
        "readings": sum(map(len, stamps)),
        "missed": sum(round((s[-1] - s[0]) * RATE) + 1 - len(s) if s else 1 for s in stamps),
        "lag": now + time.monotonic() - heard - min(s[-1] if s else 0 for s in stamps),
    }
    for subscription in subscriptions:
        live.listener.destroy_subscription(subscription)
    live.children.remove(live.node)
    live.node.stop()
    return result


def start(live, sources, detectors, merge):
    live.start_gazebo(store(sources, detectors, merge))
    live.client.play()
    clock = Clock()
    live.callback(clock.close)
    live.until(lambda: clock.samples and clock.samples[-1][1] > 1)
    return clock


def pairs(count, seconds, merge):
    print(f"100 sources, 20 moving detectors at {RATE} Hz, steps of {STEP} s")
    print(f"1,000 drums, {merge} to a model")
    ratios, runs = [], []
    with live_rig() as live:
        clock = start(live, 100, 20, merge)
        for _ in range(count):
            live.spin(3)  # until Gazebo has noticed that the node is gone
            alone, (cores,) = watch(live, clock, seconds, [[psutil.Process(live.server.pid)]])
            runs.append(run := with_node(live, clock, 20, seconds))
            ratios.append(run["speed"] / alone)
            print(
                f"  Gazebo alone: {alone:.3f} of real time on {cores:.2f} cores; "
                f"with the node: {run['speed']:.3f} on {run['gazebo']:.2f}"
            )
    print(f"speed with the node over speed alone: median {np.median(ratios):.3f} (at least 0.9)")
    print(f"missed: {sum(r['missed'] for r in runs)} of {sum(r['readings'] for r in runs)} (none)")
    print(f"node and its request process: at most {max(r['cores'] for r in runs):.2f} cores")
    print(f"their memory: at most {max(r['megabytes'] for r in runs):.0f} MB (1,000)")


def largest(seconds, merge):
    print("Sources are doubled until a reading is missed or 0.5 s late, or Gazebo is under 0.9")
    sources, held = 200, 100
    while True:
        with live_rig() as live:
            run = with_node(live, start(live, sources, 20, merge), 20, seconds)
        print(f"  {sources} sources: " + ", ".join(f"{k} {v:.5g}" for k, v in run.items()))
        if run["missed"] or run["lag"] > 0.5 or run["speed"] < 0.9:
            break
        sources, held = 2 * sources, sources
    print(f"largest load in real time: {held} sources, {held * 20 * RATE:,} rays a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--no-search", action="store_true", help="skip the largest load")
    parser.add_argument("--merge", type=int, default=1000, help="drums in each model")
    options = parser.parse_args()
    pairs(options.pairs, options.seconds, options.merge)
    if not options.no_search:
        largest(options.seconds, options.merge)
