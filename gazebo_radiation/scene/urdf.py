"""URDF as the SDF that Gazebo makes of it, so that names and frames are the same live and offline.

As in Gazebo, a link on a fixed joint is merged into its parent and stays only as a frame.
"""

from gazebo_radiation.scene.elements import Element, is_true
from gazebo_radiation.scene.frames import relative_to
from radiation_core.errors import InputError, nearest, unknown

LUMP = "_fixed_joint_lump__"


def urdf_to_sdf(robot: Element, warnings: list[str]) -> Element:
    """Return an <sdf> element with one model."""
    links = {link.name: link for link in robot.find_all("link")}
    if not links:
        raise InputError(robot.place, "this <robot> has no <link>")
    joints = {_link_name(joint, "child", links): joint for joint in robot.find_all("joint")}
    extensions = _extensions(robot, links)
    parents = {child: _link_name(joint, "parent", links) for child, joint in joints.items()}
    merged = {
        child
        for child, joint in joints.items()
        if parents[child] != "world" and _is_merged(joint, extensions.get(joint.name, []))
    }
    members: dict[str, Element] = {}
    for name, link in links.items():
        frame = "__model__" if parents.get(name, "world") == "world" else parents[name]
        pose = _origin(joints.get(name, link.make("joint")), frame)
        kind, attached = ("frame", {"attached_to": frame}) if name in merged else ("link", {})
        if name != "world":
            members[name] = link.make(kind, "", [pose], name=name, **attached)
    for name in members:
        host = name
        for _ in links:
            host = parents[host] if host in merged else host
        if host in merged:
            raise InputError(joints[host].place, f"the joints form a loop through {host!r}")
        _fill(members[host], links[name], extensions.get(name, []), warnings)
    children = [*members.values(), *extensions.get("", [])]
    return robot.make("sdf", "", [robot.make("model", "", children, name=robot.name)])


def _link_name(joint: Element, role: str, links: dict[str, Element]) -> str:
    end = joint.require(role)
    name = end.attributes.get("link", "")
    if name not in links:
        raise unknown(end.place, "link", name, links)
    return name


def _is_merged(joint: Element, extensions: list[Element]) -> bool:
    keeps = ("preserveFixedJoint", "disableFixedJointLumping")
    kept = any(tag.tag in keeps and is_true(tag.text) for tag in extensions)
    return joint.attributes.get("type") == "fixed" and not kept


def _extensions(robot: Element, links: dict[str, Element]) -> dict[str, list[Element]]:
    """Gather the contents of the <gazebo> blocks by the link or joint that they refer to."""
    joints = [joint.name for joint in robot.find_all("joint")]
    extensions: dict[str, list[Element]] = {}
    for block in robot.children:
        ours = next((e for e in block.walk() if e.tag.startswith("rad:") or _is_ours(e)), None)
        reference = block.attributes.get("reference", "")
        if ours is not None and block.tag != "gazebo":
            raise InputError(
                ours.place,
                f'in URDF, Gazebo keeps <{ours.tag}> only inside <gazebo reference="LINK">',
            )
        if ours is not None and reference and reference not in links:
            if reference in joints:
                raise InputError(block.place, f"{reference!r} is a joint. Refer to a link.")
            raise unknown(block.place, "link", reference, links)
        if block.tag == "gazebo":
            extensions.setdefault(reference, []).extend(block.children)
    return extensions


def _is_ours(element: Element) -> bool:
    return element.tag == "sensor" and element.attributes.get("gz:type") == "radiation"


def _origin(parent: Element, frame: str) -> Element:
    for child in parent.children:
        if child.tag != "origin" and nearest(child.tag, ["origin"], cutoff=0.75):
            raise unknown(child.place, "tag", child.tag, ["origin"])
    origin = parent.find("origin") or parent.make("origin")
    for name in origin.attributes.keys() - {"xyz", "rpy"}:
        raise unknown(origin.place, "attribute of <origin>", name, ["xyz", "rpy"])
    xyz, rpy = (origin.attributes.get(name, "0 0 0") for name in ("xyz", "rpy"))
    if len(xyz.split()) != 3 or len(rpy.split()) != 3:
        raise InputError(origin.place, "xyz and rpy each need three numbers")
    return origin.make("pose", f"{xyz} {rpy}", relative_to=frame)


def _fill(host: Element, link: Element, extensions: list[Element], warnings: list[str]) -> None:
    """Put a URDF link's shapes, sources and sensors into the SDF link that carries them."""
    is_merged = host.name != link.name
    prefix = host.name + LUMP if is_merged else ""
    materials = [tag for tag in extensions if tag.tag == "rad:material"]
    for kind in ("collision", "visual"):
        own = [m for tag in extensions if tag.tag == kind for m in tag.find_all("rad:material")]
        wanted = [m for m in materials if m.attributes.get("fill", "collision") == kind]
        for shape in link.find_all(kind):
            count = len(host.find_all(kind))
            name = f"{prefix}{shape.attributes.get('name') or link.name}_{kind}"
            parts = [_origin(shape, link.name), _geometry(shape.require("geometry"))]
            parts += own or (wanted if is_merged else [])
            host.children.append(shape.make(kind, "", parts, name=name + f"_{count}" * (count > 0)))
    for tag in extensions:
        if is_merged and tag.tag in ("rad:material", "rad:source") and not relative_to(tag):
            warnings.append(_merge_warning(tag, link.name, host.name))
        if tag.tag in ("sensor", "rad:source") and not relative_to(tag):
            pose = tag.find("pose") or tag.make("pose")
            tag = tag.with_child(pose.with_attributes(relative_to=link.name))
        is_shapes = tag.tag in ("collision", "visual") or (is_merged and tag.tag == "rad:material")
        if not is_shapes and (tag.tag == "sensor" or ":" in tag.tag):
            host.children.append(tag)


def _merge_warning(tag: Element, link: str, host: str) -> str:
    fix = (
        f'Give it <pose relative_to="{link}">'
        if tag.tag == "rad:source"
        else "Wrap it in <collision>"
    )
    return (
        f"{tag.place}: Gazebo merges the fixed link {link!r} into {host!r}, and would move this "
        f"<{tag.tag}> there. {fix}, or set <preserveFixedJoint> on the joint."
    )


def _geometry(geometry: Element) -> Element:
    """URDF gives a shape's sizes as attributes, and SDF as children."""
    shapes = []
    for shape in geometry.children:
        sizes = shape.attributes.items()
        children = [shape.make("uri" if key == "filename" else key, text) for key, text in sizes]
        shapes.append(shape.make(shape.tag, "", children))
    return geometry.make("geometry", "", shapes)
