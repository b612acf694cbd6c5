"""`gzrad spectrum`: what a spectrometer records at a point."""

from pathlib import Path

import click

from gazebo_radiation.commands.options import FieldQuery, time_option
from radiation_core.cli import PATH, config_option, emit, json_option, transport_option
from radiation_core.errors import InputError, Place

_TOLERANCE = 0.02  # on the count rate. Its channels are each less sure.
_SHORTEST, _LONGEST = 1e-6, 1e9  # s


@click.command("spectrum")
@click.argument("world", type=PATH)
@click.option(
    "--detector",
    required=True,
    metavar="NAME",
    help="A detector of the world that has a resolution, turned as it is there.",
)
@click.option("--at", type=float, nargs=3, required=True, metavar="X Y Z", help="The point, in m.")
@click.option(
    "--seconds", type=float, default=60, show_default=True, metavar="T", help="The counting time."
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="A .png, .csv or .n42 file to write. It may be given several times.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    help="Draw whole counts with this seed. [default: the expected counts]",
)
@click.option("--date", metavar="YYYY-MM-DD", help="Decay the sources to this day.")
@transport_option
@time_option
@config_option
@json_option
def command(
    world: Path,
    detector: str,
    at: tuple[float, float, float],
    seconds: float,
    output: tuple[Path, ...],
    seed: int | None,
    date: str | None,
    transport: bool,
    time: float | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Give the spectrum that a detector records at a point, with background and dead time.

    Example: gzrad spectrum store.sdf --detector gamma --at 2 0 1 -o drum.png -o drum.n42
    """
    import numpy as np

    from gazebo_radiation.sensing.spectra import all_have_spectra
    from radiation_analysis.spectra.acquisition import acquire
    from radiation_analysis.spectra.exports import FORMATS
    from radiation_core.files import protect_inputs, write_together

    if not _SHORTEST <= seconds <= _LONGEST:
        cause = f"{seconds:g} is not a time from {_SHORTEST:g} to {_LONGEST:g} s"
        raise InputError(Place("--seconds"), cause)
    for path in output:
        if path.suffix.lower() not in FORMATS:
            cause = f"the name must end in one of {', '.join(FORMATS)}, which chooses the format"
            raise InputError(Place(str(path)), cause)
    query = FieldQuery(
        world,
        quantity=None,
        detector=detector,
        buildup="on",
        date=date,
        config=config,
        time=time,
        transport=transport,
        tolerance=_TOLERANCE,
    )
    scene, point = query.scene, np.array(at)
    chosen = scene.detector(detector)
    if not chosen.channels:
        cause = f"{chosen.name} has no spectrum. Give it a <resolution>, or a preset such as nai."
        raise InputError(chosen.place, cause)
    protect_inputs(output, [*scene.files, *filter(None, [config])])
    rate = float(query.values(point[None])[0])
    taken = acquire(scene, chosen, query.view()[0], point, rate, seconds, seed)
    if taken.is_saturated:
        query.warn(f"{chosen.name} is saturated, and shows too little. Pile-up is not modelled.")
    if not all_have_spectra(scene.sources, chosen):
        query.warn("counts of unknown energy, and of other particles, are in the first channel")
    write_together({path: FORMATS[path.suffix.lower()](taken) for path in output})
    energies, counts = taken.spectrum.energies, taken.spectrum.counts
    result = {
        "energies": energies.tolist(),
        "counts": counts.tolist(),
        "real_time": taken.real_time,
        "live_time": taken.live_time,
        "files": [str(path) for path in output],
        "warnings": query.warnings,
    }
    written = f"Wrote {', '.join(map(str, output))}" if output else "Save it with -o FILE."
    text = (
        f"{counts.sum():.6g} counts in {len(counts)} channels, in {seconds:g} s of which "
        f"{taken.live_time:.6g} s were live.\n{written}"
    )
    emit(as_json, result, text)
