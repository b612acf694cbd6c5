"""The product against full transport. With --run, Geant4 computes the stored table again."""

import argparse
import os
from pathlib import Path

import numpy as np
from cases import DEPTHS, MATERIALS, NUCLIDES, validation_cases
from compare import ratios, stored, transport, transported

from radiation_core.files import write_atomic
from radiation_core.report import plots

TABLE = Path(__file__).with_name("validation.csv")
GRID = len(NUCLIDES) * len(MATERIALS) * 2 * len(DEPTHS)


def picture(cases, doses, built_up, errors):
    figure = plots.new_figure(12, 6.4)
    rows = figure.subplots(2, len(NUCLIDES), sharex=True, sharey=True)
    for start in range(0, GRID, len(DEPTHS)):
        case, part = cases[start], slice(start, start + len(DEPTHS))
        axes, material = (
            rows[int(case.form == "wall"), list(NUCLIDES).index(case.nuclide)],
            case.layers[0][0],
        )
        colour = f"C{MATERIALS.index(material)}"
        axes.errorbar(
            DEPTHS, doses[part], doses[part] * errors[part], fmt="o-", color=colour, label=material
        )
        axes.plot(DEPTHS, built_up[part], ":", color=colour)
        axes.set(title=f"{case.nuclide}, {case.form}", ylim=(0.7, 1.6))
    for axes in rows.ravel():
        axes.axhspan(0.9, 1.1, color="#e4e7eb", zorder=0)
    rows[0, 0].legend(ncols=2)
    figure.supxlabel("mean free paths (dotted: with build-up in place of transport)")
    figure.supylabel("our H*(10) over Geant4's")
    return plots.to_png(figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="store_true")
    parser.add_argument(
        "--histories", type=int, default=60_000, help="for a sphere; others get more"
    )
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--transport", choices=["on", "off"], default="on")
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()
    cases = validation_cases()
    if options.run:
        transport(cases, TABLE, options.histories, options.processes)
    references = [stored(TABLE)[case.label] for case in cases]
    coefficients, built_up, _ = np.transpose(
        [ratios(*pair) for pair in zip(cases, references, strict=True)]
    )
    doses = built_up
    if options.transport == "on":
        doses = np.array([transported(*pair) for pair in zip(cases, references, strict=True)])
    errors = np.array([reference["dose_error"] for reference in references])
    cells = [f"{dose:.2f} ± {dose * error:.2f}" for dose, error in zip(doses, errors, strict=True)]
    print(
        "| nuclide | shield |",
        " | ".join(f"{form} {d:g}" for form in ("sphere", "wall") for d in DEPTHS),
        "|",
    )
    print("|---" * (2 + 2 * len(DEPTHS)) + "|")
    for start in range(0, GRID, 2 * len(DEPTHS)):
        case = cases[start]
        print(
            f"| {case.nuclide} | {case.layers[0][0]} |",
            " | ".join(cells[start : start + 2 * len(DEPTHS)]),
            "|",
        )
    print("\n| case | ratio |\n|---|---|")
    for case, cell in zip(cases[GRID:], cells[GRID:], strict=True):
        print(f"| {case.label} | {cell} |")
    within = np.count_nonzero(np.abs(doses - 1) <= 0.2)
    print(
        f"\nDose within 20%: {within} of {len(cases)}. "
        f"Least {doses.min():.3f}, most {doses.max():.3f}."
    )
    near = np.abs(doses - 1) <= 0.1 + 2 * errors
    print(f"Within 10% plus twice Geant4's error: {np.count_nonzero(near)}.")
    for index in np.argsort(-np.abs(coefficients - 1))[:3]:
        print(f"Coefficient over Geant4's: {coefficients[index]:.4f}, {cases[index].label}")
    if options.picture:
        write_atomic(options.picture, picture(cases, doses, built_up, errors))


if __name__ == "__main__":
    main()
