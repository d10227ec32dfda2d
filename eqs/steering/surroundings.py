"""What is round a walker: whom and what it must keep off, found through the geometry's index."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix, Row, inner
from eqs.base.tolerance import FAR
from eqs.geometry.convex import gap, point_distance, ray_entry
from eqs.geometry.index import gather, sweep
from eqs.geometry.tables import VX, VY, Blocking, Level, Probe, blocks, clutter_bound, passes_filter
from eqs.steering.table import IDLE, WALKING, Walkers

MOST_NEIGHBOURS = 10
MOST_WALLS = 24
_ANY = 0xFFFFFFFF

as_int: Any = np.int64
"""Widens an argument, so that a function is not compiled again for a constant or a narrow column."""

NO_OBSTACLE, PERSON, WALL, LOOSE, PLATFORM = range(5)
"""What a shape is to a walker. It collides with a `LOOSE` one, but leaves that to the engine. A flyer may enter a
`PLATFORM` only from beneath."""

NEIGHBOUR = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "distance")),  # From the walker.
        *((name, "f8") for name in ("vx", "vy")),
        ("touch", "f8"),  # The distance at which the two would touch.
        ("berth", "f8"),  # The one at which the walker means to pass.
        ("slot", "i8"),
    ]
)
Neighbours = Annotated[NDArray[Any], NEIGHBOUR]


class Surroundings(NamedTuple):
    """The world as the steering kernels see it."""

    level: Level
    poses: Matrix
    group: int
    """Of the world's `solid`, as are the categories. Each walker has a mask of its own."""
    categories: int
    passes: Ints
    """The sorted `pair`s of bodies that the engine lets pass through each other, whatever their filters."""
    found: Ints
    forbidden: Probe
    """The zones that some walkers may not enter, as they lie in the world."""
    gravity_x: float
    gravity_y: float


@inner
def pair(slot: int, other: int) -> int:
    return min(slot, other) << 32 | max(slot, other)


@inner
def passes(pairs: Ints, slot: int, other: int) -> bool:
    wanted, low, high = pair(slot, other), 0, len(pairs)
    while low < high:
        middle = (low + high) // 2
        if pairs[middle] == wanted:
            return True
        low, high = (middle + 1, high) if pairs[middle] < wanted else (low, middle)
    return False


@inner
def collide(around: Surroundings, ours: Row, theirs: Row) -> bool:
    own = Blocking(ours.group, ours.categories, ours.mask, 1, 0)
    meet = theirs.body != ours.body and passes_filter(own, theirs.group, theirs.categories, theirs.mask)
    return meet and not passes(around.passes, ours.body, theirs.body)


@inner
def gather_round(around: Surroundings, x: float, y: float, reach: float) -> int:
    """Put every shape near a point in `found`, and return how many."""
    everything, box = Blocking(0, _ANY, _ANY, 1, 1), sweep(x, y, x, y, reach, reach)
    return gather(around.level, everything, -FAR, as_int(-1), box, around.found, len(around.found))


@inner
def own_filter(around: Surroundings, count: int, slot: int) -> Blocking:
    """One filter for all of a walker's shapes, which are among those found."""
    group, categories, mask = -1, 0, 0
    for row in around.found[:count]:
        shape = around.level.shapes[row]
        if shape.body == slot:
            group = shape.group if categories == 0 or group == shape.group else 0
            categories, mask = categories | shape.categories, mask | shape.mask
    return Blocking(group, categories, mask, 1, 0)


@inner
def kind_of(around: Surroundings, walkers: Walkers, walker: Row, own: Blocking, shape: Row) -> int:
    """A wall is what routes go round, whether or not the body would collide with it."""
    if shape.body == walker.slot or (len(around.passes) and passes(around.passes, walker.slot, shape.body)):
        return NO_OBSTACLE
    if shape.one_way:
        solid = Blocking(around.group, around.categories, walker.layers, 0, 1)
        holds = walker.flies and (around.gravity_x != 0 or around.gravity_y != 0)
        return PLATFORM if holds and blocks(shape, solid, 0.0) else NO_OBSTACLE
    collides = passes_filter(own, shape.group, shape.categories, shape.mask)
    if shape.actor or (shape.bulk > 0 and walkers[shape.body].state != IDLE):
        return PERSON if collides else NO_OBSTACLE
    clutter = clutter_bound(around.level.sizes[walker.slot])
    if blocks(shape, Blocking(around.group, around.categories, walker.layers, 0, 0), clutter):
        return WALL
    if not collides:
        return NO_OBSTACLE
    # Nothing but this stops a kinematic body, and the engine would push aside only what is small.
    big = shape.bulk > clutter or (shape.bulk < 0 and around.level.sizes[shape.body] > clutter)
    return WALL if walker.mass == 0 and big else LOOSE


@inner
def is_clear(around: Surroundings, walker: Row, x: float, y: float, radius: float) -> bool:
    """Whether a disc can go straight from the walker to a point. One that starts against a wall may leave it.

    With no radius it is a sight line, and what the point lies in does not count. Only a route can say whether a
    flyer may pass a one-way platform.
    """
    platforms = as_int(walker.flies and radius > 0)
    level, solid = around.level, Blocking(around.group, around.categories, walker.layers, 0, platforms)
    clutter, line = clutter_bound(level.sizes[walker.slot]), sweep(walker.x, walker.y, x, y, radius, radius)
    count = gather(level, solid, clutter, as_int(walker.slot), line, around.found, len(around.found))
    for row in around.found[:count]:
        shape = level.shapes[row]
        if shape.body == walker.target or passes(around.passes, walker.slot, shape.body):
            continue
        grown = min(radius, 0.999 * point_distance(shape, level.corners, walker.x, walker.y))
        entry = ray_entry(
            shape, level.corners, grown + shape.skin, walker.x, walker.y, x - walker.x, y - walker.y
        )
        if entry <= 1 and (radius > 0 or point_distance(shape, level.corners, x, y) > shape.skin):
            return False
    return True


@inner
def gap_to(around: Surroundings, walker: Row, slot: int, x: float, y: float, reach: float) -> float:
    """From the walker's shapes, which are at (x, y), to those of another body in reach."""
    level, least = around.level, math.inf
    found = around.found[: gather_round(around, x, y, reach)]
    for row in found:
        if level.shapes[row].body == walker.slot:
            for other in found:
                if level.shapes[other].body == slot:
                    ours, theirs = level.shapes[row], level.shapes[other]
                    least = min(least, gap(theirs, level.corners, ours, level.corners, 0.0, 0.0))
    return least


@inner
def gather_neighbours(
    around: Surroundings,
    walkers: Walkers,
    walker: Row,
    lead: float,
    reach: float,
    near: Neighbours,
    walls: Ints,
) -> tuple[int, int]:
    """List the people and the walls round a point `lead` ahead, the nearest first. Returns both counts."""
    level, people, wall_count = around.level, 0, 0
    count = gather_round(around, walker.x + walker.way_x * lead, walker.y + walker.way_y * lead, reach)
    own = own_filter(around, count, walker.slot)
    for row in around.found[:count]:
        shape = level.shapes[row]
        kind = kind_of(around, walkers, walker, own, shape) if shape.body != walker.target else NO_OBSTACLE
        if kind == WALL:
            wall_count = _list_wall(level, walker, row, walls, wall_count)
        elif kind == PERSON:
            people = _list_person(around, walkers, walker, shape, near, people)
    return people, wall_count


@inner
def _list_wall(level: Level, walker: Row, row: int, walls: Ints, count: int) -> int:
    if count < len(walls):
        walls[count] = row
        return count + 1
    farthest, most = -1, point_distance(level.shapes[row], level.corners, walker.x, walker.y)
    for k in range(count):
        distance = point_distance(level.shapes[walls[k]], level.corners, walker.x, walker.y)
        if distance > most:
            farthest, most = k, distance
    if farthest >= 0:
        walls[farthest] = row
    return count


@inner
def _list_person(
    around: Surroundings, walkers: Walkers, walker: Row, shape: Row, near: Neighbours, count: int
) -> int:
    """Each shape counts as the disc round its box. Ties go by the slot, so that the index's order has no say."""
    x, y = (shape.x0 + shape.x1) / 2 - walker.x, (shape.y0 + shape.y1) / 2 - walker.y
    distance, at = math.sqrt(x * x + y * y), count
    while at and (distance, shape.body) < (near[at - 1].distance, near[at - 1].slot):
        if at < len(near):
            near[at] = near[at - 1]
        at -= 1
    if at < len(near):
        new, other = near[at], walkers[shape.body]
        new.x, new.y, new.distance, new.slot = x, y, distance, shape.body
        new.touch = walker.radius + shape.radius
        if shape.count > 1:
            around_it = math.hypot(shape.x1 - shape.x0, shape.y1 - shape.y0) / 2
            new.touch = min(walker.radius + around_it, 0.99 * distance)
        if other.state == WALKING and not (other.driven or other.knocked):
            new.vx, new.vy = other.vx, other.vy  # It may have just turned: then we need not.
        else:
            new.vx, new.vy = around.poses[shape.body, VX], around.poses[shape.body, VY]
    return min(count + 1, len(near))
