"""What goes with what, and sources that are no points."""

import math
import warnings

import numpy as np
import pytest
from scipy import integrate

from gazebo_radiation import load_scene
from radiation_core.errors import InputError, OutOfDataWarning
from sdf_text import box, collision, material, model, mu, nuclide, source, wall, world

ORIGIN_RATE = "<rate_at_1m>1000 cps</rate_at_1m>"


@pytest.fixture
def scene_of(write):
    return lambda *content, **options: load_scene(write(world(*content, **options)))


def slab(name, thickness=0.05):
    return model("slab", collision(box(thickness, 4, 4), material(name)), at=(1,))


def line(energy="661.657 keV", activity="1 Bq", more=""):
    return model(
        "s", source(strength=f"<energy>{energy}</energy><activity>{activity}</activity>{more}")
    )


# Geant4 11.4.2, Livermore physics: one 661.657 keV photon a second, 2 m away, in vacuum.
@pytest.mark.parametrize(
    ("name", "thickness", "fluence"),
    [
        ("concrete", 0.1, 3.33e-7),
        ("concrete", 0.05, 8.14e-7),
        ("water", 0.1, 8.46e-7),
        ("iron", 0.05, 1.11e-7),
    ],
)
def test_the_uncollided_fluence_is_geant4_s(scene_of, name, thickness, fluence):
    scene = scene_of(line(), slab(name, thickness))

    assert scene.field([2, 0, 0], quantity="fluence", buildup=False) == pytest.approx(fluence, 0.02)


def test_air_attenuates_where_the_energy_is_known_unless_it_is_taken_away(scene_of):
    def fluence(air):
        return scene_of(line("600 keV"), air=air).field(
            [100, 0, 0], quantity="fluence", buildup=False
        )

    in_vacuum = 1 / (4 * math.pi * 1e4**2)
    assert fluence("<rad:air>none</rad:air>") == pytest.approx(in_vacuum, rel=1e-4, abs=0)
    assert fluence("") / in_vacuum == pytest.approx(math.exp(-0.08055 * 0.001205 * 1e4), rel=1e-3)
    assert scene_of(model("s", source(1000)), air="").field([1, 0, 0]) == pytest.approx(1000)


def test_a_mixture_is_the_sum_of_its_nuclides(scene_of):
    def dose(*sources):
        return scene_of(model("s", *sources), slab("steel")).field([2, 0, 0], transport=False)

    parts = nuclide("Cs-137", "7 GBq", name="a"), nuclide("Co-60", "3 GBq", name="b")

    assert dose(nuclide("Cs137 70%, 60Co 30 %", "10 GBq")) == pytest.approx(dose(*parts), rel=1e-3)


def test_a_source_decays_from_its_date_to_the_world_s(write):
    cobalt = model("s", nuclide("Co-60", more="<date>2000-01-01</date>"))
    path = write(world(cobalt, "<rad:date>2010-07-18</rad:date>"))  # two half-lives of 5.271 years
    fresh = load_scene(path, date="2000-01-01").field([1, 0, 0])

    assert load_scene(path).field([1, 0, 0]) == pytest.approx(fresh / 4, rel=1e-3)
    assert load_scene(path, date="1994-09-24").field([1, 0, 0]) == pytest.approx(2 * fresh, 1e-3)
    assert "does not decay" in load_scene(write(world(cobalt))).warnings[0]


def test_a_dose_rate_at_one_metre_stands_in_for_the_activity(scene_of):
    scene = scene_of(
        model("s", source(strength="<nuclide>Cs-137</nuclide><rate_at_1m>1 mSv/h</rate_at_1m>"))
    )

    assert scene.field([1, 0, 0]) == pytest.approx(1000)
    # ISO 4037 has 1.21 Sv/Gy for Cs-137.
    assert scene.field([1, 0, 0], quantity="kerma") == pytest.approx(1000 / 1.21, rel=0.015)


def test_a_count_rate_with_an_energy_can_pass_a_named_material(scene_of):
    emitter = model("s", source(strength=f"{ORIGIN_RATE}<energy>600 keV</energy>"))

    rate = scene_of(emitter, slab("water")).field([2, 0, 0], buildup=False)

    assert rate == pytest.approx(250 * math.exp(-0.08956 * 5), rel=1e-3)


@pytest.mark.parametrize(
    ("content", "quantity", "advice"),
    [
        ([model("s", source()), slab("lead")], "cps", "Give the source a <nuclide>"),
        ([model("s", source())], "h10", "Give it a <nuclide> and an <activity>"),
        (
            [model("s", source(strength=f"{ORIGIN_RATE}<nuclide>Co-60</nuclide>"))],
            "h10",
            "<activity>",
        ),
        ([model("s", nuclide())], "cps", "<effective_area>"),
    ],
)
def test_a_question_that_needs_more_says_what_to_add(scene_of, content, quantity, advice):
    with pytest.raises(InputError, match=rf"world\.sdf:3: s::link::source: .*{advice}"):
        scene_of(*content).field([2, 0, 0], quantity=quantity)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (model("s", nuclide("Cs-173")), "Did you mean 'Cs-137'"),
        (model("s", nuclide("Cs-137 60%, Co-60 30%")), "add up to 90%"),
        (model("s", nuclide("Cs-137 50%, Ba-137m 50%")), "would count twice"),
        (model("s", nuclide(more=ORIGIN_RATE)), "not both"),
        (model("s", nuclide(more="<date>01/02/2020</date>")), "year-month-day"),
        (
            model("s", f"<rad:source>{ORIGIN_RATE}<volume>tank</volume></rad:source>"),
            "unknown shape",
        ),
        (line("5 keV"), "outside the data"),
        (line("12 MeV"), "outside the data"),
        (slab("concret"), "Did you mean 'concrete'"),
        (
            model("m", collision(box(1, 1, 1), '<rad:material composition="H2O"/>')),
            "needs 'density'",
        ),
    ],
)
def test_a_mistake_is_named(scene_of, content, cause):
    with pytest.raises(InputError, match=rf"world\.sdf:3: .*{cause}"):
        scene_of(content)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ([model("s", nuclide("Am-241"))], "photons outside 20 keV to 10 MeV are left out"),
        ([model("s", nuclide("Sr-90"))], "Bremsstrahlung"),
        ([model("s", nuclide("Th-232"))], "Ra-228 grows in"),
        ([model("s", nuclide()), wall()], "adds no scatter"),
    ],
)
def test_what_the_data_leave_out_is_said(scene_of, content, doubt):
    assert any(doubt in warning for warning in scene_of(*content).warnings)


@pytest.mark.parametrize("name", ["Cs-137", "Co-60"])
def test_the_common_sources_need_no_warning(scene_of, name):
    assert scene_of(model("s", nuclide(name)), slab("lead")).warnings == []


def test_neutrons_add_to_the_dose_and_are_stopped_by_water_more_than_by_wood(scene_of):
    emitter = line("2 MeV", "1 MBq", "<particles>neutron</particles>")

    bare, shielded = (scene_of(emitter, *s).field([2, 0, 0]) for s in ([], [slab("water", 0.2)]))

    assert bare == pytest.approx(1e6 / (4 * math.pi * 200**2) * 390e-6 * 3600, rel=1e-3)
    assert shielded / bare == pytest.approx(math.exp(-10.3 * 0.2), rel=0.05)


def spread(scene_of, form, *more, at=()):
    return scene_of(
        model(
            "s",
            source(strength=ORIGIN_RATE + form, at=at)
            if at
            else f"<rad:source>{ORIGIN_RATE}{form}</rad:source>",
            *more,
        )
    )


@pytest.mark.parametrize("height", [0.1, 1, 20])
def test_a_line_and_a_disc_follow_their_formulas(scene_of, height):
    of_line = 1000 / (4 * height) * (math.atan(3 / height) + math.atan(1 / height))
    of_disc = 1000 / 10**2 * math.log(1 + (10 / height) ** 2)

    assert spread(scene_of, "<line>4</line>").field([1, height, 0]) == pytest.approx(of_line, 0.02)
    assert spread(scene_of, "<disc>10 m</disc>").field([0, 0, height]) == pytest.approx(
        of_disc, 0.02
    )


def test_a_spill_is_not_shielded_by_the_floor_that_it_lies_on(scene_of):
    floor = collision("<plane/>", mu(20))
    expected = integrate.dblquad(lambda y, x: 1000 / 6 / (x * x + y * y + 0.25), -1, 1, -1.5, 1.5)[
        0
    ]

    scene = spread(scene_of, "<rectangle>2 3</rectangle>", floor, at=(5, 0, 0))

    assert scene.field([5, 0, 0.5]) == pytest.approx(expected, rel=0.02)


def ball(per_metre, radius, distance):
    """The rate from a self-shielding ball, summed over the chords that a point sees."""

    def chord(angle):
        length = 2 * math.sqrt(max(radius**2 - (distance * math.sin(angle)) ** 2, 0))
        return -math.expm1(-per_metre * length) / per_metre * 2 * math.pi * math.sin(angle)

    volume = 4 / 3 * math.pi * radius**3
    return 1000 / volume * integrate.quad(chord, 0, math.asin(radius / distance))[0]


@pytest.mark.parametrize("tolerance", [2, 1])
@pytest.mark.parametrize("per_metre", [0.01, 9, 18])
def test_a_volume_shields_itself_and_is_summed_to_its_tolerance(scene_of, per_metre, tolerance):
    sphere = collision("<sphere><radius>0.3</radius></sphere>", mu(per_metre), at=(0, 0, 1))
    scene = spread(scene_of, f"<volume/><tolerance>{tolerance}%</tolerance>", sphere)
    random = np.random.default_rng(0)
    units, distances = random.normal(size=(20, 3)), random.uniform(0.45, 5, 20)
    points = [0, 0, 1] + units / np.linalg.norm(units, axis=1)[:, None] * distances[:, None]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OutOfDataWarning)  # the finest may be past proving
        errors = scene.field(points) / [ball(per_metre, 0.3, d) for d in distances] - 1

    assert np.count_nonzero(np.abs(errors) > tolerance / 100) <= 1


def test_a_volume_fills_what_is_inside_the_wall(scene_of):
    steel = '<rad:material mu="50 1/m" thickness="1 cm"><filling mu="18 1/m"/></rad:material>'
    drum = collision("<sphere><radius>0.31</radius></sphere>", steel)

    scene = spread(scene_of, "<volume>shape</volume>", drum)

    assert scene.sources[0].extent.label.endswith("shape::filling")
    # Slanted rays cross more than 1 cm of the wall, and on average less than 2 cm.
    assert math.exp(-1) < scene.field([3, 0, 0]) / ball(18, 0.3, 3) < math.exp(-0.5)


def test_a_coating_on_an_opaque_ball_shines_from_the_side_that_is_seen(scene_of):
    scene = spread(
        scene_of, "<surface/>", collision("<sphere><radius>1</radius></sphere>", mu(1e6))
    )

    # Over the visible cap, ∫ dA / (4π R² s²) = ln((d + R) / (d - R)) / (4 R d).
    assert scene.field([0, 3, 0]) == pytest.approx(1000 * math.log(4 / 2) / 12, rel=0.02)


def test_a_sum_that_cannot_reach_its_tolerance_says_so(scene_of):
    scene = spread(scene_of, "<rectangle>1 1</rectangle>", collision(box(1, 1, 1), mu(3000)))

    with pytest.warns(OutOfDataWarning, match="could not be summed"):
        scene.field([2, 0, 0])


BARE = "<self_shielding>false</self_shielding>"


def test_with_no_self_shielding_only_the_solid_round_a_source_is_left_out(scene_of):
    # The drum is met again behind the rod that stands in it.
    drum = model("drum", collision(box(1, 1, 1), mu(2)), source(strength=ORIGIN_RATE + BARE))
    rod = model("rod", collision(box(0.1, 0.1, 1), mu(7)), at=(0.3,))
    outside = model("outside", source(strength=ORIGIN_RATE + BARE), at=(-2,))
    plain = model("plain", source(strength=ORIGIN_RATE), at=(-0.25,))
    scene = scene_of(drum, rod, outside, plain)

    parts = scene.explain([2, 0, 0])

    expected = np.exp([-0.7, -0.7 - 2 * 0.9, -0.7 - 2 * 0.65]) * 1000 / np.square([2, 4, 2.25])
    assert [part.value for part in parts] == pytest.approx(expected, rel=1e-3)
    assert scene.field([2, 0, 0]) == pytest.approx(expected.sum(), rel=1e-3)
    assert [solid.name.partition("::")[0] for solid, _ in parts[0].crossed] == ["rod"]


def test_a_volume_with_no_self_shielding_is_as_one_of_air(scene_of):
    sphere = collision("<sphere><radius>0.3</radius></sphere>", mu(18))

    scene = spread(scene_of, f"<volume/>{BARE}", sphere)

    assert scene.field([1, 0, 0]) == pytest.approx(ball(1e-6, 0.3, 1), rel=0.02)
