"""Our spectra beside those of a RadiaCode-101, whose crystal is a cube of 1 cm³ of CsI.

The spectra are by the Czech National Radiation Protection Institute (SÚRO), under CC BY-SA 4.0, in
amateur_spectrometry/_SURO_data of github.com/juhele/opengeodata. FOLDER holds them as cs137.xml,
co60.xml, ba133.xml and am241.xml. Each sealed source was 10 cm away, in May 2022.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from gazebo_radiation import load_scene
from gazebo_radiation.physics.substances import composed
from radiation_analysis.spectra.acquisition import acquire
from radiation_core.files import write_atomic
from radiation_core.report import plots

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))

SOURCES = {
    "Cs-137": ("858.9 kBq", "2015-07-01"),
    "Co-60": ("807.7 kBq", "2015-07-01"),
    "Ba-133": ("82.36 kBq", "2017-12-30"),
    "Am-241": ("864.5 kBq", "2015-07-01"),
}
CREDIT = "Measurements: National Radiation Protection Institute (SÚRO), Czechia, CC BY-SA 4.0"
DENSITY = 4.51  # g/cm³
SIDE = (4 / math.pi) ** (1 / 3)  # cm: the diameter and the length of a cylinder of 1 cm³
# The measured peak of Cs-137 has that width, and the first channel that counts starts there.
CRYSTAL = (
    f'<crystal composition="CsI" density="{DENSITY} g/cm3"'
    f' diameter="{SIDE} cm" length="{SIDE} cm"/>'
    "<resolution>12%</resolution><threshold>16 keV</threshold>"
)


def face_on():
    """Return the efficiency of a bare cube of 1 cm with a face to the source: 1 - exp(-μ 1 cm)."""
    energies = np.geomspace(15, 10_000, 60)
    areas = -np.expm1(-composed("CsI", DENSITY, None).mu(energies) / 100)
    energies, areas = (" ".join(f"{value:.5g}" for value in row) for row in (energies, areas))
    return f'<efficiency energies="{energies} keV" areas="{areas} cm2"/>'


def measured(path):
    """Return the channels' edges in keV, and their cps less the background's."""
    root = ElementTree.parse(path)
    gross, background = (root.find(f".//{kind}EnergySpectrum") for kind in ("", "Background"))
    rates = [
        np.array([float(point.text) for point in each.iter("DataPoint")])
        / float(each.findtext("MeasurementTime"))
        for each in (gross, background)
    ]
    calibration = np.polynomial.Polynomial([float(c.text) for c in gross.iter("Coefficient")])
    edges = calibration(np.arange(len(rates[0]) + 1) - 0.5)  # It gives the channels' middles.
    return edges, rates[0] - rates[1]


def simulated(name, settings):
    from sdf_text import detector, model, nuclide, world

    activity, date = SOURCES[name]
    parts = nuclide(name, activity, f"<date>{date}</date>"), model("m", detector(settings=settings))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "bench.sdf")).write_text(world(*parts, air=""))
        scene = load_scene(path, date="2022-05-12")
    point = np.array([0.1, 0, 0])
    view, pose = scene.view("gamma", transport=False)
    rate = float(scene.estimate(point, view, pose).values)
    return acquire(scene, scene.detector("gamma"), view, point, rate, 1.0, None).spectrum


def compare(name, path, axes):
    edges, net = measured(path)
    axes.stairs(net / np.diff(edges), edges, color="black", label="measured by SÚRO")
    text = f"{name}: measured {net.sum():.1f} cps"
    for label, settings in {"all directions": CRYSTAL, "face on": CRYSTAL + face_on()}.items():
        ours = simulated(name, settings)
        counts = np.diff(np.interp(edges, ours.edges, np.r_[0, np.cumsum(ours.counts)]))
        axes.stairs(counts / np.diff(edges), edges, label=f"ours, {label}")
        text += f"; {label} {counts.sum():.1f}, or {counts.sum() / net.sum():.2f} times"
    top, end = (counts / np.diff(edges)).max(), edges[1:][counts > 1e-3 * counts.max()][-1]
    axes.set(yscale="log", ylim=(top / 1000, top * 3), xlim=(0, 1.2 * end), title=name)
    axes.set(xlabel="energy (keV)", ylabel="net cps per keV")
    print(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--picture", type=Path, help="a PNG file for the overlays")
    options = parser.parse_args()
    paths = {name: options.folder / f"{name.lower().replace('-', '')}.xml" for name in SOURCES}
    if absent := [path for path in paths.values() if not path.is_file()]:
        print(f"Skipped: there is no {absent[0]}")
        sys.exit()
    figure = plots.new_figure(10, 6.5)
    for (name, path), axes in zip(paths.items(), figure.subplots(2, 2).flat, strict=True):
        compare(name, path, axes)
    figure.axes[0].legend()
    figure.supxlabel(CREDIT, fontsize="small")
    if options.picture:
        write_atomic(options.picture, plots.to_png(figure))
