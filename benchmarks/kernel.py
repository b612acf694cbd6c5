"""The kernel's speed and memory beside Open3D's and trimesh's, which both trace with Embree.

    ./run exec python -m venv --system-site-packages .venv/peers
    ./run exec .venv/peers/bin/python -m pip install -r benchmarks/requirements.txt
    ./run exec .venv/peers/bin/python benchmarks/kernel.py

All get the same rays and the same number of threads, and take turns. We are timed up to ordered
lengths in each solid, the peers only up to their lists of hits. Exits with 1 if the lengths
disagree. A speed that misses its limit is marked, but is no error: a busy machine can cause it.
With `--threads 1`, the peers are compared in processor time, which suits such a machine.
"""

import argparse
import hashlib
import sys
import time
import tracemalloc
from functools import partial

import numpy as np

from gazebo_radiation.geometry.threads import available_threads, map_chunks
from gazebo_radiation.geometry.tracer import Tracer
from kernel_peers import PEERS, lengths_inside
from kernel_scenes import RADIUS, SIDES, boulders, building, store

AGREEMENT = 0.999  # The peers work in float32, and lose or double a hit now and then.


def turns(functions, repeats, clock=time.perf_counter):
    """Return each function's times. They take turns, so noise falls on all alike."""
    times = np.empty((repeats, len(functions)))
    for turn, i in np.ndindex(times.shape):
        began = clock()
        functions[i]()
        times[turn, i] = clock() - began
    return times.T


def verdict(name, above, below, least=0.0, most=np.inf):
    """Return a line with the ratio of two best times, its limit, and the median turn's ratio."""
    ratio = above.min() / below.min()
    limit = f"at least {least}" if least else f"at most {most}"
    word = "met" if least <= ratio <= most else "MISSED"
    return f"  {name:<60} {ratio:5.2f} ({np.median(above / below):5.2f})  {limit:<12}  {word}"


def timed(function, *arguments):
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


def two_threads(name, trace):
    """Return the verdict on two threads. Hashing, timed in turn, shows if two cores were free."""
    block = bytes(8_000_000)
    control = partial(map_chunks, lambda _: hashlib.sha256(block).digest(), 4, 1)
    one, two, *hashing = turns([partial(call, n) for call in (trace, control) for n in (1, 2)], 9)
    gain = hashing[0].min() / hashing[1].min()
    return verdict(f"{name}: two threads to one (hashing: {gain:.2f})", one, two, 1.7)


def compare(name, scene, limit, options, thinner=None):
    """Print speeds. Return if the peers' lengths lie between `thinner`'s and ours, and verdicts."""
    starts, ends = scene.segments(options.rays)
    directions = (ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True)
    triangles, counts = scene.triangles(), sorted({1, options.threads})

    tracer, seconds = timed(Tracer, scene.shapes, scene.poses)
    found = tracer.crossings(starts, ends)
    most = least = found.lengths()
    if thinner is not None:
        least = Tracer(thinner.shapes, thinner.poses).crossings(starts, ends).lengths()
    print(f"\n{name}: {len(triangles[1]):,} triangles for the peers")
    print(f"  ours: built in {seconds:.3f} s; {len(found.solid) / len(found):.1f} crossings a ray")

    calls, agreed = [partial(tracer.crossings, starts, ends, n) for n in counts], True
    for kind in PEERS:
        peer, seconds = timed(kind, *triangles)
        calls += [peer.prepare(starts, directions, n) for n in counts]
        lengths = lengths_inside(peer.hits(calls[-1](), starts), *triangles, directions)
        # float32 errs by micrometres at these distances, and by more for a glancing hit.
        share = ((lengths > least - 1e-3) & (lengths < most + 1e-3)).mean()
        print(f"  {peer.name}: built in {seconds:.3f} s; lengths agree on {share:.3%} of rays")
        agreed &= share > AGREEMENT

    verdicts = []
    clock = time.process_time if counts == [1] else time.perf_counter
    times = turns(calls, options.repeats, clock).reshape(1 + len(PEERS), len(counts), -1)
    for n, (ours, *theirs) in zip(counts, times.swapaxes(0, 1), strict=True):
        names = ["ours", *(kind.name for kind in PEERS)]
        rates = [options.rays / taken.min() / 1e6 for taken in (ours, *theirs)]
        print(f"  million rays/s on {n}:", ", ".join(map("{} {:.3f}".format, names, rates)))
        faster = min(theirs, key=np.min)
        verdicts.append(verdict(f"{name}, {n} thread(s): to the faster peer", faster, ours, limit))
    if options.threads > 1:
        verdicts.append(two_threads(name, partial(tracer.crossings, starts, ends)))
    return agreed, verdicts


def memory():
    print("\nMemory held by a tracer and its trees, for meshes of 1,280 triangles")
    for count, distinct in [(1, 1), (1000, 1), (100, 100), (1000, 100)]:
        scene = boulders(count, distinct)
        tracemalloc.start()
        tracer = Tracer(scene.shapes, scene.poses)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"  {len(tracer):5,} solids, {distinct:3} distinct: {held / 1e6:.2f} MB")


def scaling(rays=100_000):
    """Print the cost of a ray in larger and larger stores, and return verdicts."""
    print("\nRays of 10 m among more drums at the same density, one thread")
    counts, calls = [1000, 10_000, 100_000], []
    for scene in map(store, counts):
        tracer = Tracer(scene.shapes, scene.poses)
        calls.append(partial(tracer.crossings, *scene.segments(rays, 10.0), threads=1))
    times = turns(calls, 15)
    for count, taken in zip(counts, times, strict=True):
        print(f"  {count:7,}: {taken.min() / rays * 1e9:.0f} ns a ray")
    return [
        verdict(f"A ray among {counts[i]:,} drums to {counts[i - 1]:,}", *times[[i, i - 1]], 0, 1.5)
        for i in (1, 2)
    ]


def grazing(rays=20_000):
    scene = store(1000)
    tracer, above = Tracer(scene.shapes, scene.poses), scene.segments(rays, 10.0)
    calls = [partial(tracer.crossings, *ends, threads=1) for ends in (above, above * [1, 1, 0])]
    plain, along = turns(calls, 3).min(axis=1)
    print(f"\nA ray along the drums' bases costs {along / plain:.0f} times another")


def latency():
    scene = store(1000)
    tracer, (starts, ends) = Tracer(scene.shapes, scene.poses), scene.segments(1)
    moved = np.arange(0, 1000, 50)
    calls = {
        "trace one segment": lambda: tracer.crossings(starts, ends),
        "move 20 drums": lambda: tracer.move(moved, scene.poses[moved]),
        "build a new tracer": lambda: Tracer(scene.shapes, scene.poses),
    }
    print("\nOne call, among 1,000 drums")
    for name, call in calls.items():
        print(f"  {name}: {turns([call], 100).min() * 1e6:.0f} us")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rays", type=int, default=30_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=available_threads())
    options = parser.parse_args()

    warm = boulders(1, 1)  # Compiles the kernel, or loads it.
    Tracer(warm.shapes, warm.poses).crossings(*warm.segments(1))
    print(*(f"{kind.name} {kind.version}" for kind in PEERS), f"{options.rays:,} rays", sep="; ")
    # A faceted drum lies between the true cylinder and the one that touches its flats.
    inscribed = store(1000, RADIUS * np.cos(np.pi / SIDES))
    agreed, verdicts = zip(
        compare("1,000 drums and walls", store(1000), 5, options, inscribed),
        compare("800 copies of a mesh", boulders(800, 1), 1, options),
        compare("800 distinct meshes", boulders(800, 800), 1, options),
        compare("A building as one mesh", building(), 1.5, options),
        strict=True,
    )
    verdicts += (scaling(),)
    grazing()
    memory()
    latency()
    print("\nRatios of the best times (and in the median turn), and their limits")
    print(*(line for lines in verdicts for line in lines), sep="\n")
    return 0 if all(agreed) else "The lengths disagree."


if __name__ == "__main__":
    sys.exit(main())
