import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from gazebo_radiation import load_scene
from sdf_text import box, collision, model, mu, pose, source, world


def places(scene):
    return {s.name: tuple(scene.pose_of(s)[:3, 3].round(9)) for s in scene.sources}


def population(write, settings):
    can = model("can", source(), at=(50, 50))
    return load_scene(
        write(world(f'<population name="p">{can}{pose(10, 20, 1)}{settings}</population>'))
    )


def test_a_grid_is_centred_on_its_pose_and_filled_row_by_row(write):
    grid = "<type>grid</type><rows>2</rows><cols>3</cols><step>1 4 0</step>"

    scene = population(write, f"<distribution>{grid}</distribution>")

    assert list(places(scene).values()) == [(x, y, 1) for y in (18, 22) for x in (9, 10, 11)]
    assert scene.sources[4].name == "can_clone_4::link::source"
    assert "Today's Gazebo ignores it" in scene.warnings[0]


def spread(write, kind, count, region="<box><size>4 8 2</size></box>"):
    settings = f"{region}<model_count>{count}</model_count>"
    settings += f"<distribution><type>{kind}</type></distribution>"
    return np.array(list(places(population(write, settings)).values()))


def test_a_row_starts_at_the_side_of_its_box(write):
    np.testing.assert_allclose(spread(write, "linear-y", 4), [[10, y, 1] for y in (16, 18, 20, 22)])


@pytest.mark.parametrize("kind", ["random", "uniform"])
def test_scattered_models_stay_in_their_region_and_repeat(write, kind):
    in_box = spread(write, kind, 32)
    in_disc = spread(write, kind, 32, "<cylinder><radius>2</radius><length>1</length></cylinder>")

    assert len(in_box) == 32
    assert (np.abs(in_box - [10, 20, 1]) <= [2, 4, 1]).all()
    assert (np.hypot(*(in_disc[:, :2] - [10, 20]).T) <= 2).all()
    assert (in_box == spread(write, kind, 32)).all()
    assert kind == "random" or pdist(in_box).min() > 0.4  # a square grid would give 1 m


def test_the_state_gives_world_poses_of_models_and_links(write):
    state = f"""<state world_name="test">
      <model name="moved">{pose(5, 0, 0, 0, 0, math.pi / 2)}</model>
      <model name="bent">{pose(0, 3)}<link name="link">{pose(0, 4, 2)}</link></model>
      <insertions>{model("new", source(), at=(7,))}</insertions>
      <deletions><name>gone</name></deletions></state>"""
    models = [model(name, source(at=(1,))) for name in ("moved", "bent", "gone")]

    scene = load_scene(write(world(*models, state)))

    assert list(places(scene).values()) == [(5, 1, 0), (1, 4, 2), (7, 0, 0)]
    assert len(scene.warnings) == 1


def test_classic_s_sun_and_ground_need_not_be_installed(write, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    stock = [f"<include><uri>model://{name}</uri></include>" for name in ("sun", "ground_plane")]

    scene = load_scene(write(world(*stock, model("can", source()))))

    assert len(scene.sources) == 1
    assert ["came with Gazebo Classic" in warning for warning in scene.warnings] == [True, True]


def test_links_that_share_a_name_each_shield_and_are_warned_of(write):
    pane = collision(box(0.1, 2, 2), mu(7))
    links = "".join(f'<link name="pane">{pose(x)}{pane}</link>' for x in (0.3, 0.6))
    office = f'<model name="office"><static>true</static>{links}</model>'

    scene = load_scene(write(world(office, model("spot", source(1000)))))

    assert scene.field([1, 0, 0]) == pytest.approx(1000 * math.exp(-7 * 0.2))
    assert "'pane' shared its name" in scene.warnings[0]
