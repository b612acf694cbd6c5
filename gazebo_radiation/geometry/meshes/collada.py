"""Reading COLLADA as Gazebo does, which is not always as the standard says.

The unit is applied and the up axis is not. A node has one <matrix>, or else one <translate>, its
<rotate>s and one <scale>, applied in that order however they are written. Materials are not read.
"""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from gazebo_radiation.geometry.meshes.pieces import (
    MAX_NODES,
    Floats,
    Ints,
    MeshError,
    Piece,
    as_typed,
    check_count,
)
from gazebo_radiation.geometry.meshes.polygons import triangulate

_MAX_DEPTH = 100
_SKIPPED = ("polygons", "tristrips", "trifans")


def read_collada(data: bytes, reports: list[str]) -> list[Piece]:
    """Return a piece for each list of faces in each node, in m, named after the node."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise MeshError(f"the file is broken ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    unit = root.find("asset/unit")
    metres = 1.0 if unit is None else float(unit.get("meter", "1"))
    if not 0 < metres < np.inf:
        raise MeshError(f"its unit is {metres:g} m")
    document = _Document(root, reports)
    scene = document.target(_child(root, "scene/instance_visual_scene"), "url", "visual_scene")
    scale = np.diag([metres, metres, metres, 1.0])
    placements = [p for node in scene.findall("node") for p in document.visit(node, scale, "", 0)]
    check_count(sum(len(piece.faces) for piece, _ in placements))
    return [piece.placed(transform) for piece, transform in placements]


class _Document:
    def __init__(self, root: Element, reports: list[str]) -> None:
        self._by_id = {(e.tag, e.get("id")): e for e in reversed(root.findall(".//*[@id]"))}
        self._reports = reports
        self._read: dict[Element, list[tuple[Floats, Ints]]] = {}
        self._visits = 0

    def target(self, element: Element, attribute: str, tag: str) -> Element:
        name = element.get(attribute, "").removeprefix("#")
        if (tag, name) not in self._by_id:
            raise MeshError(f"the file is broken: it has no <{tag}> called {name!r}")
        return self._by_id[tag, name]

    def visit(
        self, node: Element, outer: Floats, name: str, depth: int
    ) -> Iterator[tuple[Piece, Floats]]:
        self._visits += 1
        if depth > _MAX_DEPTH or self._visits > MAX_NODES:
            raise MeshError(f"it has over {MAX_NODES:,} nodes, or nests them {_MAX_DEPTH} deep")
        transform, name = outer @ _transform(node), node.get("name", name)
        for child in node.findall("node"):
            yield from self.visit(child, transform, name, depth + 1)
        if node.find("instance_controller") is not None:
            raise MeshError("it is skinned or morphed, so it has no fixed shape")
        geometries = node.findall("instance_geometry")
        if instances := node.findall("instance_node"):
            if len(instances) > 1 or geometries:
                self._reports.append(
                    "as in Gazebo, a node's other instances are left out after an <instance_node>"
                )
            yield from self.visit(
                self.target(instances[0], "url", "node"), transform, "", depth + 1
            )
            return
        for instance in geometries:
            geometry = self.target(instance, "url", "geometry")
            if geometry not in self._read:
                self._read[geometry] = list(self._faces(geometry))
            for vertices, faces in self._read[geometry]:
                yield Piece(name, vertices, faces), transform

    def _faces(self, geometry: Element) -> Iterator[tuple[Floats, Ints]]:
        positions: dict[Element, Floats] = {}
        for block in geometry.findall("mesh/*"):
            if block.tag in _SKIPPED:
                self._reports.append(f"its <{block.tag}> are left out, as they are in Gazebo")
            if block.tag not in ("triangles", "polylist") or block.get("count") == "0":
                continue
            check_count(int(block.get("count", "0")))
            corner = _child(block, "input[@semantic='VERTEX']")
            holder = self.target(corner, "source", "vertices")
            if holder not in positions:
                positions[holder] = self._positions(holder)
            stride = 1 + max(int(entry.get("offset", "0")) for entry in block.findall("input"))
            rows = _numbers(_child(block, "p"), np.int64).reshape(-1, stride)
            indices = rows[:, int(corner.get("offset", "0"))]
            sizes = np.full(len(indices) // 3, 3)
            if block.tag == "polylist":
                sizes = _numbers(_child(block, "vcount"), np.int64)
            faces = triangulate(positions[holder], indices, sizes)
            used, faces = np.unique(faces, return_inverse=True)
            yield positions[holder][used], faces.reshape(-1, 3)

    def _positions(self, holder: Element) -> Floats:
        source = self.target(_child(holder, "input[@semantic='POSITION']"), "source", "source")
        accessor = source.find("technique_common/accessor")
        stride = 3 if accessor is None else int(accessor.get("stride", "3"))
        values = _numbers(_child(source, "float_array"), np.float64)
        return as_typed(values.reshape(-1, stride)[:, [0, 1, 2]])


def _child(element: Element, path: str) -> Element:
    child = element.find(path)
    if child is None:
        raise MeshError(f"the file is broken: a <{element.tag}> has no {path}")
    return child


def _numbers(element: Element, kind: type) -> np.ndarray:
    return np.array((element.text or "").split(), dtype=kind)


def _transform(node: Element) -> Floats:
    if (matrix := node.find("matrix")) is not None:
        return _numbers(matrix, np.float64).reshape(4, 4)
    transform = np.eye(4)
    if (shift := node.find("translate")) is not None:
        transform[:3, 3] = _numbers(shift, np.float64)
    for turn in node.findall("rotate"):
        x, y, z, degrees = _numbers(turn, np.float64)
        vector = np.array([x, y, z]) * np.radians(degrees) / (np.linalg.norm([x, y, z]) or 1.0)
        transform[:3, :3] = transform[:3, :3] @ Rotation.from_rotvec(vector).as_matrix()
    if (scale := node.find("scale")) is not None:
        transform[:3, :3] *= _numbers(scale, np.float64)
    return transform
