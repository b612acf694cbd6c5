"""A field throughout a volume, as VTK's XML image data."""

import base64
import struct
from collections.abc import Mapping
from xml.sax.saxutils import quoteattr

import numpy as np

from radiation_analysis.permits.planes import check_cells
from radiation_core.errors import InputError, Place
from radiation_core.grid import Grid
from radiation_core.transforms import Floats


def layer_heights(low: float, high: float, grid: Grid) -> Floats:
    """Return the middles of layers of cubic cells that fill the space between two heights."""
    if not -1e7 < low < high < 1e7:
        raise InputError(Place("--heights"), "Z0 must be less than Z1")
    count = max(np.ceil((high - low) / grid.resolution - 1e-9), 1)
    check_cells(count * grid.shape[0] * grid.shape[1])
    return low + (np.arange(count) + 0.5) * grid.resolution


def to_vti(grid: Grid, heights: Floats, arrays: Mapping[str, np.ndarray], unit: str) -> bytes:
    """Write arrays [layer, row, column] as the data of points, each in the middle of its cell."""
    extent = f"0 {grid.shape[1] - 1} 0 {grid.shape[0] - 1} 0 {len(heights) - 1}"
    origin = " ".join(map(repr, [*grid.centre_of(0, 0).tolist(), float(heights[0])]))
    spacing, text = " ".join([repr(grid.resolution)] * 3), " ".join(map(str, [*unit.encode(), 0]))
    lines = [
        '<?xml version="1.0"?>',
        '<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">',
        f'<ImageData WholeExtent="{extent}" Origin="{origin}" Spacing="{spacing}">',
        '<FieldData><Array type="String" Name="unit" NumberOfTuples="1" format="ascii">',
        f"{text}</Array>",
        f'</FieldData><Piece Extent="{extent}"><PointData Scalars={quoteattr(next(iter(arrays)))}>',
    ]
    for name, values in arrays.items():
        kind, code = ("Float32", "<f4") if values.dtype.kind == "f" else ("UInt8", "u1")
        data = values.astype(code).tobytes()
        content = base64.b64encode(struct.pack("<Q", len(data)) + data).decode()
        lines.append(
            f'<DataArray type="{kind}" Name={quoteattr(name)} format="binary">{content}</DataArray>'
        )
    return "\n".join([*lines, "</PointData></Piece></ImageData></VTKFile>", ""]).encode()
