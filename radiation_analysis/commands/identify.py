"""`gzrad identify`: the nuclides in a spectrum."""

from pathlib import Path

import click

from radiation_core.cli import PATH, emit, json_option, warn
from radiation_core.errors import InputError, Place


@click.command("identify")
@click.argument("spectrum", type=PATH)
@click.option(
    "--background",
    type=PATH,
    metavar="FILE",
    help="A spectrum of the same instrument with no source. [default: the file's own, if any]",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="PATH",
    help="A .png file for the picture of the fit, or a folder for identify.png.",
)
@json_option
def command(spectrum: Path, background: Path | None, output: Path | None, as_json: bool) -> None:
    """Name the nuclides in a gamma spectrum: in N42, SPE, CHN, CSV or RadiaCode's XML.

    The answer is "none" for a background, and "unknown" for a peak that no nuclide explains.

    Example: gzrad identify drum.n42 --background office.n42 -o fit.png
    """
    from radiation_analysis.spectra.identification import identify
    from radiation_analysis.spectra.recorded import read_spectra
    from radiation_core.files import protect_inputs, write_atomic

    files = (
        [output if output.suffix.lower() == ".png" else output / "identify.png"] if output else []
    )
    protect_inputs(files, filter(None, [spectrum, background]))
    spectra = read_spectra(spectrum, background)
    try:
        found = identify(*spectra)
    except InputError as error:
        raise InputError(Place(str(spectrum)), error.cause) from None
    for path in files:
        from radiation_analysis.spectra.picture import fit_picture

        write_atomic(path, fit_picture(found, spectrum.name))
    for warning in found.warnings:
        warn(warning)
    result = {
        "nuclides": [{"name": n.name, "probability": n.probability} for n in found.nuclides],
        "verdict": found.verdict,
        "unknown_peaks": found.unknown,
        "gain": found.gain,
        "files": list(map(str, files)),
        "warnings": found.warnings,
    }
    lines = [
        f"{each.name}, with a probability of {each.probability:.0%}" for each in found.nuclides
    ]
    lines += [f"unknown: a peak at {energy:g} keV" for energy in found.unknown]
    ending = f"Wrote {files[0]}" if files else "See the fit with -o FILE.png."
    emit(as_json, result, "\n".join([*(lines or [found.verdict]), ending]))
