"""Builds our programs against conda-forge's Geant4, in its own environment, and runs cases."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PREFIX = Path(os.environ.get("GEANT4_PREFIX", HERE.parents[1] / ".venv/geant4"))
PACKAGES = ["geant4=11.4.*=noqt*", "cxx-compiler", "cmake", "make", "expat", "zlib", "freetype"]
BATCHES = 20


def _inside(*command):
    return ["micromamba", "run", "-p", PREFIX, *command]


def _environment():
    return {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}


def build():
    if shutil.which("micromamba") is None:
        sys.exit("This needs micromamba on the PATH, to install Geant4 from conda-forge.")
    steps = [
        _inside("cmake", "-S", HERE, "-B", PREFIX / "build", f"-DCMAKE_PREFIX_PATH={PREFIX}"),
        _inside("cmake", "--build", PREFIX / "build"),
    ]
    if not (PREFIX / "bin/cmake").exists():
        steps.insert(
            0, ["micromamba", "create", "-y", "-p", PREFIX, "-c", "conda-forge", *PACKAGES]
        )
    for step in steps:
        subprocess.run(step, check=True, stdout=subprocess.DEVNULL, env=_environment())


def version():
    answer = subprocess.check_output(_inside("geant4-config", "--version"), env=_environment())
    return answer.decode().strip()


def results(program, substances, text):
    """Run a program on some text. Return the numbers in each line of its results."""
    head = "".join(
        f"material {name} {substance.density} {len(substance.shares)} "
        + " ".join(f"{element.z} {share}" for element, share in substance.shares)
        + "\n"
        for name, substance in substances.items()
    )
    command = _inside(PREFIX / "build" / program)
    done = subprocess.run(
        command, input=head + text, capture_output=True, text=True, env=_environment()
    )
    rows = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("RESULT")]
    if len(rows) != text.split().count("run"):
        sys.exit(f"Geant4 failed:\n{done.stdout[-1000:]}\n{done.stderr[-2000:]}")
    return [np.array(row, float) for row in rows]


def run(substances, cases, processes):
    """Run cases in photons.cc's words. Return Geant4's mu and the batches' tallies for each."""

    def work(first):
        rows = results("photons", substances, "\n".join(cases[first::processes]))
        return [(row[0], row[1:].reshape(BATCHES, -1)) for row in rows]

    found = [None] * len(cases)
    with ThreadPoolExecutor(processes) as pool:
        for first, part in enumerate(pool.map(work, range(processes))):
            found[first::processes] = part
    return found
