"""The processes that mark an item: dents, bulges, corrosion and discolouring."""

import math
from dataclasses import replace

import numpy as np

from radiation_core.transforms import apply, from_xyz_rpy, invert
from world_builder.ageing.appearance import surface_pose, worn_body
from world_builder.ageing.recipe import AgeingRule
from world_builder.ageing.spills import spill
from world_builder.ageing.state import AgeingState
from world_builder.ageing.thinning import is_metal, skin_of, wall_of
from world_builder.ageing.wear import Bump, Point, Rust, Wear
from world_builder.site.poses import compose
from world_builder.site.records import CylinderGeometry, Item

_FEWEST_EDGES = 2.5  # in a bump's radius
_MOST_DENTS = 12
_NO_HOLE = (
    "a breached wall is thinned evenly and has no hole, so straight out of a breach the dose is "
    "too low: by up to 7% for a drum of Cs-137, and by far more for soft photons and betas"
)


def dent(state: AgeingState, rule: AgeingRule) -> None:
    for item, random in state.draw(rule, "dents"):
        if (wear := _metal(state, item)) is None or len(wear.bumps) >= _MOST_DENTS:
            continue
        depth, radius = _sizes(state, wear, rule, random)
        centre, normal = _damage_point(state, item, wear, rule, random, radius)
        before = -sum(b.height for b in wear.bumps if b.centre == centre and b.height < 0)
        if (depth := min(depth, radius / 2 - before)) > 0:
            bumps = (*wear.bumps, Bump(centre, normal, radius, -depth))
            state.history.wear[item.name] = replace(wear, bumps=bumps)
            sizes = {"depth": depth, "radius": radius}
            _record(state, "dent", item, wear, centre, normal, sizes)


def bulge(state: AgeingState, rule: AgeingRule) -> None:
    """An item has one bulge, which grows each time, up to a quarter of its radius at the most."""
    for item, random in state.draw(rule, "bulges"):
        if (wear := _metal(state, item)) is None:
            continue
        growth, radius = _sizes(state, wear, rule, random)
        old = next((bump for bump in wear.bumps if bump.height > 0), None)
        if old is None:
            centre, normal = _damage_point(state, item, wear, rule, random, radius, off_label=False)
            ring = isinstance(worn_body(wear).shape, CylinderGeometry) and abs(normal[2]) < 0.5
            if ring:
                normal = (*(x / math.hypot(*centre[:2]) for x in centre[:2]), 0.0)
            old = Bump(centre, normal, radius, 0.0, ring)
        height = min(old.height + growth, max(old.radius / 4, growth, old.height))
        if height > old.height:
            bumps = (*(b for b in wear.bumps if b is not old), replace(old, height=height))
            state.history.wear[item.name] = replace(wear, bumps=bumps)
            sizes = {"height": height, "growth": height - old.height, "radius": old.radius}
            _record(state, "bulge", item, wear, old.centre, old.normal, sizes | {"ring": old.ring})


def corrode(state: AgeingState, rule: AgeingRule) -> None:
    """Rust starts by chance. From then on it spreads and deepens in every generation."""
    for item, random in state.draw(rule, "corrosion"):
        if (wear := _metal(state, item)) and not wear.rust:
            rust = Rust(*_damage_point(state, item, wear, rule, random, 0.1), rule.colours)
            state.history.wear[item.name] = replace(wear, rust=rust)
    for name, wear in list(state.history.wear.items()):
        if wear.rust and state.ages(state.items[name], rule.only):
            _spread(state, state.items[name], wear, wear.rust, rule)


def _spread(state: AgeingState, item: Item, wear: Wear, old: Rust, rule: AgeingRule) -> None:
    random, deeper = state.random("rust", item.name), rule.rate * state.recipe.interval
    growth = min(random.uniform(*rule.size), 1 - old.share)
    patches = (*old.patches, (growth, 0.0)) if growth > 0 else old.patches
    rust = replace(old, patches=tuple((share, depth + deeper) for share, depth in patches))
    body, surface = worn_body(wear), state.appearances.surface(wear)
    wall, deepest = wall_of(body, surface), max((depth for _, depth in rust.patches), default=0.0)
    breached = wear.breached or (skin_of(body) is not None and deepest >= wall * (1 - 1e-9))
    state.history.wear[item.name] = replace(wear, rust=rust, breached=breached)
    if growth > 0 or rust.loss(wall) > old.loss(wall):
        sizes = {"share": rust.share, "growth": growth, "area": rust.share * surface.area}
        sizes |= {"wall_loss": rust.loss(wall), "colours": rust.colours}  # type: ignore[dict-item]
        _record(state, "corrosion", item, wear, rust.origin, rust.normal, sizes)
    if breached and not wear.breached:
        _record(state, "breach", item, wear, rust.origin, rust.normal, {})
        state.warn(_NO_HOLE)
        x, y, _ = state.changes[-1]["normal"]
        spill(state, item, rule.spill, math.atan2(y, x), random)


def discolour(state: AgeingState, rule: AgeingRule) -> None:
    for item, random in state.draw(rule, "discolouring"):
        if (wear := state.wear(item)) and (
            growth := min(random.uniform(*rule.size), 1 - wear.fade)
        ):
            fade, stain = min(wear.fade + growth, 1.0), wear.stain or rule.colours[0]
            state.history.wear[item.name] = replace(wear, fade=fade, stain=stain)
            middle = state.boxes.of(state.as_built(item)).mean(axis=0).tolist()
            state.record("discolouring", item, middle, share=fade, growth=growth, colour=stain)


def _metal(state: AgeingState, item: Item) -> Wear | None:
    wear = state.wear(item)
    return wear if wear and is_metal(worn_body(wear), item.id is not None) else None


def _sizes(state: AgeingState, wear: Wear, rule: AgeingRule, random: np.random.Generator) -> Point:
    """Draw a height and a radius, and fit them to the shape and to its mesh."""
    surface = state.appearances.surface(wear)
    width = float(np.sort(np.ptp(surface.mesh.vertices, axis=0))[1])
    radius = max(min(random.uniform(*rule.reach), width), _FEWEST_EDGES * surface.edge)
    return min(random.uniform(*rule.size), radius / 2, width / 4), radius


def _damage_point(
    state: AgeingState,
    item: Item,
    wear: Wear,
    rule: AgeingRule,
    random: np.random.Generator,
    radius: float,
    off_label: bool = True,
) -> tuple[Point, Point]:
    """Choose a vertex and its normal: if it can be, on a side, clear of rims, labels and dents."""
    surface = state.appearances.surface(wear)
    points, odds = surface.mesh.vertices, surface.shares
    if rule.at:
        wanted = apply(invert(from_xyz_rpy(*surface_pose(wear))), np.array(rule.at))
        index = int(np.argmin(np.linalg.norm(points - wanted, axis=1) + 1e9 * (odds == 0)))
    else:
        frame = from_xyz_rpy(*compose(item.pose, surface_pose(wear)))
        up, heights = surface.normals @ frame[2, :3], points @ frame[2, :3]
        margin = np.minimum(heights - heights.min(), heights.max() - heights)
        preferences = [up > -0.5, up < 0.5, margin >= min(radius, 0.8 * margin.max())]
        for bump in wear.bumps:
            if bump.height < 0:
                preferences.append(
                    np.linalg.norm(points - bump.centre, axis=1) > radius + bump.radius
                )
        if off_label and len(label := state.appearances.label_points(wear)):
            preferences.insert(
                3, np.linalg.norm(points[:, None] - label, axis=2).min(axis=1) > radius
            )
        for preference in preferences:
            odds = odds * preference if (odds * preference).any() else odds
        index = int(random.choice(len(points), p=odds / odds.sum()))
    return tuple(points[index].tolist()), tuple(surface.normals[index].tolist())


def _record(
    state: AgeingState,
    change: str,
    item: Item,
    wear: Wear,
    point: Point,
    normal: Point,
    sizes: dict,
) -> None:
    frame = from_xyz_rpy(*compose(item.pose, surface_pose(wear)))
    position, facing = apply(frame, np.array(point)).tolist(), (frame[:3, :3] @ normal).tolist()
    state.record(change, item, position, normal=facing, **sizes)
