import importlib
from pathlib import Path

import pytest

from gazebo_radiation import load_scene
from sdf_text import world


@pytest.fixture
def scene_of(write):
    return lambda *content, **options: load_scene(write(world(*content, **options)))


@pytest.fixture
def rooms(monkeypatch):
    """The rooms that were run in Geant4, with its results."""
    monkeypatch.syspath_prepend(Path(__file__).parents[4] / "benchmarks/geant4")
    return importlib.import_module("rooms")
