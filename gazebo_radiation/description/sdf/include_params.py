"""An include's <experimental:params>, which add, modify, remove or replace parts of the model."""

from dataclasses import replace

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError


def apply_changes(model: Element, changes: Element) -> Element:
    """Return a copy of the model with each change made at its `element_id`."""
    for change in changes.children:
        path = [name for name in change.attributes.get("element_id", "").split("::") if name]
        model = _change_at(model, path, change)
    return model


def _change_at(parent: Element, path: list[str], change: Element) -> Element:
    action = change.attributes.get("action", "")
    if not path:
        return replace(parent, children=[*parent.children, change])
    is_target = len(path) == 1 and action != "add"
    for index, child in enumerate(parent.children):
        if child.attributes.get("name") == path[0] and (not is_target or child.tag == change.tag):
            new = (
                _changed(child, change, action)
                if is_target
                else [_change_at(child, path[1:], change)]
            )
            return replace(
                parent, children=[*parent.children[:index], *new, *parent.children[index + 1 :]]
            )
    raise InputError(change.place, f"the included model has no {change.attributes['element_id']!r}")


def _changed(element: Element, change: Element, action: str) -> list[Element]:
    if action == "remove" and not change.children:
        return []
    if action == "replace":
        return [replace(change, attributes=element.attributes | _real_attributes(change))]
    children = list(element.children)
    for part in change.children:
        part_action = part.attributes.get("action", action)
        old = next((child for child in children if child.tag == part.tag), None)
        if part_action == "add":
            children.append(part)
        elif old is not None:
            index = children.index(old)
            children[index : index + 1] = _changed(old, part, part_action)
    attributes = element.attributes | _real_attributes(change)
    return [
        replace(element, attributes=attributes, text=change.text or element.text, children=children)
    ]


def _real_attributes(change: Element) -> dict[str, str]:
    return {k: v for k, v in change.attributes.items() if k not in ("action", "element_id")}
