"""The kernel's speed and memory beside Open3D's, whose ray tracer is Embree.

    ./run exec python -m pip install -r benchmarks/requirements.txt
    ./run exec python benchmarks/kernel.py

Both get the same rays and the same number of threads, and take turns. We are timed up to ordered
lengths in each solid, Open3D only up to its list of hits. Exits with 1 if the lengths disagree.
"""

import argparse
import sys
import time
import tracemalloc

import numpy as np

from gazebo_radiation.geometry.threads import available_threads
from gazebo_radiation.geometry.tracer import Tracer
from kernel_scenes import RADIUS, SIDES, boulders, store

try:
    import open3d
except ImportError as error:
    sys.exit(f"Open3D did not load ({error}). Run: pip install -r benchmarks/requirements.txt")


def best_times(functions, repeats):
    """Return the least time of each function. They take turns, so noise falls on all alike."""
    times = np.empty((repeats + 1, len(functions)))
    for turn, i in np.ndindex(times.shape):
        began = time.perf_counter()
        functions[i]()
        times[turn, i] = time.perf_counter() - began
    return times[1:].min(axis=0)  # The first turn warms up.


def open3d_scene(vertices, faces):
    peer = open3d.t.geometry.RaycastingScene()
    peer.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
    peer.count_intersections(np.ones((1, 6), np.float32))  # Builds the tree.
    return peer


def open3d_lengths(hits, vertices, faces, rays):
    """Return each ray's length inside, and whether it left as often as it entered."""
    ray, t = hits["ray_ids"].numpy().astype(int), hits["t_hit"].numpy().astype(float)
    a, b, c = vertices[faces[hits["primitive_ids"].numpy()]].transpose(1, 0, 2)
    leaving = np.sign((np.cross(b - a, c - a) * rays[ray, 3:]).sum(axis=1))
    return np.bincount(ray, leaving * t, len(rays)), np.bincount(ray, leaving, len(rays)) == 0


def compare(name, scene, options, thinner=None):
    """Print speeds, and return whether the peer's lengths lie between `thinner`'s and ours."""
    starts, ends = scene.segments(options.rays)
    directions = (ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True)
    rays = np.hstack([starts, directions]).astype(np.float32)
    tensor, triangles = open3d.core.Tensor(rays), scene.triangles()

    began = time.perf_counter()
    tracer = Tracer(scene.shapes, scene.poses)
    built = time.perf_counter()
    peer = open3d_scene(*triangles)
    print(f"\n{name}: {len(triangles[1]):,} triangles for Open3D")
    print(f"  build: {built - began:.3f} s, Open3D {time.perf_counter() - built:.3f} s")

    for threads in sorted({1, options.threads}):
        ours, theirs = best_times(
            [
                lambda n=threads: tracer.crossings(starts, ends, n),
                lambda n=threads: peer.list_intersections(tensor, nthreads=n),
            ],
            options.repeats,
        )
        print(
            f"  {threads} thread(s): {options.rays / ours / 1e6:.2f} million rays/s, "
            f"Open3D {options.rays / theirs / 1e6:.2f}, ratio {theirs / ours:.1f}"
        )

    found = tracer.crossings(starts, ends)
    most = least = found.lengths()
    if thinner is not None:
        least = Tracer(thinner.shapes, thinner.poses).crossings(starts, ends).lengths()
    lengths, paired = open3d_lengths(peer.list_intersections(tensor), *triangles, rays)
    # Open3D works in float32: micrometres at these distances, and more for a glancing hit.
    agree = paired & (lengths > least - 1e-3) & (lengths < most + 1e-3)
    print(
        f"  {len(found.solid) / len(found):.1f} crossings a ray; lengths agree on "
        f"{agree.mean():.3%} of rays; Open3D's hits do not pair up on {1 - paired.mean():.3%}"
    )
    return agree.mean() > 0.999


def memory():
    print("\nMemory held by a tracer and its trees, for meshes of 1,280 triangles")
    for count, distinct in [(1, 1), (1000, 1), (100, 100), (1000, 100)]:
        scene = boulders(count, distinct)
        tracemalloc.start()
        tracer = Tracer(scene.shapes, scene.poses)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"  {len(tracer):5,} solids, {distinct:3} distinct: {held / 1e6:.2f} MB")


def scaling(options):
    print("\nRays of 10 m among more drums at the same density, one thread")
    counts, work = [1000, 10_000, 100_000], []
    for scene in map(store, counts):
        tracer, ends = Tracer(scene.shapes, scene.poses), scene.segments(options.rays, 10.0)
        work.append(lambda tracer=tracer, ends=ends: tracer.crossings(*ends, threads=1))
    times = best_times(work, options.repeats)
    for count, taken in zip(counts, times, strict=True):
        print(f"  {count:7,}: {taken / options.rays * 1e9:.0f} ns a ray ({taken / times[0]:.2f})")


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
        print(f"  {name}: {best_times([call], 100)[0] * 1e6:.0f} us")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rays", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=available_threads())
    options = parser.parse_args()

    warm = boulders(1, 1)  # Compiles the kernel, or loads it.
    Tracer(warm.shapes, warm.poses).crossings(*warm.segments(1))
    print(f"Open3D {open3d.__version__}, {options.rays:,} rays, best of {options.repeats}")
    # A faceted drum lies between the true cylinder and the one that touches its flats.
    inscribed = store(1000, RADIUS * np.cos(np.pi / SIDES))
    agreed = [
        compare("Store of 1,000 drums and its walls", store(1000), options, inscribed),
        compare("800 copies of one mesh", boulders(800, 1), options),
        compare("800 distinct meshes", boulders(800, 800), options),
    ]
    memory()
    scaling(options)
    latency()
    return 0 if all(agreed) else "The lengths disagree."


if __name__ == "__main__":
    sys.exit(main())
