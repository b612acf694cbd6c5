"""Every collision's world pose, against libsdformat's own answer."""

import importlib.util
import os
import random
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazebo_radiation import load_scene
from radiation_core.errors import InputError
from sdf_text import box, collision, sdf

NAMES = ("sdformat", "sdformat15", "sdformat14")
sdformat = pytest.importorskip(next(filter(importlib.util.find_spec, NAMES), NAMES[0]))
PREFIXES = [Path(folder).parent for folder in os.environ["PATH"].split(os.pathsep)]
EXAMPLES = sorted(
    {p.resolve() for at in PREFIXES for p in at.glob("share/gz/gz-sim*/worlds/*.sdf")}
)


def matrix(semantic_pose):
    pose, result = semantic_pose.resolve(), np.eye(4)
    q = pose.rot()
    result[:3, :3] = Rotation.from_quat([q.x(), q.y(), q.z(), q.w()]).as_matrix()
    result[:3, 3] = pose.x(), pose.y(), pose.z()
    return result


def collisions(holder, scope="", outer=None):
    """Yield names and world poses from a libsdformat world or model."""
    for model in map(holder.model_by_index, range(holder.model_count())):
        at = matrix(model.semantic_pose())
        at, name = at if outer is None else outer @ at, f"{scope}{model.name()}::"
        for link in map(model.link_by_index, range(model.link_count())):
            for shape in map(link.collision_by_index, range(link.collision_count())):
                pose = at @ matrix(link.semantic_pose()) @ matrix(shape.semantic_pose())
                yield f"{name}{link.name()}::{shape.name()}", pose
        yield from collisions(model, name, at)


def compare(path):
    """Return how many collisions the world has, having checked them all."""
    scene = load_scene(path)
    root, config = sdformat.Root(), sdformat.ParserConfig()
    config.set_find_callback(lambda uri: str(path.parent / uri.removeprefix("model://")))
    root.load(str(path), config)
    expected = dict(collisions(root.world_by_index(0)))
    ours = {solid.name: solid for solid in scene.solids}
    assert ours.keys() == expected.keys()
    for name, pose in expected.items():
        # A plane's normal and a heightmap's <pos> are part of our pose, and of its geometry there.
        columns = {"plane": slice(3, 4), "heightmap": slice(0, 3)}.get(ours[name].kind, slice(4))
        found = scene.pose_of(ours[name])
        np.testing.assert_allclose(
            found[:, columns], pose[:, columns], atol=1e-6, rtol=0, err_msg=name
        )
    return len(expected)


def test_gazebo_s_example_worlds_agree(monkeypatch, tmp_path):
    monkeypatch.setenv("GZ_FUEL_CACHE_PATH", os.fspath(tmp_path))
    counts, refusals = [], []
    for path in EXAMPLES:
        try:
            counts.append(compare(path))
        except InputError as error:
            refusals.append(str(error))

    print(f"{len(counts)} worlds with {sum(counts)} collisions agree; {len(refusals)} need Fuel")
    assert [text for text in refusals if "gz fuel download -u " not in text] == []
    assert len(counts) > 50


class Inventor:
    """Writes random worlds that use every way in which SDF can place a thing."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.count = random.Random(seed), folder, 0

    def name(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def pose(self, frames):
        draw = self.random.uniform
        numbers, form = [draw(-3, 3) for _ in range(6)], self.random.randrange(3)
        options = ["", 'degrees="true"', 'rotation_format="quat_xyzw"'][form]
        numbers[3:] = [
            numbers[3:],
            np.degrees(numbers[3:]),
            Rotation.from_rotvec(numbers[3:]).as_quat(),
        ][form]
        if frames and self.random.random() < 0.7:
            options += f' relative_to="{self.random.choice(frames)}"'
        return f"<pose {options}>{' '.join(map(str, numbers))}</pose>"

    def members(self, depth):
        """Return a model's content, and the names of its frames."""
        frames, links, parts = ["__model__"], [], []
        for _ in range(2):
            link = self.name("link")
            shape = f"{self.pose([*frames, link])}<geometry>{box(1, 1, 1)}</geometry>"
            parts.append(
                f'<link name="{link}">{self.pose(frames)}'
                f'<collision name="c">{shape}</collision></link>'
            )
            links.append(link)
            frames.append(link)
        joint, frame = self.name("joint"), self.name("frame")
        ends = f"<parent>{links[0]}</parent><child>{links[1]}</child>"
        parts.append(f'<joint name="{joint}" type="fixed">{self.pose(frames)}{ends}</joint>')
        frames.append(joint)
        parts.append(
            f'<frame name="{frame}" attached_to="{self.random.choice(frames)}">'
            f"{self.pose(frames)}</frame>"
        )
        frames.append(frame)
        for _ in range(2 if depth else 0):
            text, names = self.model(depth - 1, frames, may_merge=True)
            parts.append(text)
            frames += names
        return "\n".join(parts), frames[1:]

    def model(self, depth, outside, may_merge=False):
        name, (content, frames) = self.name("model"), self.members(depth)
        placement = self.random.choice(frames) if self.random.random() < 0.5 else ""
        way = self.random.choice(["inline", "include", "merge"][: 2 + may_merge])
        names = frames if way == "merge" else [name, *(f"{name}::{frame}" for frame in frames)]
        if way == "inline":
            head = f'<model name="{name}" placement_frame="{placement}">'
            return f"{head}{self.pose(outside)}{content}</model>", names
        file = self.folder / f"{name}.sdf"
        file.write_text(sdf(f'<model name="in_file">{self.pose([])}{content}</model>'))
        settings = f"<uri>{file}</uri><name>{name}</name>{self.pose(outside)}"
        settings += f"<placement_frame>{placement}</placement_frame>" * bool(placement)
        return f'<include merge="{str(way == "merge").lower()}">{settings}</include>', names


@pytest.mark.parametrize("seed", range(20))
def test_random_frames_includes_merges_and_placements_agree(write, tmp_path, seed):
    inventor = Inventor(seed, tmp_path)
    anchor = f'<frame name="anchor">{inventor.pose([])}</frame>'
    first, names = inventor.model(2, ["world", "anchor"])
    second, _ = inventor.model(1, names)

    assert compare(write(sdf(f'<world name="w">{anchor}{first}{second}</world>'))) == 20


@pytest.mark.parametrize("version", ["1.4", "1.5", "1.6"])
def test_old_versions_agree(write, version):
    shape = collision(box(1, 1, 1), at=(0, 1, 0, 0, 0, 1))
    frame = 'frame=""' if version > "1.4" else ""
    text = f"""<sdf version="{version}"><world name="w"><model name="m">
      <pose {frame}>1 2 3 0.1 0.2 0.3</pose><static>1</static>
      <link name="a"><pose>1 0 0 0.5 0 0</pose>{shape}</link></model></world></sdf>"""

    assert compare(write(text)) == 1


def test_changes_to_an_included_model_agree(write):
    def shape(name, x):
        return collision(box(1, 1, 1), at=(x,), name=name)

    part = write(
        sdf(f'<model name="m"><link name="body">{shape("a", 1)}{shape("b", 2)}</link></model>'),
        "m.sdf",
    )
    added = shape("c", 3).replace("<collision", '<collision element_id="body" action="add"')
    changes = f"""<experimental:params>{added}<collision element_id="body::b" action="remove"/>
      <collision element_id="body::a" action="modify"><pose>0 7 0 0 0 0</pose></collision>
      </experimental:params>"""

    assert (
        compare(
            write(sdf(f'<world name="w"><include><uri>{part}</uri>{changes}</include></world>'))
        )
        == 2
    )
