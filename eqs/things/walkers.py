"""From a thing and its gait to the navigation layer's walker."""

import functools
import math
from collections.abc import Collection

from eqs.base.checks import Point
from eqs.base.tables import from_points, from_rows
from eqs.base.tolerance import somewhere
from eqs.geometry.cores import Core, reach, turned
from eqs.navigation.links import Link
from eqs.navigation.trip import Prices, Trip, Walker
from eqs.things.gait import Gait
from eqs.things.thing import Thing

_PLAIN = Gait(1.0)
"""How a thing with no gait is measured. With no jump, its speed decides nothing."""

_TURN = math.pi / 64


def can_turn(thing: Thing) -> bool:
    """False for a body that is kinematic or has an infinite moment, unless its gait turns it."""
    gait = thing.gait
    return (gait is not None and gait.turn_rate is not None) or thing.world.physics.can_turn(thing.body)


def walker_of(
    thing: Thing,
    radius: float | None = None,
    layers: int | None = None,
    *,
    speed: float | None = None,
    around: Collection[Thing] = (),
    shut: Collection[Thing | Link] = (),
) -> Walker:
    """How a thing walks, as of the world's last refresh.

    Args:
        thing: It must be in its world.
        radius: Walk as a disc of this radius, and not as its own shapes.
        layers: In place of its gait's.
        speed: In place of its gait's.
        around: Actors to count as obstacles.
        shut: Things and links that it may not use after all.
    """
    world, gait = thing.world, thing.gait or _PLAIN
    layers = gait.layers if layers is None else layers
    grounded = world.paths.is_from_the_side(gait.flies)
    outline: tuple[Core, ...] = ()
    if radius is None:
        cores = world.geometry.colliding(thing.slot, layers)
        is_disc = len(cores) == 1 and cores[0].corners == ((0.0, 0.0),)
        radius = cores[0].radius if is_disc else reach(cores)
        if not is_disc and (grounded or not can_turn(thing)):
            angle = thing.body.angle if somewhere(thing.body.angle, 0.0) else 0.0
            if grounded and can_turn(thing):  # A box that jitters keeps what was found for it.
                angle = round(angle / _TURN) * _TURN
            outline = tuple(turned(core, angle) for core in cores) if angle else cores
    ignore = thing.slot, *world.physics.joined(thing.body)
    walker = Walker(radius, world.physics.shapes.sizes.item(thing.slot), ignore, layers, outline)
    if gait.uses.pairs:
        tags = tuple(gait.uses)
        doors, links = world.roster.with_any(tags), world.paths.links.tagged(tags)
        if shut:
            doors -= {each.slot for each in shut if isinstance(each, Thing)}
            links = tuple(link for link in links if link not in shut)
        walker = walker._replace(doors=doors, links=links)
    if around:
        walker = walker._replace(around=tuple(sorted(each.slot for each in around if each.slot >= 0)))
    if grounded:
        speed = gait.speed if speed is None else speed
        if outline:  # A crate is no more clutter to a figure for its origin being at its feet.
            walker = walker._replace(size=min(walker.size, _half_diagonal(outline)))
        walker = walker._replace(speed=speed, accel=gait.accel, driven=gait.drive is not None)
        if walker.driven and gait.accel < math.inf and world.physics.is_slippery(thing.body):
            walker = walker._replace(slips=True)
        return walker._replace(step=gait.step, jump=gait.jump, drop=gait.drop)
    return walker._replace(flies=True, hovers=world.physics.gravity != (0, 0)) if gait.flies else walker


@functools.lru_cache(maxsize=256)
def _half_diagonal(cores: tuple[Core, ...]) -> float:
    """Of the box round some shapes."""
    sides = [
        [corner[axis] + way * core.radius for core in cores for corner in core.corners for way in (-1, 1)]
        for axis in (0, 1)
    ]
    return math.hypot(*(max(side) - min(side) for side in sides)) / 2


def flight_of(thing: Thing) -> Point | None:
    """The velocity of one who keeps to floors and is on none, as in a jump or on a ladder; otherwise None."""
    paths, walker = thing.world.paths, walker_of(thing)
    if not walker.speed or paths.side.chart(walker).stands(from_points([thing.position])).item():
        return None
    vx, vy = thing.body.velocity
    return vx, vy


def trip_to(goal: Point | Thing, start: Point, walker: Walker, prices: Prices | None) -> Trip | None:
    """None if an end is nowhere. A thing's body is no obstacle to the walk to it."""
    (x, y), slot = (goal.position, goal.slot) if isinstance(goal, Thing) else (goal, -1)
    if not (somewhere(x, y) and somewhere(*start)) or (slot < 0 and isinstance(goal, Thing)):
        return None
    walker = walker if slot < 0 else walker._replace(ignore=(*walker.ignore, slot))
    return Trip((start[0], start[1]), from_rows([(x, y, 0.0, 0, slot, -1, 0)]), walker, prices)
