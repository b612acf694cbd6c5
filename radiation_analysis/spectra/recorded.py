"""Spectra that an instrument recorded, from their files."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gazebo_radiation.description.sdf.xml_tree import read_xml
from radiation_analysis.logs.log import edges_around
from radiation_core.errors import InputError, Place
from radiation_core.files import MAX_TEXT_BYTES, read_bytes, read_text
from radiation_core.imports import needs_extra
from radiation_core.tables import read_table
from radiation_core.transforms import Floats
from radiation_core.units import ENERGY, parse_quantity

_FEWEST = 32  # channels
_RANGE = 100.0, 50_000.0  # keV, within which a calibration must end
_COLUMNS = {
    **dict.fromkeys(["energykev", "kev", "e"], "energy"),
    **dict.fromkeys(["count", "data", "cts", "cnts"], "counts"),
}


@dataclass(frozen=True)
class Recorded:
    """Counts between edges in keV.

    Attributes:
        live_time: In s. None for a CSV file, which has no place for one.
    """

    edges: Floats
    counts: Floats
    live_time: float | None

    def within(self, edges: Floats) -> Floats:
        """Return the counts between other edges."""
        return np.diff(np.interp(edges, self.edges, np.r_[0, np.cumsum(self.counts)]))


def read_spectra(path: Path, background: Path | None = None) -> tuple[Recorded, Recorded | None]:
    """Return a spectrum with its background: that which is given, or else the file's own."""
    spectrum, ambient = _read(path)
    if background:
        ambient = _read(background)[0]
        for file, each in ((path, spectrum), (background, ambient)):
            if not each.live_time:
                cause = (
                    "it has no live time, by which to scale the background. Use N42, SPE or CHN."
                )
                raise InputError(Place(str(file)), cause)
    return spectrum, ambient


def _read(path: Path) -> tuple[Recorded, Recorded | None]:
    place = Place(str(path))
    if path.suffix.lower() in (".csv", ".tsv"):
        return _checked(_from_table(path), place), None
    with needs_extra("n42", "reading a spectrum"):
        import SpecUtils

    parser, content, declared = _prepared(path)
    file = SpecUtils.SpecFile()
    with tempfile.NamedTemporaryFile(suffix=path.suffix) as copy:
        copy.write(content)
        copy.flush()
        try:
            file.loadFile(copy.name, getattr(SpecUtils.ParserType, parser))
        except RuntimeError:
            cause = "it is cut short, or is no spectrum in N42, SPE, CHN, CSV or RadiaCode's XML"
            raise InputError(place, cause) from None
    kinds: dict[str, list[Recorded]] = {}
    for record in filter(lambda each: len(each.gammaCounts()) > 1, file.measurements()):
        kind = record.sourceType().name
        if kind not in ("Calibration", "IntrinsicActivity"):
            own = _checked(_from_record(record, declared, place), place)
            if parser == "RadiaCode":  # Its calibration gives the channels' middles.
                own = replace(own, edges=own.edges - np.gradient(own.edges) / 2)
            kinds.setdefault("background" if kind == "Background" else "item", []).append(own)
    if not kinds:
        raise InputError(place, "it holds no gamma spectrum")
    sums = [_summed(kinds[kind]) for kind in ("item", "background") if kind in kinds]
    return sums[0], sums[1] if len(sums) > 1 else None


def _prepared(path: Path) -> tuple[str, bytes, int]:
    """Name a file's parser, and return its content and the number of channels that it promises.

    SpecUtils takes what there is of a text that is cut short, so that is checked here.
    """
    suffix = path.suffix.lower()
    if suffix in (".xml", ".n42"):
        root, text = read_xml(path), read_text(path).encode()
        if root.tag != "ResultDataFile":
            return "N42_2012", text, 0
        sizes = [each.text for each in root.walk() if each.tag == "NumberOfChannels"]
        return "RadiaCode", text, int(sizes[0]) if sizes and sizes[0].isdecimal() else 0
    content = read_bytes(path, MAX_TEXT_BYTES)
    if suffix == ".spe" and (span := re.search(rb"\$DATA:\s+(\d+)\s+(\d+)", content)):
        return "SpeIaea", read_text(path).encode(), int(span[2]) - int(span[1])
    return "Chn" if suffix == ".chn" else "Auto", content, 0


def _from_record(record: Any, declared: int, place: Place) -> Recorded:
    counts = np.array(record.gammaCounts())
    if len(counts) < declared:
        raise InputError(place, f"it is cut short: it has only {len(counts)} of its channels")
    if record.energyCalibrationModel().name.startswith(("Unspecified", "Invalid")):
        raise InputError(place, "it has no energy calibration. Save it with one.")
    if not record.liveTime() > 0:
        raise InputError(place, "it has no live time. Save it with one.")
    return Recorded(np.array(record.channelEnergies()), counts, float(record.liveTime()))


def _from_table(path: Path) -> Recorded:
    table = read_table(path, ["energy", "counts"], ["channel", "counts"], aliases=_COLUMNS)
    place = Place(table.file, table.header_line)
    if "energy" not in [column.name for column in table.columns]:
        raise InputError(place, "it has no energy calibration. Add a column `energy (keV)`.")
    columns = [table.column("energy"), table.column("counts")]
    energies, counts = table.numbers(columns).T
    table.refuse_doubtful_points(columns)
    energies = energies * parse_quantity(f"1 {columns[0].unit or 'keV'}", ENERGY, place)
    return Recorded(edges_around(energies), counts, None)


def _checked(spectrum: Recorded, place: Place) -> Recorded:
    edges, counts = spectrum.edges, spectrum.counts
    if len(counts) < _FEWEST:
        raise InputError(place, f"it is cut short: it has only {len(counts)} channels")
    if not ((np.diff(edges) > 0).all() and _RANGE[0] < edges[-1] < _RANGE[1]):
        cause = f"its energy calibration, from {edges[0]:g} to {edges[-1]:g} keV, cannot be right"
        raise InputError(place, cause)
    if not (counts >= 0).all():
        raise InputError(place, "it has negative counts. Give the background apart.")
    if not counts[:-1].any():
        raise InputError(place, "it holds no counts")
    return spectrum


def _summed(parts: list[Recorded]) -> Recorded:
    edges = parts[0].edges
    counts = np.sum([part.within(edges) for part in parts], axis=0)
    return Recorded(edges, counts, sum(part.live_time or 0.0 for part in parts))
