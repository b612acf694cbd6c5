"""Following the page on planning an entry."""

import shlex

from manual import ROOT, commands, examples


def entry_commands(folder):
    """Save the page's files in `folder`, and return the arguments of its commands."""
    (folder / "worlds").symlink_to(ROOT / "worlds")
    texts = *examples("entry.md", "yaml"), *examples("entry.md", "text")
    for name, text in zip(("counter.yaml", "screen.yaml", "tour.csv"), texts, strict=True):
        (folder / name).write_text(text, encoding="utf-8")
    return [shlex.split(line)[1:] for line in commands("entry.md")]
