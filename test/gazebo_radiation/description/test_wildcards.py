"""A wildcard in the YAML file changes what it suits, and spoils no other model."""

import pytest

from gazebo_radiation import load_scene
from radiation_core.errors import InputError
from sdf_text import model, nuclide, sdf, source, wall, world


def load(write, *entries):
    text = world(model("drum", nuclide(activity="1 GBq")), model("lamp", source()), model("post"))
    return load_scene(write(text), write("\n  ".join(["version: 1\nsources:", *entries]), "c.yaml"))


@pytest.mark.parametrize(
    "settings", ["tolerance: 10%", "self_shielding: false", "cutoff: 50 keV", "outside: zero"]
)
def test_settings_that_describe_no_source_make_none(write, settings):
    scene = load(write, f'"*": {{{settings}}}')
    scene.spawn(write(sdf(wall()), "wall.sdf"))

    assert [each.name for each in scene.sources] == ["drum::link::source", "lamp::link::source"]
    assert "wall" in scene.models


def test_half_a_source_changes_those_that_exist_and_is_warned_of(write):
    scene = load(write, '"[dp]*": {activity: 2 GBq}')

    assert [each.emission.strength for each in scene.sources] == [2e9, 1000]
    assert "c.yaml:3: this makes no new source, since that needs a 'nuclide'" in scene.warnings[0]


def test_a_key_that_a_source_cannot_take_is_skipped_for_it_with_a_warning(write):
    scene = load(write, '"*": {date: 2020-01-01}')

    assert [bool(each.emission.date) for each in scene.sources] == [True, False]
    assert any("c.yaml:3: 'date' goes with 'nuclide'. It is skip" in w for w in scene.warnings)


def test_wildcards_that_describe_a_source_between_them_make_it(write):
    scene = load(write, '"p*": {nuclide: Co-60, name: spot}', '"*t": {activity: 3 MBq}')

    assert (scene.sources[-1].name, scene.sources[-1].emission.strength) == ("post::spot", 3e6)


@pytest.mark.parametrize("entry", ["post: {tolerance: 10%}", "lamp: {date: 2020-01-01}"])
def test_an_entry_that_names_its_model_is_still_refused(write, entry):
    with pytest.raises(InputError, match="c.yaml"):
        load(write, '"*": {tolerance: 10%}', entry)
