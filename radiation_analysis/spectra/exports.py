"""A spectrum as a picture, as CSV and as ANSI N42.42."""

import io
from collections.abc import Callable

import numpy as np

from radiation_analysis.spectra.acquisition import Acquisition
from radiation_core.imports import needs_extra

_DECADES = 6


def to_png(acquisition: Acquisition) -> bytes:
    from radiation_core.report import plots

    edges, counts = acquisition.spectrum.edges, acquisition.spectrum.counts
    figure = plots.new_figure(9, 4.5)
    axes = figure.subplots()
    top = counts.max() or 1.0
    bottom = max(counts[counts > 0].min(initial=top) / 2, top / 10**_DECADES)
    axes.stairs(np.maximum(counts, bottom / 2), edges)
    axes.set(yscale="log", xlim=(edges[0], edges[-1]), ylim=(bottom, 2 * top))
    axes.set(xlabel="energy (keV)", ylabel=f"counts in {edges[1] - edges[0]:.3g} keV")
    axes.set_title(acquisition.title, parse_math=False)
    axes.grid(alpha=0.3)
    return plots.to_png(figure)


def to_csv(acquisition: Acquisition) -> bytes:
    """Return a row for each channel, with the energy of its middle."""
    spectrum, file = acquisition.spectrum, io.BytesIO()
    rows = np.column_stack([spectrum.energies, spectrum.counts])
    np.savetxt(file, rows, "%.12g", ",", header="energy_kev,counts", comments="")
    return file.getvalue()


def to_n42(acquisition: Acquisition) -> bytes:
    """Return the XML of N42.42-2012, as Sandia's SpecUtils writes it."""
    with needs_extra("n42", "an N42 file"):
        import SpecUtils

    edges, counts = acquisition.spectrum.edges, acquisition.spectrum.counts
    record = SpecUtils.Measurement.new()
    record.setGammaCounts(counts.tolist(), acquisition.live_time, acquisition.real_time)
    line = [float(edges[0]), float(edges[1] - edges[0])]
    record.setEnergyCalibration(SpecUtils.EnergyCalibration.fromPolynomial(len(counts), line))
    record.setTitle(acquisition.title)
    record.setSourceType(SpecUtils.SourceType.Foreground)
    if acquisition.date:
        record.setStartTime(acquisition.date)
    document, file = SpecUtils.SpecFile(), io.BytesIO()
    document.setInstrumentManufacturer("gazebo_radiation")
    document.setInstrumentModel("simulation")
    document.addMeasurement(record, True)
    document.write2012N42Xml(file)
    return file.getvalue()


FORMATS: dict[str, Callable[[Acquisition], bytes]] = {
    ".png": to_png,
    ".csv": to_csv,
    ".n42": to_n42,
}
