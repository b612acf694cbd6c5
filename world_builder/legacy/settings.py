"""Finding and reading a scenario's YAML files of sources, sensors and attenuation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from radiation_core.errors import InputError, Place
from radiation_core.files import read_text
from radiation_core.units import parse_number
from radiation_core.yaml_files import Entry, read_yaml
from world_builder.recipe.entries import Section

TOP_KEYS = {"sources": "sources", "sensors": "sensors", "attenuation": "attenuation_factors"}
_SUBFOLDERS = ("", "configs", "config")


class LegacyEntries(NamedTuple):
    """The entries under a file's top key. With no file, there are none."""

    path: Path | None
    entries: Mapping[str, Entry]


def read_tables(
    folders: Sequence[Path], chosen: Mapping[str, Path | None], has_options: bool = True
) -> dict[str, LegacyEntries]:
    """Read a table for each key of `chosen`: from that file, or the first folder that has one.

    Raises:
        InputError: A folder has several files of a kind, and none was chosen.
    """
    paths, doubts = dict(chosen), []
    for kind in [kind for kind, path in chosen.items() if path is None]:
        found = next(filter(None, (_files_with(TOP_KEYS[kind], each) for each in folders)), [])
        paths[kind] = found[0] if found else None
        if len(found) > 1:
            way_out = f"Choose one with --{kind}" if has_options else "Keep one there"
            names = ", ".join(map(str, found))
            doubts.append(f"{len(found)} files hold `{TOP_KEYS[kind]}`. {way_out}: {names}.")
    if doubts:
        raise InputError(Place(str(folders[0])), " ".join(doubts))
    return {kind: _table(path, TOP_KEYS[kind]) for kind, path in paths.items()}


def number(given: Section, key: str, default: float | None = None) -> float:
    if default is not None and key not in given:
        return default
    return parse_number(given.text(key), given[key].place)


def _table(path: Path | None, key: str) -> LegacyEntries:
    if path is None:
        return LegacyEntries(None, {})
    top = Section(read_yaml(path), "this file", None)
    return LegacyEntries(path, top.section(key, None).entries if top[key].value else {})


def _files_with(key: str, folder: Path) -> list[Path]:
    files = [file for name in _SUBFOLDERS for file in sorted((folder / name).glob("[!.]*"))]
    return [f for f in files if f.suffix.lower() in (".yaml", ".yml") and _holds(f, key)]


def _holds(path: Path, key: str) -> bool:
    """A broken file is an error only if it is one of those that are looked for."""
    if not path.is_file() or key not in read_text(path):
        return False
    top = read_yaml(path).value
    return isinstance(top, dict) and key in top and "version" not in top  # ours have a version
