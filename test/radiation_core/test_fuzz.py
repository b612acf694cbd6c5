"""Quantities and tables with random slips give an answer or an InputError, and nothing else."""

import math
import random

import numpy as np
import pytest

from radiation_analysis.logs.formats import read_log
from radiation_core import units
from radiation_core.errors import InputError
from radiation_core.tables import read_table
from radiation_missions.missions.inspection.manifest import read_manifest

SLIPS = [*"0179.,;\t\n\r \"'eE+-−/^%#()[]µ²٣\0\\", "", "1e999", "nan", "inf", "9" * 400, "\ufeff"]
KINDS = [kind for kind in vars(units).values() if isinstance(kind, units.Kind)]
QUANTITIES = ["3.7 GBq", "0,0896 1/cm", "19.7 µs", "2.5e2 cps", "4 cm²", "2 mSv/h", "10%", "38°"]
TABLES = [
    "id,x,y,z,cps,strength\nA,1.5,-2,0.25,40,10\nB,3,4,5,7,20\n",
    'Walk\nID;X (cm);Y (cm);Z (cm);Dose rate (nSv/h);strength\n"A";1,5;2;3;90;1\nB;3;4;5;70;2,5\n',
    "lat\tlon\tcounts\tduration\n54.1\t-3.5\t12\t2\n54.1001\t-3.5\t30\t2\n",
]


def slipped(text, generator):
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(text) + 1)
        text = text[:at] + generator.choice(SLIPS) + text[at + generator.choice([0, 1, 1, 4]) :]
    return text


def test_a_quantity_with_slips():
    generator, answers = random.Random(0), []
    for _ in range(6000):
        try:
            answers.append(
                units.parse_any(slipped(generator.choice(QUANTITIES), generator), KINDS, None)
            )
        except InputError:
            continue

    assert len(answers) > 200 and all(0 <= value < math.inf for value, _ in answers)


@pytest.mark.parametrize(
    "read",
    [
        lambda path: read_table(path, "xyz").points(),
        lambda path: read_log(path).values,
        lambda path: [each.strength for each in read_manifest(path).values()],
    ],
    ids=["points", "survey", "manifest"],
)
def test_a_table_with_slips(write, read):
    generator, answered = random.Random(0), 0
    for _ in range(1500):
        text = slipped(generator.choice(TABLES), generator)
        try:
            numbers = read(write(text, "table.csv"))
        except InputError as error:
            assert "table.csv" in str(error), text
            continue
        assert np.isfinite(numbers).all(), text
        answered += 1

    assert answered > 50
