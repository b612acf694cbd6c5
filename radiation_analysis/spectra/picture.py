"""A spectrum's fit as a picture."""

import numpy as np

from radiation_analysis.spectra.identification import Identification
from radiation_core.report import plots


def fit_picture(found: Identification, name: str) -> bytes:
    channels, figure = found.channels, plots.new_figure(10, 6)
    above, below = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    edges, widths = channels.edges, np.diff(channels.edges)
    above.stairs(channels.gross / widths, edges, color="#8a919b", label="measured")
    if channels.ambient.any():
        above.stairs(
            channels.ambient / widths, edges, color="#c3c9d1", fill=True, label="background"
        )
    middles = edges[:-1] + widths / 2
    above.plot(middles, found.fitted / widths, color="black", lw=1, label="fit")
    for nuclide in found.nuclides:
        above.plot(middles, nuclide.counts / widths, label=nuclide.name)
    for number, energy in enumerate(found.unknown):
        label = None if number else "unknown"
        above.axvline(energy / found.gain, color="#c8102e", ls="--", label=label)
    top = (channels.gross / widths).max()
    above.set(yscale="log", ylim=(max(top / 1e5, 0.3 / widths.max()), 2 * top))
    above.set_ylabel("counts per keV")
    above.set_xscale("function", functions=(lambda e: np.sqrt(np.abs(e)), np.square))
    above.set_title(f"{name}: {found.verdict}", parse_math=False)
    above.legend()
    below.stairs((channels.gross - found.fitted) / channels.deviations, edges, color="black")
    below.axhspan(-2, 2, color="#e4e7eb", zorder=0)
    below.set(xlabel="energy by the file's calibration (keV)", ylabel="residual (σ)")
    below.set_xticks([50, 100, 200, 400, 600, 1000, 1500, 2000, 2500])
    below.set_xlim(edges[0], edges[-1])
    return plots.to_png(figure)
