"""The processor time of `gzrad trial avoid --rooms`, beside that of a release from the git history.

./run exec python benchmarks/trial_speed.py --seeds 20

Each first runs one other seed, which compiles its code, and then shows what its start and its
report cost. The two take turns, five seeds at a time, so that the machine's moods fall on both.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

METHODS, BLOCK = ("unaware", "paper", "ours", "oracle"), 5


def timed(env, methods, first, seeds):
    """Return a command's processor time and the time that it simulated, in s."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as out:
        command = ["gzrad", "trial", "avoid", "--rooms", "--workers", "1", "--json", "-o", folder]
        command += ["--methods", methods, "--first-seed", str(first), "--seeds", str(seeds)]
        _, status, used = os.wait4(subprocess.Popen(command, stdout=out, env=env).pid, 0)
        assert status == 0
        out.seek(0)
        return used.ru_utime + used.ru_stime, sum(run["time"] for run in json.load(out)["runs"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="28a10c4")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--methods", default=",".join(METHODS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(__file__).resolve().parents[1]
        archive = subprocess.check_output(["git", "archive", options.peer], cwd=root)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        both = [os.environ | {"PYTHONPATH": str(path)} for path in (folder, root)]
        for env in both:
            timed(env, options.methods, 0, 1)
        firsts = range(3000, 3000 + options.seeds, BLOCK)
        found = [[timed(env, options.methods, first, BLOCK) for env in both] for first in firsts]
    (theirs, their_driving), (ours, driving) = np.sum(found, axis=0)
    print(f"{options.peer}: {theirs:.0f} s of processor time for {their_driving:.0f} s of driving")
    print(f"now: {ours:.0f} s for {driving:.0f} s, which is {ours / theirs:.2f} times as much")


if __name__ == "__main__":
    main()
