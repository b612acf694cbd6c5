"""Heights from an elevation model or a grey image. A hole is NaN."""

import warnings
from pathlib import Path

import numpy as np
import pyproj
from PIL import Image, ImageOps
from scipy import ndimage

from radiation_core.errors import InputError, Place
from radiation_core.imports import needs_extra
from radiation_core.transforms import Floats
from world_builder.recipe.images import open_image
from world_builder.site.records import GeographicOrigin
from world_builder.terrain.geography import TangentPlane, height_unit, read_crs, rotation
from world_builder.terrain.ground import Ground, lattice

_MAX_DEM_PIXELS = 2_000_000_000  # It is read in parts, so it may be larger than an image.
# GDAL tells these apart by their content. None of them can point to a file on a server.
_DRIVERS = ["GTiff", "AAIGrid", "USGSDEM", "SRTMHGT", "DTED", "HFA", "EHdr"]
_UNITS = {"m": 1.0, "metre": 1.0, "meter": 1.0, "ft": 0.3048, "foot": 0.3048, "feet": 0.3048}
_UNITS |= {"metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001, "us survey foot": 1200 / 3937}


def read_dem(
    path: Path, resolution: float | None, crs: pyproj.CRS | None, unit: float | None
) -> Ground:
    """Read an elevation model. `crs` and `unit`, the m in a unit of height, win over its own."""
    with needs_extra("geotiff", "an elevation model"):
        import rasterio
        from rasterio.vrt import WarpedVRT
    place = Place(str(path))
    try:
        with (
            warnings.catch_warnings(),
            rasterio.Env(GDAL_CACHEMAX=256 * 2**20),
        ):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.io.DatasetReader(path.absolute(), driver=_DRIVERS) as file:
                if file.transform.is_identity:
                    cause = "it has no place on the map. To use it as an image, give a 'scale'."
                    raise InputError(place, cause)
                if file.count > 2:
                    raise InputError(
                        place, f"it has {file.count} bands, so it is no elevation model"
                    )
                if file.width * file.height > _MAX_DEM_PIXELS:
                    sides = f"{file.width:,} × {file.height:,} pixels"
                    raise InputError(place, f"{sides} are over the limit of {_MAX_DEM_PIXELS:,}")
                if crs is None and file.crs and not _is_site_grid(file.crs.to_wkt()):
                    crs = read_crs(file.crs.to_wkt(), place)
                own = _UNITS.get((file.units[0] or "").lower())
                if file.units[0] and not (own or unit):
                    raise InputError(place, f"its heights are in {file.units[0]!r}. Give a 'unit'.")
                unit = unit or own or height_unit(crs, place)
                ends = [
                    file.xy(row, column)
                    for row in (0, file.height - 1)
                    for column in (0, file.width - 1)
                ]
                frame = TangentPlane(crs, np.min(ends, axis=0), np.max(ends, axis=0))
                size = frame.size(place)
                pixel = float((size / np.maximum([file.width - 1, file.height - 1], 1)).min())
                spacing, counts = lattice(size, pixel, resolution, place)
                west, north = counts * spacing * (-0.5, 0.5) + (0 if crs else np.mean(ends, axis=0))
                turned = rotation(frame.turn) @ [[spacing, 0, west], [0, -spacing, north]]
                with WarpedVRT(
                    file,
                    src_crs=frame.flat.to_wkt() if frame.flat else frame.local,
                    crs=frame.local,
                    transform=rasterio.Affine(*turned.flat),
                    width=counts[0],
                    height=counts[1],
                    resampling=rasterio.enums.Resampling.bilinear,
                    tolerance=1e-3,
                    dtype="float64",
                    nodata=np.nan,
                ) as warped:
                    heights = (warped.read(1)[::-1] * file.scales[0] + file.offsets[0]) * unit
    except rasterio.errors.RasterioError as error:
        raise InputError(place, f"cannot read this as a GeoTIFF or other DEM: {error}") from None
    return Ground(heights, spacing, GeographicOrigin(*frame.degrees) if frame.degrees else None)


def _is_site_grid(wkt: str) -> bool:
    """Tell a surveyor's own grid in metres, which has no place on the Earth."""
    crs = pyproj.CRS(wkt)
    return crs.is_engineering and crs.axis_info[0].unit_conversion_factor == 1


def read_image(path: Path, scale: float, height: float, resolution: float | None) -> Ground:
    """Read pixels `scale` m apart, with north at the top. White is `height` m above black."""
    place = Place(str(path))
    with open_image(path) as image:
        shares = _shares(image, place)[::-1]
    sides = np.array(shares.shape[::-1]) - 1
    spacing, counts = lattice(sides * scale, scale, resolution, place)
    x, y = (
        (np.arange(n) - (n - 1) / 2) * spacing / scale + s / 2
        for n, s in zip(counts, sides, strict=True)
    )
    known = ~np.isnan(shares)
    total, weight = (
        ndimage.map_coordinates(layer, np.meshgrid(y, x, indexing="ij"), float, 1, "nearest")
        for layer in (np.nan_to_num(shares), known.view(np.uint8))
    )
    return Ground(np.where(weight > 0.999, total, np.nan) * height, spacing)


def _shares(opened: Image.Image, place: Place) -> Floats:
    if any(";16" in str(tile[3]) for tile in getattr(opened, "tile", [])) and opened.mode[0] != "I":
        raise InputError(place, "an image of 16 bits must be plain grey, with no colour or alpha")
    image = ImageOps.exif_transpose(opened) or opened
    if image.mode.startswith("I") or image.mode == "F":
        shares = np.asarray(image, dtype=np.float32) / (1 if image.mode == "F" else 65535)
        if np.nanmin(shares) < 0 or np.nanmax(shares) > 1:
            raise InputError(place, "its values are not shades from black to white")
        return shares
    pixels = np.asarray(image.convert("RGBA"))
    seen = pixels[..., 3] >= 128
    coloured = np.argwhere((np.ptp(pixels[..., :3], axis=-1) > 8) & seen)
    if len(coloured):
        row, column = coloured[0]
        colour = "#{:02x}{:02x}{:02x}".format(*pixels[row, column, :3])
        raise InputError(place, f"pixel ({column}, {row}) is {colour}, and heights must be grey")
    return np.where(seen, pixels[..., 1] / np.float32(255), np.float32("nan"))
