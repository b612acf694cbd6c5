"""XML as a tree whose elements know their file and line.

Prefixes are taken literally, because Gazebo drops the `xmlns:` declarations from the SDF that it
serves. What Gazebo's lenient parser lets through is let through here too. ElementTree
keeps no lines, and refuses an undeclared prefix.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.parsers import expat

from radiation_core.errors import InputError, Place
from radiation_core.files import read_text

MAX_DEPTH = 100
MAX_ELEMENTS = 2_000_000
PLACE_ATTRIBUTE = "gzrad-place"  # `line:file`, on elements that a macro expander has moved

# Comments may hold `--`, the declaration may follow them, and `&` and `<` may stand bare.
_LAX = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|(<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z))"
    r"|(&(?!#?\w+;)|<(?=[\s\d=]))",
    re.S,
)


@dataclass(eq=False, slots=True)
class Element:
    """An XML element, or an entry of a YAML file. Relative paths in it start at `folder`."""

    tag: str
    place: Place
    attributes: dict[str, str] = field(default_factory=dict)
    text: str = ""
    children: list["Element"] = field(default_factory=list)
    folder: Path | None = None

    @property
    def name(self) -> str:
        if not self.attributes.get("name"):
            raise InputError(self.place, f"<{self.tag}> needs a name")
        return self.attributes["name"]

    def find(self, tag: str) -> "Element | None":
        for child in self.children:
            if child.tag == tag:
                return child
        return None

    def find_all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def require(self, tag: str) -> "Element":
        child = self.find(tag)
        if child is None:
            raise InputError(self.place, f"<{self.tag}> needs a <{tag}>")
        return child

    def value(self, tag: str, default: str = "") -> str:
        child = self.find(tag)
        return child.text if child is not None and child.text else default

    def numbers(self, tag: str, *default: float) -> tuple[float, ...]:
        """Return the numbers in a child, as many as there are defaults."""
        child = self.find(tag)
        if child is not None and (child.attributes or child.children):
            raise InputError(child.place, f"<{tag}> takes plain numbers, in metres or radians")
        if child is None or not child.text:
            return default
        return parse_numbers(child.text, len(default), f"<{tag}>", child.place)

    def walk(self) -> Iterator["Element"]:
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack.extend(reversed(element.children))

    def make(
        self, tag: str, text: str = "", children: list["Element"] | None = None, **attributes: str
    ) -> "Element":
        """Return a new element that reports this one's place."""
        return Element(tag, self.place, attributes, text, children or [], self.folder)

    def with_child(self, child: "Element") -> "Element":
        """Return a copy in which `child` replaces the children with its tag."""
        return replace(self, children=[child, *(c for c in self.children if c.tag != child.tag)])

    def with_attributes(self, **attributes: str) -> "Element":
        return replace(self, attributes=self.attributes | attributes)


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")


def parse_numbers(text: str, count: int, what: str, place: Place) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, text.split()))
    except ValueError:
        numbers = ()
    if len(numbers) != count or not all(abs(n) < 1e30 and math.isfinite(n) for n in numbers):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers, parted by spaces"
        raise InputError(place, f"{what} needs {wanted}, not {' '.join(text.split())[:80]!r}")
    return numbers


def make_strict(text: str) -> str:
    """Return the text as well-formed XML where Gazebo would forgive it, on the same lines."""

    def repair(match: re.Match[str]) -> str:
        if match[2]:
            return "\n" * match[2].count("\n")
        return match[1] or {"&": "&amp;", "<": "&lt;"}[match[3]]

    return _LAX.sub(repair, text)


def parse_xml(text: str, file: str, folder: Path | None = None) -> Element:
    """Return the root element. `file` is the name to use in messages."""
    text = make_strict(text)
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise InputError(Place(file), f"more elements than the limit of {MAX_ELEMENTS:,}")
    parser = expat.ParserCreate()
    parser.buffer_text = True
    stack = [Element("", Place(file))]
    texts: list[list[str]] = [[]]

    def here() -> Place:
        return Place(file, parser.CurrentLineNumber)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise InputError(here(), f"elements are nested deeper than the limit of {MAX_DEPTH}")
        line, _, origin = attributes.pop(PLACE_ATTRIBUTE, "").partition(":")
        place = Place(origin, int(line)) if line.isdecimal() else here()
        element = Element(tag, place, attributes, "", [], folder)
        stack[-1].children.append(element)
        stack.append(element)
        texts.append([])

    def end(tag: str) -> None:
        stack.pop().text = "".join(texts.pop()).strip()

    def refuse_entity(*declaration: object) -> None:
        raise InputError(here(), "XML entities are not supported. Write the text out.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda data: texts[-1].append(data)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = f"broken XML: {expat.ErrorString(error.code)}"
        if len(stack) > 1:
            cause += f" (<{stack[-1].tag}> from line {stack[-1].place.line} is still open)"
        raise InputError(Place(file, error.lineno), cause) from None
    return stack[0].children[0]


def read_xml(path: Path) -> Element:
    return parse_xml(read_text(path), str(path), path.parent)
