"""A world, its zones and a route, as a figure that a browser can turn."""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh

from gazebo_radiation.geometry import shapes
from gazebo_radiation.scene.floor_plan import outlines
from gazebo_radiation.scene.scene import Scene
from radiation_analysis.permits.pictures import ZONE_COLOURS, FieldMap
from radiation_core.report.page import View3D
from radiation_core.transforms import Floats, apply

_MOST_TRIANGLES, _MOST_CELLS = 150_000, 120  # in all, and along a side of the field
_ABOVE = 1.0  # m over a level plane, from where the building is cut away
_SIDES = 16

Trace = dict[str, Any]


def view_of(shown: FieldMap, unit: str, routes: Sequence[tuple[str, Floats]] = ()) -> View3D:
    """Return the view of a map's world. Each route is its name, and its points (n, 3)."""
    plane = shown.plane
    traces = [*_solids(shown), _field(shown, unit)]
    for zone, colour in zip(shown.zones, ZONE_COLOURS * len(shown.zones), strict=False):
        rings = [plane.lifted(ring) for polygon in zone.polygons for ring in polygon]
        # The lines lie a little off the field, which would otherwise hide them in places.
        rings = [ring + 0.02 * np.eye(3)["xyz".index(plane.axis)] for ring in rings]
        traces.append(_lines(zone.level.label, rings, colour, 5))
    traces += [
        _lines(name, [points], colour, 9)
        for (name, points), colour in zip(routes, ("#000", "#d01c8b"), strict=False)
    ]
    names = [html.escape(source.name) for source in shown.scene.sources]
    marker = {"color": "#00c8ff", "size": 5, "symbol": "diamond"}
    traces.append(
        {"type": "scatter3d", "mode": "markers", "name": "sources", "marker": marker, "text": names}
        | _coordinates(shown.sources)
    )
    scene = {"aspectmode": "data", "camera": {"eye": {"x": 0.4, "y": -2.1, "z": 2.0}}}
    layout = {"scene": scene, "margin": dict.fromkeys("lrtb", 0), "legend": {"x": 0, "y": 1}}
    figure = {
        "data": traces,
        "layout": layout,
        "config": {"displaylogo": False, "responsive": True},
    }
    caption = "Drag to turn the view, and scroll to come nearer. Click a name to hide or show it."
    return View3D("In three dimensions", figure, caption)


def _coordinates(points: Floats) -> Trace:
    values = points.round(3).astype(object)
    values[np.isnan(points)] = None  # a gap in a line
    return dict(zip("xyz", np.moveaxis(values, -1, 0).tolist(), strict=True))


def _lines(name: str, lines: list[Floats], colour: str, width: int) -> Trace:
    points = np.vstack([np.empty((0, 3)), *(np.vstack([each, [np.nan] * 3]) for each in lines)])
    line = {"color": colour, "width": width}
    return {
        "type": "scatter3d",
        "mode": "lines",
        "name": html.escape(name),
        "line": line,
    } | _coordinates(points)


def _field(shown: FieldMap, unit: str) -> Trace:
    step = math.ceil(max(shown.plane.grid.shape) / _MOST_CELLS)
    values = np.nan_to_num(shown.found.values[::step, ::step])
    points = shown.plane.lifted(shown.plane.grid.centres()[::step, ::step])
    points[np.isnan(shown.found.values[::step, ::step]), 2] = np.nan  # a hole, and no low rate
    top = float(values.max()) or 1.0
    logs = np.log10(values.clip(top / 1e6))
    ticks = list(range(math.ceil(logs.min()), math.floor(logs.max()) + 1))
    bar = {"title": {"text": html.escape(unit)}, "tickvals": ticks, "len": 0.6}
    return {
        "type": "surface",
        "name": "field",
        "showlegend": True,
        "hoverinfo": "skip",
        "opacity": 0.8,
        "surfacecolor": logs.round(2).tolist(),
        "colorscale": [[0, "#ffffcc"], [0.5, "#fd8d3c"], [1, "#800026"]],
        "colorbar": bar | {"ticktext": [f"{10.0**tick:g}" for tick in ticks]},
        "lighting": {"ambient": 1, "diffuse": 0, "specular": 0},
    } | _coordinates(points)


def _solids(shown: FieldMap) -> list[Trace]:
    """Return the solids that stay in view, and those that are cut away until they are asked for."""
    plane, axis = shown.plane, "xyz".index(shown.plane.axis)
    left, right, bottom, top = plane.grid.extent
    kept, hidden = [], []
    for vertices, faces in _meshes(shown.scene):
        flat = plane.flat(vertices)
        if (flat.max(axis=0) < (left, bottom)).any() or (flat.min(axis=0) > (right, top)).any():
            continue
        # Wide ground would make all else small, so it ends where the map does.
        flat = flat.clip((left, bottom), (right, top))
        vertices = np.insert(flat, axis, vertices[:, axis], axis=1)
        cut, depths = plane.at + _ABOVE * (plane.axis == "z"), vertices[:, axis]
        beyond = depths > cut if plane.axis == "z" else depths < cut
        if beyond.any():
            hidden.append((vertices, faces))
        if not beyond.all():
            vertices = vertices.copy()
            vertices[beyond, axis] = cut
            kept.append((vertices, faces))
    return [
        _mesh(name, parts) | look
        for name, parts, look in (
            ("solids", kept, {}),
            ("what is cut away", hidden, {"visible": "legendonly", "opacity": 0.4}),
        )
        if parts
    ]


def _mesh(name: str, parts: list[tuple[Floats, np.ndarray]]) -> Trace:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    faces = np.vstack([own + start for (_, own), start in zip(parts, starts, strict=False)])
    look = {"color": "#aeb4bd", "flatshading": True, "hoverinfo": "skip", "showlegend": True}
    corners = dict(zip("ijk", faces.T.tolist(), strict=True))
    return (
        {"type": "mesh3d", "name": name}
        | look
        | corners
        | _coordinates(np.vstack([v for v, _ in parts]))
    )


def _meshes(scene: Scene) -> list[tuple[Floats, np.ndarray]]:
    """Return each solid's vertices in the world, and its faces. The most intricate become boxes."""
    pairs = [pair for pair in outlines(scene.solids) if "::filling" not in pair[0].name]
    forms = {shape: _triangles(shape) for _, shape in pairs}
    while sum(len(forms[shape][1]) for _, shape in pairs) > _MOST_TRIANGLES:
        largest = max(forms, key=lambda shape: len(forms[shape][1]))
        if len(forms[largest][1]) <= 12:
            break
        forms[largest] = _box(largest)
    return [
        (apply(scene.pose_of(solid), forms[shape][0]), forms[shape][1]) for solid, shape in pairs
    ]


def _box(shape: shapes.Shape) -> tuple[Floats, np.ndarray]:
    mesh = trimesh.creation.box(bounds=shape.bounds)
    return mesh.vertices, mesh.faces


def _triangles(shape: shapes.Shape) -> tuple[Floats, np.ndarray]:
    if isinstance(shape, shapes.MeshCopy):
        return shape.mesh.vertices * shape.scale, shape.mesh.faces
    if isinstance(shape, shapes.Box):
        return _box(shape)
    if isinstance(shape, shapes.Cylinder | shapes.Capsule | shapes.Cone):
        make = (
            trimesh.creation.cone if isinstance(shape, shapes.Cone) else trimesh.creation.cylinder
        )
        mesh = make(1.0, 2.0, sections=_SIDES)
    else:
        mesh = trimesh.creation.icosphere(1)
    return (mesh.vertices - mesh.bounds.mean(axis=0)) * shape.bounds[1], mesh.faces
