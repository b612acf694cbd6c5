"""The examples on the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def text_of(name):
    """Return a page by its file's name, which is unique in the manual."""
    (page,) = (page for page in PAGES if page.name == name)
    return page.read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(name), re.S)


def commands(name):
    """Return the lines of the shell blocks, with continued lines joined."""
    lines = "".join(examples(name, "sh")).replace("\\\n", " ").splitlines()
    return [line.strip() for line in lines if line.strip()]
