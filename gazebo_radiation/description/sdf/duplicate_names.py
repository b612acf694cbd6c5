"""Siblings that share a name, which Classic's model editor saves and today's Gazebo refuses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gazebo_radiation.description.sdf.xml_tree import Element


def duplicates(parent: Element, tags: Sequence[str]) -> Iterator[tuple[Element, str, str]]:
    """Yield each child whose name an earlier one has, a name that is free, and a sentence on it.

    The children count in the order of `tags`, and then in that of the file.
    """
    taken = {child.attributes.get("name") for child in parent.children}
    seen = set()
    for child in sorted(parent.find_all(*tags), key=lambda child: tags.index(child.tag)):
        if (name := (old := child.attributes.get("name", child.tag))) in seen:
            while name in taken or name in seen:
                name += f"_{child.tag.removeprefix('rad:')}"
            yield child, name, f"the <{child.tag}> {old!r} shared its name, and is now {name!r}"
        seen.add(name)


def with_unique_names(model: Element, warnings: list[str]) -> Element:
    """Return a model whose links, joints and models can be told apart. A name means the first."""
    renamed = {}
    for tag in ("link", "joint", "model"):
        for child, name, sentence in duplicates(model, [tag]):
            renamed[child] = child.with_attributes(name=name)
            warnings.append(f"{child.place}: {sentence}. Today's Gazebo refuses a shared name.")
    return replace(model, children=[renamed.get(child, child) for child in model.children])
