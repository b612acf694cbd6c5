"""A report as one HTML file that needs nothing else. All text is escaped."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from radiation_core.files import write_atomic


def figure_text(value: float) -> str:
    """Return three significant digits, or more if they come before the point."""
    if value >= 100:
        return f"{value:.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


@dataclass(frozen=True)
class PageTable:
    """Text in rows. The first cell of a row names it. The others are figures, or `is_prose`."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_prose: bool = False

    def text(self) -> str:
        """Return the table for a terminal."""
        lines = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        return "\n".join(
            "   ".join([name.ljust(first), *map(str.rjust, cells, widths)])
            for name, *cells in lines
        )


@dataclass(frozen=True)
class Picture:
    """A PNG image, with a caption that also serves those who cannot see it."""

    title: str
    png: bytes
    caption: str


@dataclass(frozen=True)
class Gallery:
    """JPEG photographs, each after its name."""

    title: str
    photographs: Sequence[tuple[str, bytes]]


@dataclass(frozen=True)
class View3D:
    """A figure of plotly.js, which goes into the page with that library. Escape its texts."""

    title: str
    figure: Mapping[str, Any]
    caption: str

    @property
    def library(self) -> str:
        from plotly.offline import get_plotlyjs

        return str(get_plotlyjs())


@dataclass(frozen=True)
class Page:
    """A title, a summary, any warnings, and then the tables and pictures in order."""

    title: str
    summary: str
    sections: Sequence[PageTable | Picture | Gallery | View3D]
    warnings: Sequence[str] = ()

    def with_warnings(self, first: Sequence[str]) -> "Page":
        return replace(self, warnings=[*first, *self.warnings])

    def write(self, path: Path) -> None:
        write_atomic(path, self.html())

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
        )
        templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
        return templates.get_template("page.html.j2").render(page=self)
