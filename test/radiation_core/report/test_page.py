import base64
from html.parser import HTMLParser

import numpy as np

from radiation_core.grid import Grid
from radiation_core.report.page import Page, PageTable, Picture
from radiation_core.report.plots import draw_field, log_scale, new_figure


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_text_that_looks_like_markup_stays_text_and_pictures_are_inside_the_page(tmp_path):
    text = '"><b>5 µSv & more</b> {{ 1 + 1 }}'
    sections = [PageTable(text, [text], [[text, text]]), Picture(text, b"\x89PNG", text)]

    Page(text, text, sections, [text]).write(tmp_path / "page.html")

    page = Parsed(tmp_path / "page.html")
    tags = dict(page.tags)
    assert "b" not in tags
    assert page.texts.count(text) == 10
    assert tags["img"]["alt"] == text
    assert base64.b64decode(tags["img"]["src"].removeprefix("data:image/png;base64,")) == b"\x89PNG"


def test_a_rate_of_zero_is_drawn_and_an_unknown_one_is_left_blank():
    rates = np.array([[0.0, np.nan, 100.0]])
    axes = new_figure(2, 2).subplots()

    image = draw_field(axes, Grid((0, 0), 1.0, (1, 3)), rates, log_scale(rates))

    assert image.to_rgba(image.get_array())[0, :, 3].tolist() == [1, 0, 1]
