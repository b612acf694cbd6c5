"""An estimate as CSV and as GeoTIFF."""

import io

import numpy as np

from radiation_analysis.logs.log import Log
from radiation_analysis.maps.interpolation import Estimate
from radiation_core.imports import needs_extra

_CHUNK = 50_000  # cells


def to_csv(estimate: Estimate, log: Log) -> bytes:
    """Return a row for each cell that has a rate. An unknown uncertainty is left empty."""
    grid, out = estimate.grid, io.BytesIO()
    frame = log.origin
    degrees = "latitude,longitude," if frame else ""
    out.write(f"x,y,{degrees}{log.unit},uncertainty,saturated\n".encode())
    xs = grid.centre_of(0, np.arange(grid.shape[1]))[:, 0]
    ys = grid.centre_of(np.arange(grid.shape[0]), 0)[:, 1]
    x_texts, y_texts = (np.array([b"%.12g" % v for v in axis], dtype=object) for axis in (xs, ys))
    template = b"%s,%s," + (b"%.8f,%.8f," if frame else b"") + b"%.6g,%.3g,%d\n"
    known = np.flatnonzero(~np.isnan(estimate.rates))
    for start in range(0, len(known), _CHUNK):
        cells = rows, columns = np.divmod(known[start : start + _CHUNK], grid.shape[1])
        table = np.column_stack(
            [
                x_texts[columns],
                y_texts[rows],
                *(frame.degrees(xs[columns], ys[rows]) if frame else ()),
                estimate.rates[cells],
                estimate.uncertainties[cells],
                estimate.saturated[cells],
            ]
        )
        out.write((template * len(table) % tuple(table.ravel().tolist())).replace(b"nan", b""))
    return out.getvalue()


def to_geotiff(estimate: Estimate, log: Log) -> bytes:
    """Return bands of the rate, its uncertainty and saturation. Degrees give it a projection."""
    with needs_extra("geotiff", "a GeoTIFF"):
        from rasterio.io import MemoryFile
        from rasterio.transform import Affine
    grid, unit = estimate.grid, log.label
    left, _, _, top = grid.extent
    bands = {
        log.unit: estimate.rates,
        "uncertainty": estimate.uncertainties,
        "saturated": estimate.saturated,
    }
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            height=grid.shape[0],
            width=grid.shape[1],
            count=len(bands),
            dtype="float32",
            nodata=np.nan,
            crs=log.origin.crs if log.origin else None,
            transform=Affine(grid.resolution, 0, left, 0, -grid.resolution, top),
            compress="deflate",
            zlevel=1,
            interleave="band",
        ) as image:
            for number, band in enumerate(bands.values(), 1):
                image.write(band[::-1].astype(np.float32), number)
            image.descriptions, image.units = tuple(bands), (unit, unit, "")
        return memory.read()
