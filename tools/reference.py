"""Write the manual's pages on commands, nodes and the Python API, from the code.

`./run docs` calls this. The names of the API and the nodes' topics are those of test/interface.txt.
"""

import importlib
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import click

from radiation_core.cli.main import gzrad
from radiation_core.settings import Setting

ROOT = Path(__file__).parents[1]
PINNED = [line.split() for line in (ROOT / "test/interface.txt").read_text().splitlines()]
NOTICE = "<!-- Written by `./run docs` from the code. Edit the code, and not this page. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(escaped, cells))} |" for cells in lines)


def escaped(text: str) -> str:
    """Keep Markdown from reading text outside backticks as markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([*|\[\]])", r"\\\1", part).replace("<", "&lt;") for part in parts[::2]]
    return "`".join(parts)


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "In a checkout, `./run` takes the place of `gzrad`. With `--json`, a command prints one "
        "object and nothing else on stdout. The exit status is 2 for bad input, and 1 if a run "
        "failed."
    )
    yield from subcommands(gzrad, "gzrad")


def subcommands(group: click.Group, name: str) -> Iterator[str]:
    for word in group.list_commands(outer := click.Context(group)):
        command, full = group.get_command(outer, word), f"{name} {word}"
        if isinstance(command, click.Group):
            yield from subcommands(command, full)
        elif command is not None:
            context = click.Context(command, info_name=full)
            about, _, example = inspect.cleandoc(command.help or "").partition("Example: ")
            yield f"## {full}"
            yield from map(escaped, about.strip().split("\n\n"))
            usage = " ".join([full, *command.collect_usage_pieces(context)])
            yield f"```text\n{usage}\n{example}\n```"
            options = (each for each in command.params if isinstance(each, click.Option))
            records = filter(None, (each.get_help_record(context) for each in options))
            rows = ([f"`{flags.replace('|', ', ')}`", text] for flags, text in records)
            yield table(["option", "meaning"], rows)


def nodes() -> Iterator[str]:
    yield "# Nodes and launch files"
    yield (
        "Start a node as in `ros2 run gazebo_radiation radiation_layer`. A bad value ends it at "
        "its start, with status 2. The topics are those of the default parameters, without TF. "
        "Only `/clock`, `/tf`, `/tf_static` and `/diagnostics` ignore the node's namespace."
    )
    for point in sorted(entry_points(group="console_scripts"), key=lambda point: point.name):
        if point.name.startswith("radiation_"):
            yield from node(point.name, vars(importlib.import_module(point.module)))
    for path in sorted(ROOT.glob("launch/*.xml")):
        yield f"## {path.name}"
        arguments = (each.attrib for each in ElementTree.parse(path).getroot().findall("arg"))
        rows = ([f"`{a['name']}`", written(a.get("default")), a["description"]] for a in arguments)
        yield table(["argument", "default", "meaning"], rows)


def node(name: str, module: dict[str, Any]) -> Iterator[str]:
    (settings,) = (kind for key, kind in module.items() if key.endswith("NodeSettings"))
    yield f"## {name}"
    yield escaped(inspect.getdoc(module[settings.__name__.removesuffix("Settings")]) or "")
    declared = settings.declared().items()
    rows = ([f"`{key}`", written(each.default), meaning(each)] for key, each in declared)
    yield table(["parameter", "default", "meaning"], rows)
    ends = [words[2:] for words in PINNED if words[:2] == ["node", name] and len(words) == 5]
    if ends:
        yield table(
            ["the node", "name", "type"],
            ([verb, f"`{end}`", f"`{kind}`"] for verb, end, kind in ends),
        )


def written(default: Any) -> str:
    if isinstance(default, tuple):
        return f"`[{', '.join(default)}]`"
    is_absent = default in (None, "") or default != default
    return (
        "" if is_absent else f"`{str(default).lower() if isinstance(default, bool) else default}`"
    )


def meaning(setting: Setting) -> str:
    choices = ", ".join(f"`{choice}`" for choice in setting.choices)
    allowed = f"one of {choices}" if choices else "" if setting.kind else setting.within
    return setting.description + (f" It is {allowed}." if allowed else "")


def python() -> Iterator[str]:
    yield "# Python"
    yield "These names [keep working](../contributing.md#two-promises) in every later release."
    yield (
        "```python\nfrom gazebo_radiation import load_scene\n\n"
        'scene = load_scene("worlds/slabs.sdf")\n'
        "print(scene.field([[0, -1, 0.5], [0, -2, 0.5]]).round())  # 1000 and 250 cps\n```"
    )
    names = [words[1] for words in PINNED if words[0] == "python" and len(words) == 2]
    callables = dict.fromkeys(words[1] for words in PINNED if words[2:3] == ["argument"])
    for name in names:
        module, _, last = name.rpartition(".")
        thing = getattr(importlib.import_module(module), last)
        yield f"## {name}"
        yield described(last, thing, name in callables)
        for method in (each for each in callables if each.rpartition(".")[0] == name):
            word = method.rpartition(".")[2]
            yield described(f"{last}.{word}", getattr(thing, word), True)


def described(name: str, thing: Any, is_called: bool) -> str:
    """Return a signature with no types, which read differently in each version of Python."""
    arguments = inspect.signature(thing).parameters.values() if is_called else ()
    words = [each.name + "=…" * (each.default is not each.empty) for each in arguments]
    call = f"{name}({', '.join(word for word in words if word != 'self')})" if is_called else name
    about = inspect.getdoc(thing) or ""
    about = "" if about.startswith(f"{thing.__name__}(") else about  # A dataclass makes one up.
    return f"```text\n{call}\n\n{about}".strip() + "\n```"


def pages() -> dict[Path, str]:
    return {
        ROOT / f"docs/reference/{page.__name__}.md": "\n\n".join([NOTICE, *filter(None, page())])
        + "\n"
        for page in (commands, nodes, python)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
