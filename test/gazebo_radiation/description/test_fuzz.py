"""Worlds with random slips give an answer or an InputError, and never another exception."""

import random
import re
import warnings

import numpy as np
import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.scene.checks import all_warnings
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.errors import InputError
from sdf_text import box, collision, detector, material, model, nuclide, pose, source, world

DRUM = collision(
    "<cylinder><radius>0.3</radius><length>0.9</length></cylinder>",
    material("steel", 'thickness="2 mm" filling="water" priority="1"'),
)
SCREEN = collision(
    box(0.1, 2, 2), '<rad:material composition="H2O 40%, Fe 60%" density="3 g/cm3"/>'
)
METER = (
    '<efficiency energies="20 662 3000 keV" areas="9 4 3 cm2"/><dead_time>19.7 us</dead_time>'
    '<range>30 m</range><background>2 cps</background><sensitivity type="gaussian" fwhm="38 deg"/>'
)
CLEAN = world(
    "<rad:date>2030-01-01</rad:date>",
    model("drum", DRUM, nuclide("Cs-137 70%, Co-60 30%", more="<date>2020-01-01</date>")),
    model("screen", SCREEN, at=(1, 0, 0, 0, 0, 0.3), extra=f'<frame name="f">{pose(1)}</frame>'),
    model("lamp", source(strength="<energy>662 keV</energy><rate_at_1m>5 uSv/h</rate_at_1m>")),
    model("probe", detector(settings=METER), at=(2, 1)),
    air="",
)
NUMBERS = ["0", "-1", "1e-300", "1e-9", "1e9", "1e29", "1e400", "nan", "", "1,5", "1 1", "٣"]
WORDS = ["", "none", "pose", "link", "::", "__model__", "world", "%", "m", "lead"]


def slip(text, generator):
    pattern, choices = generator.choice([(r"\d[\d.]*", NUMBERS)] * 2 + [(r"[A-Za-z_]+", WORDS)])
    spot = generator.choice(list(re.finditer(pattern, text)))
    return text[: spot.start()] + generator.choice(choices) + text[spot.end() :]


@pytest.mark.parametrize("seed", range(4))
def test_a_slip_gives_an_answer_or_a_message(write, seed):
    generator, answered = random.Random(seed), 0
    for _ in range(150):
        text = slip(CLEAN, generator)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                scene = load_scene(write(text))
                all_warnings(scene)
                sampler = Sampler(scene)
                sampler.advance(0.0)
                values = [sample.reading.value for sample in sampler.advance(0.1)]
                values.append(scene.field([2, 1, 0], transport=False))
        except InputError:
            continue
        assert np.isfinite(values).all(), text
        assert min(values) >= 0, text
        answered += 1
    assert answered > 10
