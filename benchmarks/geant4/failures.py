"""Where straight rays fail, and by how much: 662 keV photons, against Geant4."""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import runner

from gazebo_radiation import load_scene
from gazebo_radiation.physics.quantities import h10_per_fluence
from gazebo_radiation.physics.substances import named

# A corridor 1.5 m wide and 2 m high runs along x, and turns at x = 2 m towards +y.
CORRIDOR = [
    ("box", "concrete", -0.375, 2.875, 0, 3.25, 4.25, 2),
    ("box", "concrete", 0.5, -0.9, 0, 5, 0.3, 2),
    ("box", "concrete", 2.9, 2.125, 0, 0.3, 5.75, 2),
    ("box", "concrete", 0.5, 2, 1.15, 5, 6, 0.3),
    ("box", "concrete", 0.5, 2, -1.15, 5, 6, 0.3),
]
PIPE = [("sphere", "air", 400), ("tube", "concrete", 1.7, 3), ("tube", "air", 1, 3)]
PLATE = [("wall", "steel", 0.5, 0.05, 0.1, 0)]
# Each case: its shapes, Geant4's score, our point, and the histories.
CASES = {
    "In a concrete corridor, 2 m from the source": (
        CORRIDOR,
        "sphere 0.3 centre 2 0 0",
        (2, 0, 0),
        1e6,
    ),
    "3 m round its corner": (CORRIDOR, "sphere 0.5 centre 2 3 0", (2, 3, 0), 2e6),
    "In open air, 20 m from a roofless ring of 0.7 m of concrete": (
        PIPE,
        "band 20 2",
        (20, 0, 0),
        1e6,
    ),
    "5 m behind a steel plate of 10 × 10 × 5 cm, near the source": (
        PLATE,
        "disc 5 0.3",
        (5, 0, 0),
        2e5,
    ),
}


def collision(number, kind, name, *sizes):
    if kind == "wall":
        kind, sizes = "box", (sizes[0], 0, 0, sizes[1], sizes[2], sizes[2])
    at = sizes[:3] if kind == "box" else (0, 0, 0)
    geometry = {
        "box": "<box><size>{3} {4} {5}</size></box>",
        "sphere": "<sphere><radius>{0}</radius></sphere>",
        "tube": "<cylinder><radius>{0}</radius><length>{1}</length></cylinder>",
    }[kind].format(*sizes)
    return (
        f'<collision name="c{number}"><pose>{" ".join(map(str, at))} 0 0 0</pose>'
        f"<geometry>{geometry}</geometry><rad:material>{name}</rad:material></collision>"
    )


def ours(shapes, point):
    source = "<rad:source><energy>662 keV</energy><activity>1 Bq</activity></rad:source>"
    solids = "".join(collision(number, *shape) for number, shape in enumerate(shapes))
    model = f'<model name="m"><link name="l">{solids}{source}</link></model>'
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder) / "case.sdf"
        path.write_text(f'<sdf><world name="w"><rad:air>none</rad:air>{model}</world></sdf>')
        return float(load_scene(path).field(point))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    processes = parser.parse_args().processes
    runner.build()
    grid = np.geomspace(15, 700, 200)
    worth = " ".join(map(str, np.column_stack([grid, h10_per_fluence(grid)]).ravel()))
    texts = [
        " ".join(str(word) for shape in shapes for word in shape)
        + f" score {score} line 662 1 1 worth {len(grid)} {worth} run {count:.0f} {seed}"
        for seed, (shapes, score, _, count) in enumerate(CASES.values(), 1)
    ]
    results = runner.run(
        {name: named(name) for name in ("air", "concrete", "steel")}, texts, processes
    )
    for (label, (shapes, _, point, _)), (_, batches) in zip(CASES.items(), results, strict=True):
        dose, error = batches[:, 1].mean(), batches[:, 1].std(ddof=1) / np.sqrt(len(batches))
        bare = h10_per_fluence(np.array([662.0]))[0] / (4e4 * np.pi * np.dot(point, point))
        print(
            f"{label}: ours over Geant4's {ours(shapes, point) / dose:.3g} (± {error / dose:.0%}); "
            f"Geant4's is {dose / bare:.3g} of the unshielded dose"
        )


if __name__ == "__main__":
    main()
