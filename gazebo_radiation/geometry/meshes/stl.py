"""Reading STL, as text or binary.

trimesh takes most of a second to import, and names a file's solids otherwise than Gazebo.
"""

import re

import numpy as np

from gazebo_radiation.geometry.meshes.pieces import MeshError, Piece, check_count

_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_HEADER = 84


def read_stl(data: bytes) -> list[Piece]:
    """Return one piece. As in Gazebo, it has the name of a text file's last `solid`."""
    count, name = int.from_bytes(data[_HEADER - 4 : _HEADER], "little"), ""
    # Binary files may begin with "solid" too. Four letters count more records than a file can hold.
    if count and len(data) >= _HEADER + count * _RECORD.itemsize:
        check_count(count)
        corners = np.frombuffer(data, _RECORD, count, _HEADER)["corners"].astype(np.float64)
    else:
        text = data.lower()
        last = text.rfind(b"endsolid")
        if last < 0 or b"vertex" in text[last:].partition(b"\n")[2]:
            raise MeshError("the file is empty or cut short")
        check_count(text.count(b"endfacet"))
        rows = re.findall(rb"vertex[ \t]+([-+.\dni][^\r\n]*)", text)
        corners = np.array(b" ".join(rows).split(), dtype=np.float64)
        if len(corners) != 9 * text.count(b"endfacet"):
            raise MeshError("the file is broken: a facet does not have three vertices")
        start = max(text.rfind(b"solid", 0, last), 0)
        if named := re.match(rb"(?i)solid[ \t]+(\S+)", data[start : start + 256]):
            name = named[1].decode(errors="replace")
    vertices = corners.reshape(-1, 3)
    return [Piece(name, vertices, np.arange(len(vertices)).reshape(-1, 3))]
