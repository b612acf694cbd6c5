"""Expanding xacro, and preparing a robot's description to be spawned."""

import re
import threading
from pathlib import Path
from typing import Any
from xml.dom import minidom
from xml.parsers.expat import ExpatError
from xml.sax.saxutils import quoteattr

from gazebo_radiation.description.sdf.uris import find_package
from gazebo_radiation.description.sdf.xml_tree import PLACE_ATTRIBUTE, make_strict, parse_xml
from radiation_core.errors import InputError, Place
from radiation_core.files import read_text

_START_TAG = re.compile(r"<(?!xacro:)[A-Za-z_][\w:.-]*")
_XACRO_LOCK = threading.Lock()  # xacro keeps its state in module variables


def is_xacro(path: Path, text: str) -> bool:
    return path.suffix == ".xacro" or "<xacro:" in text


def robot_xml(path: Path | str) -> str:
    """Return the text of an SDF, URDF or xacro file, ready for Gazebo to spawn."""
    path = Path(path)
    text = read_text(path)
    return expand_xacro(path) if is_xacro(path, text) else text


def expand_xacro(path: Path, keep_places: bool = False) -> str:
    """Run xacro. With `keep_places`, each element carries the file and line that it came from."""
    import xacro
    from xacro import substitution_args

    def parse(stream: Any, filename: str) -> minidom.Document:
        text = make_strict(read_text(Path(filename)))
        parse_xml(text, filename)  # for its clear errors and its limits
        try:
            return minidom.parseString(_mark_places(text, filename) if keep_places else text)
        except ExpatError as error:
            cause = f"broken XML: {error}. Declare each prefix on <robot>, as xmlns:rad=..."
            raise InputError(Place(filename, error.lineno), cause) from None

    def find(package: str) -> str:
        if (folder := find_package(package, path.parent)) is None:
            raise LookupError(f"the package {package!r} is not in a sourced workspace")
        return str(folder)

    # xacro has no hooks, and its own $(find) needs a ROS installation.
    with _XACRO_LOCK:
        originals = xacro.parse, substitution_args._eval_find
        xacro.parse, substitution_args._eval_find = parse, find
        try:
            return xacro.process_file(str(path)).toxml()
        except (xacro.XacroException, RecursionError) as error:
            file = xacro.filestack[-1] if xacro.filestack else str(path)
            cause = " ".join(str(error).split())
            raise InputError(Place(file, _line_of(file, cause)), f"xacro: {cause}") from None
        finally:
            xacro.parse, substitution_args._eval_find = originals


def _mark_places(text: str, file: str) -> str:
    def mark(number: int, line: str) -> str:
        attribute = f" {PLACE_ATTRIBUTE}={quoteattr(f'{number}:{file}'.replace('$', '$$'))}"
        return _START_TAG.sub(lambda match: match[0] + attribute, line)

    return "\n".join(mark(number, line) for number, line in enumerate(text.split("\n"), 1))


def _line_of(file: str, cause: str) -> int | None:
    """Find the line that holds the name which xacro complains of. It gives no line itself."""
    names = re.findall(r"xacro:\w+|(?<=['\"])[^'\" ]+(?=['\"])|(?<=argument )\w+", cause)
    lines = read_text(Path(file)).split("\n") if Path(file).is_file() else []
    for name in names:
        used = re.compile(rf"(<|\$[{{(][^}})]*\b){re.escape(name)}\b")
        for number, line in enumerate(lines, 1):
            if used.search(line):
                return number
    return None
