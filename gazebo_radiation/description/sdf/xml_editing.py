"""Copying, walking and writing XML trees that are changed in place."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree

from gazebo_radiation.description.sdf.tag_checks import NAMESPACE
from gazebo_radiation.description.sdf.xml_tree import PLACE_ATTRIBUTE, Element

PREFIXES = {"xmlns:rad": NAMESPACE, "xmlns:gz": "http://gazebosim.org/schema"}


def copied(element: Element) -> Element:
    """Return a tree that shares nothing with the given one."""
    children = [copied(child) for child in element.children]
    return replace(element, attributes=dict(element.attributes), children=children)


def drop(parent: Element, *children: Element) -> None:
    parent.children = [child for child in parent.children if child not in children]


def put(parent: Element, child: Element) -> None:
    """Replace the parent's children that have this one's tag."""
    parent.children = parent.with_child(child).children


def scoped(parent: Element, scope: str = "") -> Iterator[tuple[str, Element]]:
    """Yield every model, link and collision under `parent`, with its full name."""
    for child in parent.find_all("model", "link", "collision"):
        name = scope + child.attributes.get("name", child.tag)
        yield name, child
        yield from scoped(child, f"{name}::")


def to_xml(root: Element, keep_places: bool = False) -> bytes:
    """Write a tree. With `keep_places`, a reader's messages name the files that it came from."""

    def convert(element: Element) -> ElementTree.Element:
        node = ElementTree.Element(element.tag, element.attributes)
        if keep_places and element.place.line:
            node.set(PLACE_ATTRIBUTE, f"{element.place.line}:{element.place.file}")
        node.text = element.text or None
        node.extend(map(convert, element.children))
        return node

    tree = convert(root.with_attributes(**PREFIXES))
    ElementTree.indent(tree)
    text = ElementTree.tostring(tree, encoding="unicode")
    return f'<?xml version="1.0"?>\n{text}\n'.encode(errors="replace")
