"""A suite's one table, for a terminal and as HTML, CSV and LaTeX."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter

from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.report.plots import new_figure, to_png
from radiation_core.tables import text_cell
from radiation_missions.trials.colours import colours_of
from radiation_missions.trials.suite.figures import Row
from radiation_missions.trials.tables import cell

FILES = ("report.html", "suite.csv", "suite.tex", "suite.png")
_COLUMNS = {
    "scene": "Scene",
    "method": "Method",
    "successes": "Succeeded",
    "broken": "Broken off",
    "dose": "Dose ratio",
    "worst": "Worst seed",
    "time": "Time ratio",
    "coverage": "Floor mapped",
    "count_right": "Count right",
    "invented": "Invented",
    "error": "Error (m)",
}
_METHOD = (
    " A ratio is that of the sums over the seeds, with a 95% interval from resampling the pairs."
    " The floor mapped and the error of a source's place are medians. A run that failed counts with"
    " the dose that it took, and one that was broken off has none."
)
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"→": r"$\rightarrow$"}
)


def table_of(rows: Sequence[Row]) -> PageTable:
    names = [name for name in _COLUMNS if any(_cell(row, name) for row in rows)]
    cells = [[_cell(row, name) for name in names] for row in rows]
    return PageTable("Results", [_COLUMNS[name] for name in names], cells)


def files_of(
    rows: Sequence[Row], title: str, over: str, warnings: Sequence[str], folder: Path
) -> dict[Path, str | bytes]:
    """Return the `FILES`. `over` is a sentence that says what the ratios are of."""
    table, png = table_of(rows), _picture(rows)
    sections = table, Picture("Doses", png, "Each method's dose ratio, with its 95% interval.")
    contents = (
        Page(title, over + _METHOD, sections, warnings).html(),
        _csv(rows),
        _latex(table),
        png,
    )
    return {folder / name: each for name, each in zip(FILES, contents, strict=True)}  # type: ignore[misc]


def _cell(row: Row, name: str) -> str:
    """In a comparison, a figure that is no ratio is shown for the first folder and the second."""
    if name in ("dose", "time"):
        return cell(row, name)
    texts = (
        cell({"runs": row["runs"], name: row.get(key)}, name) for key in (f"first_{name}", name)
    )
    return " → ".join(dict.fromkeys(filter(None, texts)))


def _csv(rows: Sequence[Row]) -> str:
    flat: list[Row] = [{} for _ in rows]
    for own, row in zip(flat, rows, strict=True):
        for name, value in row.items():
            if name.endswith("_interval"):
                ends = (name.replace("interval", end) for end in ("low", "high"))
                own.update(zip(ends, value or (None, None), strict=True))
            else:
                own[name] = text_cell(value) if isinstance(value, str) else value
    writer = csv.DictWriter(text := io.StringIO(), dict.fromkeys(k for row in flat for k in row))
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def _latex(table: PageTable) -> str:
    header, *body = (
        " & ".join(f"{{{text.translate(_LATEX)}}}" for text in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    begin = r"\begin{tabular}{ll" + "r" * (len(table.header) - 2) + "}"
    return "\n".join([begin, r"\hline", header, r"\hline", *body, r"\hline", "\\end{tabular}\n"])


def _picture(rows: Sequence[Row]) -> bytes:
    figure = new_figure(8, 1.2 + 0.3 * len(rows))
    axes, colours = figure.subplots(), colours_of(row["method"] for row in rows)
    axes.axvline(1, color="#b8bec7")
    for line, row in enumerate(rows):
        if row.get("dose"):
            colour = colours[row["method"]]
            axes.plot(
                row["dose_interval"] or [], np.full(2 * bool(row["dose_interval"]), line), colour
            )
            axes.plot(row["dose"], line, "o", color=colour)
    labels = [f"{row['scene']}: {row['method']}" for row in rows]
    axes.set(xscale="log", xlabel="dose ratio", ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), labels, parse_math=False)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    return to_png(figure)
