"""Finding the files that a world names, where Gazebo would look. Nothing is downloaded."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError
from radiation_core.resources import share_path

_MODEL_VARIABLES = (
    "GZ_SIM_RESOURCE_PATH",
    "SDF_PATH",
    "GZ_FILE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "GAZEBO_MODEL_PATH",
    "GAZEBO_RESOURCE_PATH",
)


def _folders(variable: str) -> list[Path]:
    return [Path(part) for part in os.environ.get(variable, "").split(os.pathsep) if part]


def find_package(name: str, near: Path | None = None) -> Path | None:
    """Return a ROS package's folder: a sourced one, or the one that `near` lies in or beside."""
    candidates = [prefix / "share" / name for prefix in _folders("AMENT_PREFIX_PATH")]
    candidates += [folder / name for folder in _folders("ROS_PACKAGE_PATH")]
    if name == "gazebo_radiation":
        candidates.append(share_path("package.xml").parent)
    if near is not None:
        candidates += [folder / name for folder in (near.absolute() / "_").parents]
    return next(filter(os.path.isdir, candidates), None)


class UriResolver:
    """Resolves URIs. `folders` are searched after Gazebo's resource variables."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        from_variables = [folder for name in _MODEL_VARIABLES for folder in _folders(name)]
        self._folders = [*from_variables, *folders, Path.home() / ".gazebo/models"]
        self._found: dict[tuple[str, Path | None], Path] = {}

    @property
    def files(self) -> list[Path]:
        """All that has been found so far."""
        return list(self._found.values())

    def find(self, uri: Element, what: str) -> Path:
        """Return the file or folder that an element's text names."""
        key = uri.text, uri.folder
        if key not in self._found:
            candidates = self._candidates(*key) if uri.text else []
            found = next(filter(os.path.exists, candidates), None)  # Path.exists can raise.
            if found is None:
                raise InputError(uri.place, _not_found(uri.text, what))
            self._found[key] = found
        return self._found[key]

    def _candidates(self, uri: str, folder: Path | None) -> list[Path]:
        scheme, _, rest = uri.rpartition("://")
        if scheme in ("http", "https"):
            return _in_fuel_cache(rest)
        names = list(dict.fromkeys([rest, unquote(rest), rest.replace("\\", "/")]))
        if scheme in ("", "file"):
            bases = [folder or Path(), *self._folders]
            return [base / name for base in bases for name in names]
        # A model's own files are found from inside it, even if it is on no path.
        bases = [*self._folders, *((folder.absolute() / "_").parents if folder else ())]
        candidates = [base / name for base in bases for name in names]
        package, _, inside = rest.partition("/")
        if found := find_package(package):
            candidates.insert(0 if scheme == "package" else len(candidates), found / inside)
        return candidates


def _in_fuel_cache(address: str) -> list[Path]:
    """Map `host/1.0/owner/models/name[/version[/files/path]]` into the local Fuel cache."""
    host, *parts = [part for part in unquote(address).split("/") if part] or [""]
    if parts and parts[0].replace(".", "").isdecimal():
        parts = parts[1:]
    if len(parts) < 3:
        return []
    version, inside = (parts[3] if len(parts) > 3 else "tip"), parts[5:]
    hosts = [host, host.replace("ignitionrobotics.org", "gazebosim.org")]
    caches = _folders("GZ_FUEL_CACHE_PATH") or [Path.home() / ".gz/fuel"]
    caches.append(Path.home() / ".ignition/fuel")
    names = [part.lower() for part in parts[:3]]
    candidates = []
    for model in (cache.joinpath(name, *names) for cache in caches for name in hosts):
        cached = os.listdir(model) if os.path.isdir(model) else []
        newest_first = sorted(filter(str.isdecimal, cached), key=int, reverse=True)
        for number in newest_first[:1] if version == "tip" else [version]:
            candidates.append(model.joinpath(number, *inside))
    return candidates


def _not_found(uri: str, what: str) -> str:
    if uri.startswith(("http://", "https://")):
        model = uri.partition("/files/")[0].removesuffix("/tip")
        command = f"gz fuel download -u {shlex.quote(model)}"
        return f"the {what} {uri!r} is not in the local Fuel cache. Download it: {command}"
    if uri.startswith("model://"):
        return f"cannot find the {what} {uri!r}. Put its parent folder on GZ_SIM_RESOURCE_PATH."
    if uri.startswith("package://"):
        return f"cannot find the {what} {uri!r}. Source the workspace that has its package."
    return f"cannot find the {what} {uri!r}"
