"""Scatter by Monte Carlo transport, against Geant4, MCNP and closed forms."""

import json
import math

import numpy as np
import pytest

from gazebo_radiation.geometry import threads
from gazebo_radiation.transport.scatter import at_points
from radiation_core.errors import OutOfDataWarning
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, material, model, nuclide, source, wall, world

LINE = "<energy>662 keV</energy><activity>1 GBq</activity>"
FLOOR = model("floor", collision(box(20, 20, 1), material("concrete")), at=(0, 0, -1.5))


def estimate(scene, at, name=None, quantity="h10", **options):
    return scene.estimate(at, *scene.view(name, quantity, transport=True, **options))


def ball(name, radius):
    return model("ball", collision(f"<sphere><radius>{radius}</radius></sphere>", material(name)))


@pytest.mark.parametrize(
    "name", ["bare room", "U-turn", "lead pot", "steel pot", "skyshine", "mesh building"]
)
def test_a_whole_room_is_within_a_tenth_of_geant4(rooms, name):
    (room,) = (room for room in rooms.ROOMS if room.name == name)

    for point, found in zip(room.points, rooms.ours(room, transport=True), strict=True):
        dose, error = rooms.stored()[name, point.label]
        assert found.values / dose == pytest.approx(1, abs=0.1 + 2 * error), point.label
        assert 2 * found.errors <= 0.05 * found.values and not found.flags


def test_a_tank_of_active_water_gives_mcnp_s_kerma_near_and_far(scene_of):
    # Problem II.1 of ANSI/ANS-6.6.1, with the results of MCNP5 scaled to 1 GBq.
    tank = "<cylinder><radius>1.8288</radius><length>10.668</length></cylinder>"
    water = '<rad:source energy="800 keV" activity="1 GBq"><volume/></rad:source>'
    air = '<rad:air name="air" density="0.00122 g/cm3"/>'
    scene = scene_of(
        model("t", collision(tank, material("water")), water, at=(0, 0, 5.334)), air=air
    )

    kerma = scene.field([[6.096, 0, 0.9144], [152.4, 0, 0.9144]], quantity="kerma", transport=True)

    assert kerma == pytest.approx([0.165, 0.000282], rel=0.15)


def test_a_thin_sheet_scatters_once_by_klein_and_nishina(scene_of, monkeypatch):
    monkeypatch.setattr(at_points, "_FEWEST", 3_000_000)
    sheet = model("sheet", collision(box(0.002, 0.03, 0.03), material("water")), at=(0.1,))
    scene, at = scene_of(model("s", source(strength=LINE)), sheet), [1.1, 1, 0]
    cosine, electrons = 0.5**0.5, 0.2 * 3 * 3 * 10 / 18.015 * 6.02214e23
    kept = 1 / (1 + 662 / 511 * (1 - cosine))
    per_steradian = 2.81794e-13**2 / 2 * kept**2 * (kept + 1 / kept - 1 + cosine**2)
    expected = 1e9 / (4 * math.pi * 10**2) * electrons * per_steradian / (2 * 100**2)

    found = estimate(scene, at, quantity="fluence")

    scattered = found.values - scene.field(at, quantity="fluence", buildup=False)
    assert scattered == pytest.approx(expected, rel=0.15)


def test_splitting_gets_through_fifteen_mean_free_paths(scene_of):
    scene = scene_of(model("s", source(strength=LINE)), ball("concrete", 0.85))

    found = estimate(scene, [3, 0, 0], tolerance=0.1)

    # The build-up tables are Geant4's for just this shape.
    assert found.values == pytest.approx(scene.field([3, 0, 0], transport=False), rel=0.2)
    assert not found.flags


def test_a_hopeless_shield_falls_back_on_build_up_with_a_flag(scene_of, monkeypatch):
    monkeypatch.setattr(at_points, "_MOST_STOPS", 10**5)
    scene = scene_of(model("s", source(strength=LINE)), ball("concrete", 6))
    with pytest.warns(OutOfDataWarning):
        straight = scene.field([8, 0, 0], transport=False)

    with pytest.warns(OutOfDataWarning, match="too few photons"):
        found = estimate(scene, [8, 0, 0])

    assert found.flags & Flag.UNCERTAIN and found.values >= straight


def test_the_errors_are_the_spread_between_seeds(scene_of):
    scene = scene_of(model("s", nuclide()), FLOOR, air="")

    values, errors, _ = np.transpose([estimate(scene, [3, 0, 0], seed=n) for n in range(40)])

    assert values.std(ddof=1) / errors.mean() == pytest.approx(1, abs=0.35)


def test_a_seed_gives_one_value_on_any_number_of_threads_and_among_other_points(
    scene_of, monkeypatch
):
    scene, values = scene_of(model("s", nuclide()), FLOOR), []
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "available_threads", lambda count=count: count)
        values.append(scene.field([[3, 0, 0], [0, 1, 0]][:count], transport=True, seed=7)[0])

    assert values[0] == values[1] == values[2] != scene.field([3, 0, 0], transport=True, seed=8)


def test_sources_add_up_and_one_beyond_the_range_adds_nothing(scene_of):
    near, far = model("near", nuclide()), model("far", nuclide("Co-60"), at=(6,))
    short = model("d", detector(settings="<unit>uSv/h</unit><range>3 m</range>"))
    both, at = scene_of(near, far, short, FLOOR), [2, 0, 0]

    alone = [estimate(scene_of(each, FLOOR), at, tolerance=0.005).values for each in (near, far)]

    assert estimate(both, at, tolerance=0.005).values == pytest.approx(sum(alone), rel=0.01)
    assert estimate(both, at, "gamma", tolerance=0.005).values == pytest.approx(alone[0], rel=0.01)


def test_the_scatter_follows_a_solid_that_is_moved(scene_of):
    scene, at = scene_of(model("s", nuclide()), FLOOR), [3, 0, 0]
    direct, before = scene.field(at, buildup=False), scene.field(at, transport=True)

    scene.set_pose("floor", from_xyz_rpy(0, 0, -1000))

    assert before > 1.05 * direct
    assert scene.field(at, transport=True) == pytest.approx(direct, rel=1e-4)


def test_a_solid_that_does_not_shield_its_source_does_not_scatter_it(scene_of):
    bare = model("s", source(strength=f"{LINE}<self_shielding>false</self_shielding>"))

    held, free = (scene_of(bare, *more) for more in ([ball("steel", 0.1)], []))

    assert held.field([2, 0, 0], transport=True) == pytest.approx(free.field([2, 0, 0]))


def test_what_has_no_energy_or_only_a_coefficient_keeps_the_straight_ray(scene_of):
    plain = scene_of(model("s", source(1000)), wall())
    absorbed = scene_of(model("s", source(strength=LINE)), wall())

    found = estimate(plain, [2, 0, 0], quantity="cps")
    fluence = absorbed.field([2, 0, 0], quantity="fluence", transport=True)

    assert (found.values, found.errors) == (pytest.approx(250 / math.e, rel=1e-3), 0)
    assert fluence == pytest.approx(1e9 / (4 * math.pi * 200**2) / math.e, rel=1e-3)


def test_probe_gives_errors_and_flags_and_says_what_scattered(gzrad, write):
    path = write(world(model("s", nuclide()), FLOOR))
    words = "probe", path, "--at", 3, 0, 0, "--explain", "--tolerance", "1%"

    result, text = json.loads(gzrad(*words, "--json")[1]), gzrad(*words)[1]

    ((share,),), ((scatterer,),) = result["explain"], result["scatterers"]
    assert result["values"] == pytest.approx([share["uncollided"] + scatterer["value"]])
    assert 0 < result["errors"][0] <= 0.005 * result["values"][0] and result["flags"] == [0]
    assert "100% of the scatter came last from floor::" in text and " ± " in text


@pytest.mark.parametrize("tolerance", ["0%", "200%", "tight"])
def test_probe_refuses_a_tolerance_that_is_no_share(gzrad, write, tolerance):
    path = write(world(model("s", nuclide())))

    status, _, error = gzrad("probe", path, "--at", 1, 0, 0, "--tolerance", tolerance)

    assert status == 2 and "--tolerance" in error
