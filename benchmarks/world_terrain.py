"""The time and memory that `gzrad world terrain` takes for a large point cloud.

./run exec python benchmarks/world_terrain.py --points 30e6 --formats las laz ply
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import laspy
import numpy as np
import pyproj

from world_builder import read_site
from world_builder.site.meshes import from_obj

CORNER = np.array([500_000.0, 5_450_000.0, 280.0])  # on the central meridian of UTM zone 33
SIZE = np.array([200.0, 170.0])  # m, as in the thesis of Cihlář


def height(x, y):
    return 3 * np.sin(x / 20) * np.cos(y / 30)


def parts(count):
    rng = np.random.default_rng(0)
    for start in range(0, count, 10**6):
        x, y = rng.uniform(-SIZE / 2, SIZE / 2, (min(10**6, count - start), 2)).T
        yield np.column_stack([x, y, height(x, y) + rng.normal(0, 0.02, len(x))])


def write(path, count):
    if path.suffix == ".ply":
        with open(path, "wb") as file:
            head = f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n"
            file.write(
                (head + "".join(f"property float {a}\n" for a in "xyz") + "end_header\n").encode()
            )
            file.writelines(part.astype("<f4").tobytes() for part in parts(count))
        return
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = [1e-3] * 3, CORNER
    header.add_crs(pyproj.CRS("EPSG:32633"))
    with laspy.open(path, "w", header=header) as file:
        for part in parts(count):
            record = laspy.ScaleAwarePointRecord.zeros(len(part), header=header)
            record.x, record.y, record.z = (part + CORNER).T
            record.classification[:] = 2
            file.write_points(record)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=float, default=30e6)
    parser.add_argument("--formats", nargs="+", default=["las"], choices=["las", "laz", "ply"])
    options = parser.parse_args()
    for suffix in options.formats:
        with tempfile.TemporaryDirectory() as name:
            path, output = Path(name) / f"cloud.{suffix}", Path(name) / "world"
            write(path, int(options.points))
            gzrad = [sys.executable, "-m", "radiation_core.cli.main"]
            child = subprocess.Popen([*gzrad, "world", "terrain", path, "-o", output])
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            vertices = from_obj(read_site(output).files["meshes/ground.obj"]).vertices
        x, y, z = vertices[vertices[:, 2] > vertices[:, 2].min()].T
        print(
            f"{suffix}: {usage.ru_utime + usage.ru_stime:.0f} s of processor time,",
            f"{usage.ru_maxrss / 1024:.0f} MB, RMS error {np.std(z - height(x, y)) * 1000:.0f} mm",
            flush=True,
        )


if __name__ == "__main__":
    main()
