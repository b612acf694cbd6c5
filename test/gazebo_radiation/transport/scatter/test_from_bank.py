"""Scatter for maps and running worlds, against Geant4 and against transport to single points."""

import json
import time

import numpy as np
import pytest

from gazebo_radiation.geometry import threads
from gazebo_radiation.physics.quantities import LIVE, MonteCarlo
from gazebo_radiation.sensing.sampler import Sampler
from gazebo_radiation.transport.scatter import cache, from_bank, static_world
from gazebo_radiation.transport.scatter.snapshots import Snapshots
from radiation_core.errors import InputError
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy
from sdf_text import box, collision, detector, material, model, nuclide, source, world

pytestmark = pytest.mark.filterwarnings("ignore::radiation_core.errors.OutOfDataWarning")

BANKED = MonteCarlo(0.1, is_banked=True)
DOSE = "<unit>uSv/h</unit>"
FLOOR = model("floor", collision(box(20, 20, 1), material("concrete")), at=(0, 0, -1.5))
# It stops the straight ray along x, and leaves the way by the floor open.
SCREEN = model("screen", collision(box(0.2, 0.6, 0.6), material("lead")), at=(1,))
SOURCE = model("s", nuclide())
BEHIND = [3.0, 0.0, 0.0]


@pytest.fixture
def folder(monkeypatch, tmp_path):
    """An empty cache, for small banks."""
    monkeypatch.setenv("GZRAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(static_world, "_STOPS", 0)
    monkeypatch.setattr(static_world, "_PER_WIDTH", 0)
    monkeypatch.setattr(Snapshots, "_recent", None)
    return tmp_path / "cache"


def banked(scene, at, name=None, settings=BANKED):
    view, pose = scene.view(name, "h10")
    return scene.estimate(at, view.with_transport(settings), pose)


def anew(scene, at=BEHIND):
    """Ask as another process would."""
    Snapshots._recent = None
    return banked(scene, at).values


@pytest.mark.parametrize("name", ["bare room", "U-turn", "mesh building"])
def test_a_running_world_has_geant4_s_dose_and_a_collimator_sees_the_wall(rooms, name):
    (room,) = (room for room in rooms.ROOMS if room.name == name)
    scene = rooms.scene_of(room)

    for number, point in enumerate(room.points):
        found = banked(scene, point.at, f"p{number}" if point.aim else None, LIVE)

        dose, _ = rooms.stored()[name, point.label]
        assert found.values / dose == pytest.approx(1, abs=0.2 if point.aim else 0.15), point.label


def test_a_collimator_s_scatter_is_that_of_the_source_that_it_faces(scene_of):
    """Each source lies in a block of water, one ahead and one behind."""
    block = collision(box(0.4, 0.4, 0.4), material("water"))
    ahead, behind = (
        model(name, block, nuclide(), at=(x,)) for name, x in (("a", 1.5), ("b", -1.5))
    )
    probe = model("probe", detector(settings=f'{DOSE}<sensitivity type="gaussian" fwhm="60 deg"/>'))
    scene = scene_of(ahead, behind, probe)
    view, pose = scene.view("gamma")

    (parts,), _ = scene.placed_field().by_source(pose[None], view.with_transport(BANKED))

    assert parts[1] < 0.02 * parts[0]


def test_batches_give_the_same_readings_and_build_up_in_motion_is_flagged(scene_of):
    def readings(**options):
        scene = scene_of(
            SOURCE, SCREEN, FLOOR, model("r", detector(rate=1, settings=DOSE), at=(2,))
        )
        sampler, found = Sampler(scene, transport=LIVE, **options), []
        for step in range(16):
            scene.set_pose("r", from_xyz_rpy(2 + 0.1 * min(step, 5)))
            found += [sample.truth for sample in sampler.advance(0.2 * step)]
        return found

    plain, batched, rough = readings(), readings(in_batches=True), readings(only_at_rest=True)

    assert [r.value for r in batched] == pytest.approx([r.value for r in plain], rel=1e-9)
    assert [bool(r.flags & Flag.SCATTER_PENDING) for r in rough] == [True, False, False]
    assert rough[0].value < plain[0].value / 2 and rough[2].value == pytest.approx(plain[2].value)


def test_a_map_has_errors_and_flags_and_agrees_with_probe(gzrad, write, tmp_path):
    path, out = write(world(SOURCE, SCREEN, FLOOR)), tmp_path / "map"
    grid = "--bounds", 0.95, -1.05, 3.05, 1.05, "--resolution", 0.1, "--tolerance", "10%"

    assert gzrad("map", path, "--z", 0, "-o", out, *grid)[0] == 0
    places = "--at", *BEHIND, "--at", 2, 1, 0, "--at", 1.5, 0, 0
    probed = json.loads(gzrad("probe", path, *places, "--json")[1])["values"]

    values, errors, flags = (np.load(out / f"{name}.npy") for name in ("field", "errors", "flags"))
    assert values[[10, 20, 10], [20, 10, 5]] == pytest.approx(probed, rel=0.12)
    assert np.array_equal(flags == Flag.UNCERTAIN, 2 * errors > 0.1 * values)
    assert flags[10, 0] and not flags[10, 20]  # in the lead, and behind it


def test_nothing_leaks_through_a_thin_wall_between_nodes(scene_of, folder):
    sheet = model("sheet", collision(box(0.01, 2000, 2000), material("lead")), at=(1.07,))
    scene = scene_of(model("s", nuclide("Am-241")), sheet, FLOOR)

    hot, cold = banked(scene, [[1.0, 0.3, 0.0], [1.08, 0.3, 0.0]]).values

    assert cold < 1e-4 * hot


def test_neither_threads_nor_other_points_change_a_value(scene_of, folder, monkeypatch):
    values, others = [], np.random.default_rng(0).uniform(2, 4, (20, 3))
    for count in (1, 3):
        monkeypatch.setattr(threads, "available_threads", lambda count=count: count)
        monkeypatch.setenv("GZRAD_CACHE", str(folder / str(count)))
        values.append(anew(scene_of(SOURCE, SCREEN, FLOOR), [*others[: 9 * count], BEHIND])[-1])

    assert values[0] == values[1]


def test_a_changed_activity_or_strength_needs_no_new_run(scene_of, folder):
    far = model("far", nuclide("Co-60"), at=(0, 3))
    scene = scene_of(SOURCE, far, SCREEN, FLOOR)
    doubled = [model("s", nuclide(activity="2 GBq")), far.replace("1 GBq", "2 GBq")]
    both = anew(scene)

    assert anew(scene_of(*doubled, SCREEN, FLOOR)) == pytest.approx(2 * both)
    scene.set_strength("far", 0)
    scene.set_strength("s", 3)
    alone = scene_of(SOURCE, SCREEN, FLOOR).field(BEHIND)
    assert (banked(scene, BEHIND).values, scene.field(BEHIND)) == pytest.approx(
        [3 * alone] * 2, rel=0.15
    )
    scene.set_strength("s", 0)
    assert banked(scene, BEHIND).values == scene.field(BEHIND) == 0
    assert len(list(folder.iterdir())) == 1


def test_the_cache_is_read_and_not_computed_again(scene_of, folder, monkeypatch):
    first = anew(scene_of(SOURCE, SCREEN, FLOOR))
    monkeypatch.setattr(cache, "fill_bank", None)

    assert anew(scene_of(SOURCE, SCREEN, FLOOR)) == first


@pytest.mark.parametrize("fault", ["cut short", "empty", "a changed byte", "text", "another world"])
def test_a_damaged_or_foreign_cache_is_computed_again(scene_of, folder, fault):
    right = anew(scene_of(SOURCE, SCREEN, FLOOR))
    (path,) = folder.iterdir()
    anew(scene_of(SOURCE, SCREEN))
    (other,) = set(folder.iterdir()) - {path}
    data, half = path.read_bytes(), path.stat().st_size // 2
    path.write_bytes(
        {
            "cut short": data[:half],
            "empty": b"",
            "a changed byte": data[:half] + bytes([data[half] ^ 1]) + data[half + 1 :],
            "text": b"no bank",
            "another world": other.read_bytes(),
        }[fault]
    )

    assert anew(scene_of(SOURCE, SCREEN, FLOOR)) == right
    assert path.read_bytes()[half - 9 : half + 9] == data[half - 9 : half + 9]


def test_the_cache_keeps_within_its_limit_and_spares_other_files(scene_of, folder, monkeypatch):
    monkeypatch.setenv("GZRAD_CACHE_LIMIT", "3")
    folder.mkdir()
    (folder / "scatter-notes.npz").write_text("mine")

    for step in range(4):
        anew(scene_of(model("s", nuclide(), at=(0, step)), FLOOR))

    assert 0 < sum(path.stat().st_size for path in folder.iterdir()) <= 3e6
    assert (folder / "scatter-notes.npz").read_text() == "mine"


def test_a_cache_that_cannot_be_written_costs_only_a_warning(scene_of, folder, caplog):
    folder.write_text("a file")

    assert anew(scene_of(SOURCE, SCREEN, FLOOR)) > 0
    assert "GZRAD_CACHE" in caplog.text


def test_a_world_too_large_for_the_limit_is_refused_by_its_name(scene_of, monkeypatch):
    monkeypatch.setenv("GZRAD_CACHE_LIMIT", "5")
    monkeypatch.setattr(cache, "fill_bank", None)

    with pytest.raises(InputError, match="GZRAD_CACHE_LIMIT.*limit is 5 MB"):
        banked(scene_of(SOURCE, FLOOR), BEHIND)


class Running:
    """A world whose scatter is left to another process, as in the sensor node."""

    def __init__(self, scene):
        self.scene, self.time, scene.scatter.waits = scene, 0.0, False
        self.sampler = Sampler(scene, noise=False, transport=LIVE)
        self.sampler.advance(0.0)

    def read(self):
        self.time += 0.2
        return self.sampler.advance(self.time)[-1].reading

    def settled(self):
        deadline = time.monotonic() + 200
        while self.read().flags & Flag.SCATTER_PENDING:
            assert time.monotonic() < deadline and not self.scene.scatter.error
            time.sleep(0.05)
        return self.read()


def test_readings_go_on_with_a_flag_until_a_carried_source_s_scatter_is_ready(scene_of, folder):
    scene = scene_of(SOURCE, SCREEN, FLOOR, model("d", detector(settings=DOSE), at=BEHIND))
    running = Running(scene)

    for place in ((0, 0, 0), (-3, 0, 0.2)):
        scene.set_pose("s", from_xyz_rpy(*place))
        running.read()
        first, last = running.read(), running.settled()

        assert first.flags & Flag.SCATTER_PENDING
        assert first.value == pytest.approx(scene.field(BEHIND, transport=False))
        assert last.value == pytest.approx(scene.field(BEHIND), rel=0.15)
        assert last.value > 100 * first.value


def test_a_running_world_that_is_too_large_keeps_reading_and_says_why(scene_of, monkeypatch):
    monkeypatch.setenv("GZRAD_CACHE_LIMIT", "5")
    running = Running(scene_of(SOURCE, FLOOR, model("d", detector(settings=DOSE), at=BEHIND)))

    assert running.read().flags & Flag.SCATTER_PENDING
    assert "GZRAD_CACHE_LIMIT" in running.scene.scatter.error


def test_an_overloaded_world_flags_the_corners_that_it_cuts(scene_of, folder, monkeypatch):
    scene = scene_of(SOURCE, FLOOR)
    careful = banked(scene, BEHIND, settings=LIVE)
    scene.scatter.waits = False
    monkeypatch.setattr(from_bank, "_BUSY", -1)
    monkeypatch.setattr(from_bank, "_OVERLOADED", (-1, -1))

    hasty = banked(scene, BEHIND, settings=LIVE)

    assert (careful.flags, hasty.flags) == (Flag.NONE, Flag.UNCERTAIN)
    assert hasty.values == pytest.approx(careful.values, rel=0.1)


@pytest.mark.parametrize(
    ("plate", "at"), [((0.8, 0.8, 0.05), (0, 0, -0.1)), ((0.02, 0.5, 0.5), (-0.1,))]
)
@pytest.mark.parametrize("screens", [[SCREEN], []], ids=["in a shadow", "in sight"])
def test_a_robot_s_own_steel_counts_wherever_it_drives(scene_of, folder, plate, at, screens):
    body = collision(box(*plate), material("steel"), at), detector(settings=DOSE)
    scene = scene_of(SOURCE, *screens, FLOOR, model("robot", *body, static=False))
    sampler = Sampler(scene, noise=False, transport=LIVE)

    for x in (4, 3):
        scene.set_pose("robot", from_xyz_rpy(x))
        sampler.restart()
        sampler.advance(0.0)
        (sample,) = sampler.advance(0.1)

        is_flagged = bool(sample.reading.flags & Flag.UNCERTAIN)
        assert sample.reading.value == pytest.approx(
            scene.field([x, 0, 0], tolerance=0.1), rel=0.5 if is_flagged else 0.3
        )
        assert is_flagged or not (screens and plate[2] == 0.05)  # It stops 97% of the scatter.
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize("settings", [MonteCarlo(), LIVE], ids=["at a point", "from the bank"])
def test_a_wall_sends_back_photons_of_compton_s_energy(scene_of, folder, settings):
    line = model("s", source(strength="<energy>662 keV</energy><activity>1 GBq</activity>"))
    wall = model("wall", collision(box(0.01, 0.4, 0.4), material("steel")), at=(-1,))
    scene = scene_of(line, wall)
    view, _ = scene.view(quantity="fluence")

    energies, fluences = scene.placed_field().spectrum(
        from_xyz_rpy(1), view.with_transport(settings)
    )

    scattered = fluences * (energies < 600)
    assert energies[scattered.argmax()] == pytest.approx(662 / (1 + 2 * 662 / 511), rel=0.05)
    assert fluences.sum() == pytest.approx(scene.field([1, 0, 0], quantity="fluence"), rel=0.002)
