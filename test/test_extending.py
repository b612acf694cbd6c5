"""The examples of docs/howto/extending.md, each with its one line elsewhere."""

import json

import pytest

from gazebo_radiation import load_scene
from gazebo_radiation.description.tags.presets import PRESETS
from layers import at, cost_at, make_layer
from manual import examples
from radiation_analysis.logs import formats
from radiation_layer.settings import ESTIMATORS
from sdf_text import model, world

ESTIMATOR, (READER,) = examples("own.md", "python")[0], examples("extending.md", "python")


def test_an_estimator(write, monkeypatch):
    monkeypatch.syspath_prepend(write(ESTIMATOR, "one_source.py").parent)
    monkeypatch.setitem(ESTIMATORS, "one_source", "one_source:OneSource")
    layer, _ = make_layer(estimator="one_source")

    for x, y in ((0, 0), (2, 0), (0, 2), (1, 0), (-1, 0)):
        layer.add_reading(at(x, y, 20 / ((x - 1) ** 2 + (y - 1) ** 2)))

    assert (cost_at(layer, 1, 1), cost_at(layer, -1.5, -0.5)) == (99, -1)


def test_a_log_format(write, gzrad, monkeypatch, tmp_path):
    exec(READER, names := {})
    monkeypatch.setattr(formats, "_FORMATS", [*formats._FORMATS, (names["START"], names["read"])])

    _, out, _ = gzrad(
        "survey", write("$RAD,0,0,3\n$RAD,1,0,7\n", "a.log"), "-o", tmp_path / "o", "--json"
    )

    assert [json.loads(out)[key] for key in ("readings", "min", "max")] == [2, 3, 7]


def test_a_preset(write, monkeypatch):
    monkeypatch.setitem(PRESETS, "csi", write(examples("extending.md", "xml")[0], "csi.xml"))
    settings = write("version: 1\ndetectors: {post: {name: gamma, preset: csi}}", "a.yaml")

    scene = load_scene(write(world(model("post", ""))), settings)

    assert scene.detector("gamma").meter.background == pytest.approx(5)
