"""A running Gazebo measures shapes from above: visuals by lidar, collisions by falling balls."""

import math
import re
import time

import numpy as np
import pytest
import trimesh
from PIL import Image

from gazebo_radiation import load_scene
from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.modules import message, transport
from gazebo_radiation.gazebo.server import Server
from needs import needs_gazebo
from sdf_text import collision, model, mu, pose, world

TOP = 6.0
BALL = 0.02
SPOTS = [(0.3, 0.2), (-0.45, 0.6), (0.7, -0.55), (-0.8, -0.3)]
PLUGINS = "".join(
    f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>'
    for file, name in [
        ("physics", "Physics"),
        ("user-commands", "UserCommands"),
        ("scene-broadcaster", "SceneBroadcaster"),
    ]
)
SENSORS = '<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors"/>'


def steps():
    """Two blocks, unlike along every axis, so that any turn or mirroring changes their tops."""
    return {
        "low": trimesh.creation.box(bounds=[(-1.1, -1.2, -0.2), (-0.1, 0.9, 0.4)]),
        "high": trimesh.creation.box(bounds=[(0.1, -0.1, -0.3), (1.3, 1.5, 0.9)]),
    }


def collada(up, transform):
    """The blocks in centimetres, with `transform` on the node that holds both."""
    library, nodes = "", ""
    for name, block in steps().items():
        points, faces = (" ".join(map(str, a.ravel())) for a in (block.vertices * 100, block.faces))
        library += (
            f'<geometry id="{name}"><mesh><source id="{name}-p">'
            f'<float_array id="{name}-a" count="24">{points}</float_array><technique_common>'
            f'<accessor source="#{name}-a" count="8" stride="3"/></technique_common></source>'
            f'<vertices id="{name}-v"><input semantic="POSITION" source="#{name}-p"/>'
            f'<input semantic="NORMAL" source="#{name}-p"/></vertices>'
            f'<triangles count="12"><input semantic="VERTEX" source="#{name}-v" offset="0"/>'
            f"<p>{faces}</p></triangles></mesh></geometry>"
        )
        nodes += f'<node name="{name}"><instance_geometry url="#{name}"/></node>'
    return (
        f'<COLLADA version="1.4.1"><asset><unit meter="0.01"/><up_axis>{up}</up_axis></asset>'
        f"<library_geometries>{library}</library_geometries><library_visual_scenes>"
        f'<visual_scene id="s"><node name="all">{transform}{nodes}</node></visual_scene>'
        '</library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>'
    )


@pytest.fixture
def shapes(tmp_path):
    """The geometries to compare, by name."""
    (tmp_path / "y.dae").write_text(collada("Y_UP", ""))
    # Out of the usual order, where Gazebo and the standard disagree.
    moves = "<scale>1 1 2</scale><rotate>0 0 1 90</rotate><translate>5 0 30</translate>"
    (tmp_path / "moved.dae").write_text(collada("Z_UP", moves))
    scene = trimesh.Scene()
    for name, block in steps().items():
        scene.add_geometry(block, node_name=name, geom_name=name)
    for suffix in ("stl", "obj", "glb"):
        normals = {} if suffix == "stl" else {"include_normals": True}
        scene.export(tmp_path / f"steps.{suffix}", **normals)
    # Terraces, which balls do not roll off. Neither black nor white is used.
    levels = np.kron([[60, 100], [140, 200]], np.ones((33, 33)))[:65, :65]
    Image.fromarray(levels.astype(np.uint8)).save(tmp_path / "8.png")
    Image.fromarray((levels * 250 + 77).astype(np.uint16)).save(tmp_path / "16.png")

    def mesh(name, more=""):
        return f"<mesh><uri>{tmp_path / name}</uri>{more}</mesh>"

    def part(name, centre):
        return f"<submesh><name>{name}</name><center>{centre}</center></submesh>"

    def ground(name, more=""):
        # The renderer dies on a heightmap with no texture.
        paint = tmp_path / "paint.png"
        Image.new("RGB", (4, 4), (128, 128, 255)).save(paint)
        more += f"<texture><diffuse>{paint}</diffuse><normal>{paint}</normal></texture>"
        return f"<heightmap><uri>{tmp_path / name}</uri><size>4 3 2</size>{more}</heightmap>"

    def outline(*points):
        corners = "".join(f"<point>{x} {y}</point>" for x, y in points)
        return f"<polyline>{corners}<height>0.7</height></polyline>"

    return {
        "dae_y_up": mesh("y.dae"),
        "dae_moved": mesh("moved.dae"),
        "stl_scaled": mesh("steps.stl", "<scale>1 2 1.5</scale>"),
        "stl_mirrored": mesh("steps.stl", "<scale>-1 1 1</scale>"),
        "obj": mesh("steps.obj"),
        "glb": mesh("steps.glb"),
        "part_dae": mesh("y.dae", part("high", "true")),
        "part_obj": mesh("steps.obj", part("low", "false")),
        "part_glb": mesh("steps.glb", part("high", "true") + "<scale>2 1 2</scale>"),
        "polyline": outline((-1, -1), (1, -1), (1, 1), (-1, 1))
        + outline((0.1, 0), (0.5, 0), (0.5, 0.4), (0.1, 0.4)),
        "ground_8": ground("8.png"),
        "ground_16": ground("16.png", "<pos>0.5 0 0.25</pos>"),
    }


def our_tops(path, places, way=1):
    """Return the height of the highest matter at each place, or -inf. -1 turns z over."""
    starts, ends = (np.column_stack([places, np.full(len(places), z * way)]) for z in (TOP, -1.0))
    found = load_scene(path).placed_field().tracer.crossings(starts, ends)
    first = np.append(found.enter, 0)[found.offsets[:-1]]
    return np.where(np.diff(found.offsets) > 0, TOP - first, -np.inf)


def listen(path, env, topics, kind, is_done, rendering=False):
    """Run a world until the last messages on some topics will do, and return them."""
    latest, node = {}, transport().Node()
    with Server(path, env, path.with_suffix(".log"), rendering) as server, Client(env) as client:
        client.wait_for_world(check=server.check)
        for topic in topics:
            node.subscribe(message(kind), topic, lambda m, t=topic: latest.update({t: m}))
        client.play()
        deadline = time.monotonic() + 120
        while len(latest) < len(topics) or not all(map(is_done, list(latest.values()))):
            assert time.monotonic() < deadline, f"only {list(latest)} were heard"
            server.check()
            time.sleep(0.1)
        for topic in topics:
            node.unsubscribe(topic)
    return [latest[topic] for topic in topics]


@needs_gazebo
def test_visuals_are_where_gazebo_s_lidar_sees_them(shapes, write, env):
    models, places, names = [], [], []
    for index, (name, shape) in enumerate(shapes.items()):
        x = 10.0 * index
        at = (x,)
        if "ground" in name:  # The renderer places a heightmap by its <pos> alone.
            shape = re.sub(
                "(<pos>.*</pos>)?<texture>", f"<pos>{x + 0.5} 0 0.25</pos><texture>", shape
            )
            at = ()
        visual = f'<visual name="v"><geometry>{shape}</geometry>{mu(1)}</visual>'
        models.append(model(name, visual, at=at))
        places += [(x + u, v) for u, v in SPOTS]
        names += [name] * len(SPOTS)
    lidars = "".join(
        f'<sensor name="s{i}" type="gpu_lidar">{pose(x, y, TOP, 0, math.pi / 2)}'
        f"<topic>/s{i}</topic><update_rate>2</update_rate><lidar><scan><horizontal>"
        "<samples>3</samples><min_angle>-0.001</min_angle><max_angle>0.001</max_angle>"
        "</horizontal></scan><range><min>0.1</min><max>7</max></range></lidar></sensor>"
        for i, (x, y) in enumerate(places)
    )
    path = write(world(PLUGINS, SENSORS, *models, model("lidars", lidars)))
    topics = [f"/s{i}" for i in range(len(places))]

    scans = listen(
        path, env, topics, "laserscan.LaserScan", lambda m: m.header.stamp.sec >= 1, rendering=True
    )

    seen, ours = [TOP - scan.ranges[1] for scan in scans], our_tops(path, places)
    # The renderer shows a mirrored mesh inside out, so the lidar sees through it to its floor.
    mirrored = (np.array(names) == "stl_mirrored") & np.isfinite(ours)
    ours[mirrored] = -our_tops(path, places, way=-1)[mirrored]
    assert np.isfinite(ours).sum() > len(ours) / 2
    wrong = [
        row for row in zip(names, seen, ours, strict=True) if not np.isclose(*row[1:], 0, 2e-3)
    ]
    assert not wrong, "\n".join(map(str, wrong))


@needs_gazebo
def test_collisions_are_where_gazebo_s_balls_come_to_rest(shapes, write, env):
    # The default physics takes no submesh and no mirroring.
    kept = {k: shape for k, shape in shapes.items() if "part" not in k and "mirror" not in k}
    models, places, names = [], [], []
    for index, (name, shape) in enumerate(kept.items()):
        x = 10.0 * index
        models.append(model(name, collision(shape, mu(1)), at=(x,)))
        # A heightmap's collision stops half a pixel short of its size: at 1.969 m, not 2.
        spots = [*SPOTS, (1.94, 0.5), (1.995, -0.5)] if "ground" in name else SPOTS
        places += [(x + u, v) for u, v in spots]
        names += [name] * len(spots)
    ours = our_tops(write(world(*models)), places)
    assert np.isfinite(ours).sum() > len(ours) / 2
    ball = collision(f"<sphere><radius>{BALL}</radius></sphere>")
    # A ball starts just above our surface, so that it cannot tunnel, or high up where we have none.
    for i, (place, top) in enumerate(zip(places, ours, strict=True)):
        start = top + 0.08 if np.isfinite(top) else 2.1
        models.append(model(f"ball{i}", ball, at=(*place, start), static=False))
    path = write(world(PLUGINS, *models).replace("0.01</max_step", "0.002</max_step"))

    topics = ["/world/test/dynamic_pose/info"]
    [poses] = listen(path, env, topics, "pose_v.Pose_V", lambda m: m.header.stamp.sec >= 2)

    heights = {entry.name: entry.position.z - BALL for entry in poses.pose}
    seen = [z if (z := heights[f"ball{i}"]) > -1 else -np.inf for i in range(len(places))]
    wrong = [
        row for row in zip(names, seen, ours, strict=True) if not np.isclose(*row[1:], 0, 5e-3)
    ]
    assert not wrong, "\n".join(map(str, wrong))
