"""From a survey and a site's file to the twin and its report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gazebo_radiation.physics.quantities import MonteCarlo
from radiation_analysis.logs.log import Log
from radiation_analysis.sources.nuclides import nuclides_by_source
from radiation_analysis.twin import exports, report
from radiation_analysis.twin.candidates import (
    USUAL,
    Candidate,
    Mixture,
    Wishes,
    containers,
    object_name,
)
from radiation_analysis.twin.forward import Forward
from radiation_analysis.twin.frame import FrameFit, offset_words
from radiation_analysis.twin.instrument import instrument_of
from radiation_analysis.twin.observations import Observations, observe
from radiation_analysis.twin.reconstruction import Reconstruction, reconstruct
from radiation_analysis.twin.site import SiteModel, placed, read_site, remove_robots, way_in
from radiation_analysis.twin.spaces import CloudSpace, Space, WorldSpace
from radiation_core.detector.dead_time import DeadTime
from radiation_core.errors import InputError, Place
from radiation_core.files import check_folder, protect_inputs, write_together
from radiation_core.transforms import Floats, from_xyz_rpy

TWIN, CLOUD, REPORT, PICTURE = "twin.sdf", "activity.ply", "report.html", "fit.png"
_BURIED = 0.02  # the share of readings in solids, from which the frame is in doubt
_NOTED = 0.12  # m, by which a better offset must move the readings to be told of


@dataclass(frozen=True)
class Request:
    """What the options of `gzrad locate` ask for."""

    world: Path
    output: Path | None = None
    config: Path | None = None
    date: str | None = None
    detector: str | None = None
    dead_time: DeadTime | None = None
    nuclides: Sequence[str] = ()
    candidates: Sequence[str] = ()
    reading_height: float | None = None
    offset: tuple[float, float, float] | None = None
    fit_offset: bool = False
    transport: bool = True
    tolerance: float = 0.1
    seed: int = 0


def make_twin(log: Log, readings: Path, asked: Request) -> tuple[dict[str, Any], list[str]]:
    """Fit a survey and write the files. Return the result as JSON and as lines of text."""
    warnings, place = list(log.warnings), Place(str(readings))
    site = read_site(asked.world, asked.config, asked.date, warnings)
    scene, inputs = site.scene, [readings, *site.scene.files]
    if output := asked.output:
        check_folder(output)
        protect_inputs([output / name for name in (TWIN, CLOUD, REPORT, PICTURE)], inputs)
    instrument = instrument_of(scene, asked.detector, log.unit)
    instrument = replace(instrument, dead_time=asked.dead_time or instrument.dead_time)
    remove_robots(scene)
    wishes = Wishes(asked.candidates, asked.nuclides)
    wishes.check([object_name(solid) for solid in scene.solids])
    x, y, degrees = asked.offset or (0.0, 0.0, 0.0)
    offset = from_xyz_rpy(x, y, yaw=np.radians(degrees))
    data = observe(
        placed(log, site, asked.reading_height, offset, place), instrument, place, warnings
    )
    transport = MonteCarlo(asked.tolerance, asked.seed, is_banked=True) if asked.transport else None
    forward, vessels = Forward(scene, instrument, transport), containers(scene, wishes)
    chosen = [each for each in vessels if wishes.allows(str(each.holder))]

    def space_for(data: Observations) -> Space:
        if site.cloud is not None:
            return CloudSpace(site.cloud, wishes, data.points)
        return WorldSpace(scene, vessels, wishes, data.points)

    if (shift := way_in(data.points, site)) is not None:
        if not asked.fit_offset:
            raise InputError(place, _outside(data.points, site))
        data, offset = data.moved(from_xyz_rpy(*shift)), from_xyz_rpy(*shift) @ offset
    if asked.fit_offset:
        frame = FrameFit(data, forward, chosen, space_for(data).is_solid)
        pose = frame.pose(frame.best())
        data, offset = data.moved(pose), pose @ offset
        if not chosen:
            warnings.append(
                "with no container, the offset only keeps the readings out of the solids"
            )

    def fit(own: list[Candidate]) -> Reconstruction:
        return reconstruct(data, forward, own, space_for(data), instrument.background, asked.seed)

    found = fit(chosen)
    if not wishes.has_nuclide and found.findings.sources:
        named = _from_spectra(log, found, warnings)
        if any(each != USUAL for each in named.values()):
            wishes.learn([(source.centre, mixture) for source, mixture in named.items()])
            vessels = containers(scene, wishes)
            chosen = [each for each in vessels if wishes.allows(str(each.holder))]
            found = fit(chosen)
    warnings += found.warnings
    if site.cloud is None and not asked.fit_offset:
        frame = FrameFit(data, forward, chosen, space_for(data).is_solid)
        warnings += _frame_doubts(frame, found, bool(chosen), offset)

    lines = report.as_text(found, log.label)
    if asked.fit_offset:
        lines.append(f"The survey was moved into the world as by --offset {offset_words(offset)}.")
    given = {"Readings": f"{len(log)} in {readings.name}", "Site": site.path.name}
    given["Detector"] = asked.detector or "an ideal meter"
    given["Scatter"] = f"transported, to {asked.tolerance:.0%}" if forward.transport else "build-up"
    given["Offset"] = "{} m, {} m, {}°".format(*offset_words(offset).split())
    files = _write(output, site, found, log.label, given, warnings) if output else []
    lines.append(
        f"Wrote {', '.join(files)} in {output}" if output else "Write the twin with -o DIR."
    )
    result = report.as_json(found) | {
        "world": str(output / TWIN) if output else None,
        "offset": list(map(float, offset_words(offset).split())),
        "unit": log.label,
        "readings": len(log),
        "files": [str(output / name) for name in files] if output else [],
        "warnings": warnings,
    }
    return result, lines


def _outside(points: Floats, site: SiteModel) -> str:
    assert site.bounds is not None
    spans = [
        ", ".join(
            f"{axis} {low:.6g} to {high:.6g}" for axis, low, high in zip("xyz", *box, strict=True)
        )
        for box in ((points.min(axis=0), points.max(axis=0)), site.bounds)
    ]
    return (
        f"the survey lies outside the world: it spans {spans[0]}, and {site.path.name} spans "
        f"{spans[1]}. Give its frame with --offset, or try --fit-offset."
    )


def _from_spectra(log: Log, found: Reconstruction, warnings: list[str]) -> dict[Candidate, Mixture]:
    """Return the nuclide of each source for which the survey's spectra tell one."""
    model, amplitudes = found.model, found.findings.amplitudes
    lit = np.flatnonzero(amplitudes[:-1])
    names: Sequence[str | None] = [None] * len(lit)
    if log.spectra:
        parts = (model.columns[:, lit] * amplitudes[lit])[model.data.bins]
        names = nuclides_by_source(log, parts * (model.data.bins >= 0)[:, None], warnings)
    if None in names:
        some = "every source is" if not any(names) else f"{names.count(None)} sources are"
        warnings.append(f"{some} taken for Cs-137, unless --nuclide names another for it")
    return {model.sources[n]: ((name, 1.0),) for n, name in zip(lit, names, strict=True) if name}


def _frame_doubts(
    frame: FrameFit, found: Reconstruction, has_vessels: bool, offset: Floats
) -> list[str]:
    here, model = np.zeros(3), found.model
    advice = "--fit-offset fits its frame, and --offset gives it"
    if (buried := frame.buried(here)) > _BURIED:
        return [f"the survey does not fit the world's frame: {buried:.0%} is in solids. {advice}"]
    if not has_vessels or not found.findings.sources:
        return []
    if not model.free and model.noise < 0.1 and found.agreement.is_good:
        return []
    pose = frame.pose(better := frame.nearest(here))
    moved = np.linalg.norm(model.data.moved(pose).points - model.data.points, axis=1).mean()
    misfit = frame.misfit(better)
    if (
        moved < _NOTED
        or misfit > 0.7 * frame.misfit(here)
        or misfit > 1.5 * found.agreement.error + 0.05
    ):
        return []
    return [
        "the survey may not be in the world's frame: the containers alone would explain it with "
        f"--offset {offset_words(pose @ offset)}. {advice}"
    ]


def _write(
    output: Path,
    site: SiteModel,
    found: Reconstruction,
    unit: str,
    given: dict[str, str],
    warnings: list[str],
) -> list[str]:
    sources, picture = found.findings.sources, report.as_picture(found, site, unit)
    files: dict[str, str | bytes] = {TWIN: exports.twin_sdf(site, sources, output, warnings)}
    if site.cloud is not None:
        files[CLOUD] = exports.cloud_ply(site.cloud, exports.cloud_activities(site.cloud, sources))
    files |= {
        REPORT: report.as_page(found, picture, unit, given, warnings).html(),
        PICTURE: picture,
    }
    write_together({output / name: content for name, content in files.items()})
    return list(files)
