"""What ageing does to readings."""

import math

import numpy as np
import pytest

from aged_worlds import CAESIUM, age, of_kind, one_item, start
from gazebo_radiation import load_scene
from world_builder import write_world

RUST = "corrosion: {chance: 100%, growth: 50%, rate: 0.4 mm/year, spill: 25%}"
COUNTS = "sources: [{in: D0001, rate_at_1m: 1000 cps}]"
COBALT_YEARS = 5.2711  # DDEP. The library's differs by 1e-4.
MODEL = """<sdf version="1.9" xmlns:rad="urn:gazebo-radiation:1"><model name="m"><link name="l">
<collision name="c"><geometry><box><size>0.2 0.2 0.2</size></box></geometry></collision>
<rad:source name="s"><nuclide>Co-60</nuclide><activity>1 GBq</activity></rad:source>
</link></model></sdf>"""


def reading(world, point=(2, 0, 0.44), **options):
    return float(load_scene(world).field(point, transport=False, **options))


def test_a_thinned_wall_passes_more_by_beer_lambert_and_its_filling_stays(tmp_path):
    drum = "d: {drawn: blue, model: drum, material: {mu: 500 1/m}, filling: {mu: 5 1/m}}"

    _, world, changes = age(tmp_path, one_item(tmp_path, drum, COUNTS), RUST, 2)

    # Half of the surface has rusted for two years, and half for one.
    loss = (0.0008 + 0.0004) / 2
    expected = 1000 / 2**2 * math.exp(-500 * (0.0012 - loss) - 5 * (0.29 - 0.0012))
    assert reading(world) == pytest.approx(expected, rel=1e-4)
    assert changes[-1]["wall_loss"] == pytest.approx(loss)


@pytest.mark.parametrize("material", ["{mu: 200 1/m}", "steel"])
def test_a_full_plate_loses_metal_from_both_faces(material, tmp_path):
    plate = (
        f"p: {{drawn: blue, model: box, size: [0.01, 2, 2], material: {material}, id_prefix: P}}"
    )
    source = "sources: [{pose: [-1, 0, 1], energy: 662 keV, activity: 1 GBq}]"
    site = one_item(tmp_path, plate, source)
    new = write_world(site, tmp_path / "new").world

    _, world, _ = age(tmp_path, site, "corrosion: {chance: 100%, growth: 100%, rate: 2 mm/y}")

    rise = reading(world, (1, 0, 1), buildup=False) / reading(new, (1, 0, 1), buildup=False)
    # XCOM gives iron 0.0735 cm²/g. The plate's edges add 1% to the loss.
    mu = 200 if "mu" in material else 0.0735 * 785
    assert math.log(rise) == pytest.approx(mu * 0.004, rel=0.02)


@pytest.mark.parametrize(
    ("entry", "more"),
    [
        ("model: drum, filling: air", "sources: [{in: D0001, nuclide: Co-60, activity: 1 GBq}]"),
        (
            "model: drum, filling: air",
            "sources: [{pose: [1, 1, 1], nuclide: Co-60, rate_at_1m: 2 mSv/h}]",
        ),
        ("model: own.sdf", "date: 2024-02-29"),
    ],
)
def test_a_source_with_no_date_decays_by_its_half_life(entry, more, tmp_path):
    (tmp_path / "own.sdf").write_text(MODEL)
    site = one_item(tmp_path, f"d: {{drawn: blue, {entry}}}", more)
    new = reading(write_world(site, tmp_path / "new").world)

    _, world, changes = age(tmp_path, site, "interval: 4 years\nmove: {chance: 0%}", 2)

    assert reading(world) / new == pytest.approx(2 ** (-8 / COBALT_YEARS), rel=1e-3)
    lasted = [change["remaining"] for change in of_kind(changes, "decay")]
    assert lasted == pytest.approx([2 ** (-4 / COBALT_YEARS)] * 2, rel=1e-3)


def test_a_source_with_no_nuclide_lasts_and_the_user_is_told(tmp_path):
    ageing = start(tmp_path, one_item(tmp_path, more=COUNTS), "move: {chance: 0%}")

    assert ageing.advance() == []
    assert ageing.warnings == [
        "sources with no nuclide have no half-life, and do not decay: in D0001"
    ]


def test_a_breached_drum_spills_once_and_no_activity_is_lost(tmp_path):
    _, world, changes = age(tmp_path, one_item(tmp_path, more=CAESIUM), RUST, 5)

    scene = load_scene(world)
    (breach,), (spill,) = of_kind(changes, "breach"), of_kind(changes, "spill")
    # 0.4 mm a year goes through 1.2 mm in the third year.
    assert len(of_kind(changes[: changes.index(breach)], "decay")) == 2
    assert [source.emission.strength for source in scene.sources] == pytest.approx([7.5e8, 2.5e8])
    assert len({source.emission.date for source in scene.sources}) == 1
    assert 0.59 <= math.hypot(*spill["position"][:2]) < 1
    # Over a disc of radius a, the mean of 1 / d² at a height h is ln(1 + a² / h²) / a².
    above = np.add(spill["position"], [0, 0, 1.002])
    photons = 2.5e8 * 2 ** (-5 / 30.05) * 0.85 / (4e4 * math.pi) * math.log(1.09) / 0.09
    parts = scene.explain(above, quantity="fluence", buildup=False)
    # The X-rays of barium add 8% to the 662 keV line.
    assert max(part.value for part in parts) == pytest.approx(photons * 1.07, rel=0.03)


def test_attached_sources_start_on_their_day_within_their_range(tmp_path):
    text = "sources: [{chance: 100%, nuclide: Co-60, activity: [500 kBq, 2 MBq]}]"

    _, world, changes = age(tmp_path, one_item(tmp_path), text, 3)

    scene = load_scene(world)
    assert [source.emission.date.year for source in scene.sources] == [2001, 2002, 2003]
    assert len({s.emission.strength for s in scene.sources if 5e5 < s.emission.strength < 2e6}) == 3
    for source, change in zip(scene.sources, of_kind(changes, "source"), strict=True):
        assert (
            scene.pose_of(source)[:3, 3].tolist()
            == pytest.approx([0, 0, 0.44])
            == change["position"]
        )
