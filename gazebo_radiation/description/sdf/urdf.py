"""URDF as the SDF that Gazebo makes of it, so that names and frames are the same live and offline.

As in Gazebo, a link on a fixed joint is merged into its parent and stays only as a frame.
"""

from gazebo_radiation.description.sdf.frames import relative_to
from gazebo_radiation.description.sdf.tag_checks import PLACED, check_lookalike, is_ours
from gazebo_radiation.description.sdf.xml_tree import Element, is_true
from radiation_core.errors import InputError, nearest, unknown

LUMP = "_fixed_joint_lump__"


def urdf_to_sdf(robot: Element, warnings: list[str]) -> Element:
    """Return an <sdf> element with one model."""
    links = _by_name([(link.name, link) for link in robot.find_all("link")], "is defined twice")
    if not links:
        raise InputError(robot.place, "this <robot> has no <link>")
    held = [(_link_name(joint, "child", links), joint) for joint in robot.find_all("joint")]
    joints = _by_name(held, "is the child of two joints")
    for name in [name for name in links if name not in joints][1:]:
        raise InputError(links[name].place, f"no joint holds the link {name!r}")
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


def _by_name(pairs: list[tuple[str, Element]], fault: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for name, element in pairs:
        if found.setdefault(name, element) is not element:
            raise InputError(element.place, f"the link {name!r} {fault}")
    return found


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
        ours = next(filter(is_ours, block.walk()), None)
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
            for name in block.attributes:
                if name != "reference" and ":" not in name and ours is not None:
                    raise unknown(block.place, "attribute of <gazebo>", name, ["reference"])
            for tag in block.children:
                if not tag.tag.startswith("rad:"):
                    check_lookalike(tag, block)
            extensions.setdefault(reference, []).extend(block.children)
    return extensions


def _origin(parent: Element, frame: str) -> Element:
    for child in parent.children:
        if child.tag == "pose" or (child.tag != "origin" and nearest(child.tag, ["origin"], 0.75)):
            raise InputError(child.place, f"unknown tag {child.tag!r}. Did you mean 'origin'?")
    origin = parent.find("origin") or parent.make("origin")
    for name in origin.attributes.keys() - {"xyz", "rpy"}:
        raise unknown(origin.place, "attribute of <origin>", name, ["xyz", "rpy"])
    xyz, rpy = (origin.attributes.get(name, "0 0 0") for name in ("xyz", "rpy"))
    if origin.text or len(xyz.split()) != 3 or len(rpy.split()) != 3:
        raise InputError(origin.place, 'write <origin xyz="X Y Z" rpy="ROLL PITCH YAW"/>')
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
            given = shape.attributes.get("name")
            if own and given and (is_merged or link.name not in given):
                warnings.append(
                    f"{shape.place}: Gazebo drops the material of this <{kind}>, since it has a "
                    "name. It would shield here, and not in a running world. Remove the name."
                )
            parts += own or (wanted if is_merged else [])
            host.children.append(shape.make(kind, "", parts, name=name + f"_{count}" * (count > 0)))
    for tag in extensions:
        if is_merged and tag.tag in ("rad:material", *PLACED) and not relative_to(tag):
            warnings.append(_merge_warning(tag, link.name, host.name))
        if tag.tag in ("sensor", *PLACED) and not relative_to(tag):
            pose = tag.find("pose") or tag.make("pose")
            tag = tag.with_child(pose.with_attributes(relative_to=link.name))
        is_shapes = tag.tag in ("collision", "visual") or (is_merged and tag.tag == "rad:material")
        if not is_shapes and (tag.tag == "sensor" or ":" in tag.tag):
            host.children.append(tag)


def _merge_warning(tag: Element, link: str, host: str) -> str:
    fix = f'Give it <pose relative_to="{link}">' if tag.tag in PLACED else "Wrap it in <collision>"
    return (
        f"{tag.place}: Gazebo merges the fixed link {link!r} into {host!r}, and would move this "
        f"<{tag.tag}> there. {fix}, or set <preserveFixedJoint> on the joint."
    )


def _geometry(geometry: Element) -> Element:
    """URDF gives a shape's sizes as attributes, and SDF as children."""
    shapes = []
    for shape in geometry.children:
        if shape.children:
            cause = f"in URDF, the sizes of a <{shape.tag}> are attributes, not tags"
            raise InputError(shape.place, cause)
        sizes = shape.attributes.items()
        children = [shape.make("uri" if key == "filename" else key, text) for key, text in sizes]
        shapes.append(shape.make(shape.tag, "", children))
    return geometry.make("geometry", "", shapes)
