"""Detectors that have names. docs/detectors.md gives the origin of each number."""

from gazebo_radiation.description.sdf.xml_tree import Element, parse_xml

PRESETS = {
    # Figures in common use for an SBM-20 tube: 0.0057 µSv/h for each cpm, 190 µs and 20 cpm.
    "geiger": """
        <efficiency compensated="2.92 cps/(uSv/h)"/>
        <dead_time model="non-paralysable">190 us</dead_time>
        <background>20 cpm</background>""",
    # The size and the dead time are those of Cihlář's thesis, equation 4.4. The rest is typical.
    "nai": """
        <crystal composition="NaI" density="3.67 g/cm3" diameter="2 in" length="2 in"/>
        <resolution>7%</resolution>
        <threshold>30 keV</threshold>
        <dead_time>19.7 us</dead_time>
        <background>130 cps</background>""",
    # Typical figures, and no one make's.
    "cebr3": """
        <crystal composition="CeBr3" density="5.1 g/cm3" diameter="1 in" length="1 in"/>
        <resolution>4%</resolution>
        <threshold>30 keV</threshold>
        <dead_time>1 us</dead_time>
        <background>30 cps</background>""",
    # Wright et al. 2021, section 3.3, after a collimated LaBr3 detector. The size is our choice.
    "collimated": """
        <crystal composition="LaBr3" density="5.08 g/cm3" diameter="1 in" length="1 in"/>
        <sensitivity type="gaussian" fwhm="38 deg"/>""",
}


def preset_element(name: str, asked: Element) -> Element:
    """Return a preset's settings, as if they stood where it was asked for."""
    element = parse_xml(f"<preset>{PRESETS.get(name, '')}</preset>", name)
    for inner in element.walk():
        inner.place = asked.place
    return element
