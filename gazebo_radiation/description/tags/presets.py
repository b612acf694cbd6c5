"""Detectors that have names. To add one, put its settings in a new file in data/."""

from pathlib import Path

from gazebo_radiation.description.sdf.xml_tree import Element, parse_xml

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("data").glob("*.xml"))}


def preset_element(name: str, asked: Element) -> Element:
    """Return a preset's settings, as if they stood where it was asked for."""
    element = parse_xml(PRESETS[name].read_text("utf-8"), name)
    for inner in element.walk():
        inner.place = asked.place
    return element
