"""What is round a walker under gravity, and how near it may go to people."""

import math

from eqs.base.compiled import inner
from eqs.base.tolerance import FAR
from eqs.geometry.convex import separation
from eqs.geometry.index import gather, sweep
from eqs.geometry.tables import VX, VY, Blocking, X, Y, blocks
from eqs.navigation.side.build import to_world
from eqs.navigation.side.terrain import (
    FENCE,
    SOLID,
    YIELDING,
    Terrain,
    is_loose,
    obstacle_of,
    outline,
    region,
)
from eqs.steering.side_table import Mover, Nearby
from eqs.steering.surroundings import LOOSE, PERSON, WALL, Surroundings, collide, kind_of, own_filter
from eqs.steering.table import Walkers

_ANY = 0xFFFFFFFF
_BERTH = 0.05
"""The gap that it keeps from people, as a share of its size."""
_GRAZE = 0.1
"""Closing on a shape at less than this share of the speed is only brushing past."""
_SLIDE = 0.15
"""The friction that a pushed crate is trusted to have."""
_MOST_CRATES = 6


@inner
def look_round(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    u0: float,
    h0: float,
    u1: float,
    h1: float,
) -> Nearby:
    """List the obstacles about a box that holds the walker, from `first` on."""
    walker, build, level, found = mover.walker, mover.build, around.level, terrain.found
    box, everything = region(build, u0, h0, u1, h1), Blocking(0, _ANY, _ANY, 1, 1)
    count = gather(level, everything, -FAR, -1, box, around.found, len(around.found))
    own, solid = (
        own_filter(around, count, walker.slot),
        Blocking(build.group, build.categories, build.mask, 0, 1),
    )
    people = end = first
    for row in around.found[:count]:
        shape, what = level.shapes[row], SOLID
        if shape.one_way:
            if shape.body == walker.slot or not blocks(shape, solid, build.clutter):
                continue
        else:
            kind = kind_of(around, walkers, walker, own, shape)
            big = shape.bulk > build.clutter or (shape.bulk < 0 and level.sizes[shape.body] > build.clutter)
            if kind != PERSON and kind != WALL and not (kind == LOOSE and big):
                continue
            # Whether these give way is for the physics engine to say.
            gives = walker.mass > 0 and (kind == LOOSE or is_loose(shape))
            what = FENCE if kind == PERSON else YIELDING if gives else SOLID
        obstacle = obstacle_of(terrain, row)
        obstacle.kind = obstacle.kind if shape.one_way else what
        found[end] = row
        if what != FENCE:
            found[end], found[people] = found[people], row
            people += 1
        end += 1
    return Nearby(people, end)


@inner
def is_anyone_in(
    around: Surroundings, walkers: Walkers, mover: Mover, u0: float, h0: float, u1: float, h1: float
) -> bool:
    """Whether `look_round` would list a person. It costs far less."""
    walker, level = mover.walker, around.level
    box, everything = region(mover.build, u0, h0, u1, h1), Blocking(0, _ANY, _ANY, 1, 0)
    count = gather(level, everything, -FAR, -1, box, around.found, len(around.found))
    own = own_filter(around, count, walker.slot)
    people = 0
    for row in around.found[:count]:
        people += kind_of(around, walkers, walker, own, level.shapes[row]) == PERSON
    return people > 0


@inner
def list_zones(around: Surroundings, terrain: Terrain, mover: Mover, first: int, u0: float, u1: float) -> int:
    """List the forbidden zones that reach into a stretch as obstacles, from `first` on. Returns where the list ends."""
    zones, build, kind, end = around.forbidden, mover.build, mover.walker.zones, first
    for number in range(zones.starts[kind], zones.starts[kind + 1]):
        row, shape = len(terrain.level.shapes) + number, zones.shapes[number]
        obstacle = terrain.obstacles[row]
        if obstacle.era != build.era:
            obstacle.era, obstacle.room, obstacle.kind, obstacle.body = build.era, 0, FENCE, -1
            outline(terrain, obstacle, shape, zones.corners)
        terrain.found[end] = row
        end += obstacle.x0 < u1 and obstacle.x1 > u0
    return end


@inner
def room_ahead(
    around: Surroundings, mover: Mover, way: float, slope: float, pushed: int
) -> tuple[float, int]:
    """The most speed along the ground at which neither it, nor the crates that it pushes, run into anyone; and whom."""
    walker, build, beat, level = mover.walker, mover.build, mover.beat, around.level
    dx, dy = to_world(build, way / math.hypot(1.0, slope), way * slope / math.hypot(1.0, slope))
    body, fastest, whom, slack = walker.slot, math.inf, -1, 0.0
    for _ in range(_MOST_CRATES):
        sliding = walker.speed**2 / (2 * _SLIDE * build.gravity) if body != walker.slot else 0.0
        braking = walker.speed**2 / (2 * walker.accel)
        reach = level.sizes[body] + sliding + braking + 3 * walker.speed * beat.span + _BERTH * build.size
        x, y = around.poses[body, X], around.poses[body, Y]
        box, everything = sweep(x, y, x, y, reach, reach), Blocking(0, _ANY, _ANY, 1, 0)
        found = around.found[: gather(level, everything, -FAR, -1, box, around.found, len(around.found))]
        next_gap, next_body = math.inf, -1
        for row in found:
            ours = level.shapes[row]
            for other in found if ours.body == body else found[:0]:
                theirs = level.shapes[other]
                crate = (
                    pushed >= 0 and body != walker.slot and is_loose(theirs) and theirs.bulk > build.clutter
                )
                if (
                    not (theirs.actor or crate)
                    or not collide(around, ours, theirs)
                    or theirs.body == walker.slot
                ):
                    continue
                gap, nx, ny = separation(theirs, level.corners, ours, level.corners, 0.0, 0.0)
                closing = -nx * dx - ny * dy
                if closing > _GRAZE and crate and gap < next_gap:
                    next_gap, next_body = gap, theirs.body
                elif closing > _GRAZE and not crate:
                    most = _most_speed(around, mover, theirs.body, gap + slack, nx, ny, sliding > 0) / closing
                    if most < fastest:
                        fastest, whom = most, theirs.body
        body, slack = (pushed, 0.0) if body == walker.slot else (next_body, slack + next_gap)
        if body < 0:
            break
    return fastest, whom


@inner
def _most_speed(
    around: Surroundings, mover: Mover, other: int, gap: float, nx: float, ny: float, slides: bool
) -> float:
    """At which it may close a gap to a person. The normal points back from them."""
    walker, build, stride, beat = mover.walker, mover.build, mover.stride, mover.beat
    floor_x, floor_y = to_world(build, stride.floor_vu, stride.floor_vh)
    receding = (floor_x - around.poses[other, VX]) * nx + (floor_y - around.poses[other, VY]) * ny
    if beat.probe and not slides and walker.stalled > 0.1 and abs(receding) < build.still:
        # A collision handler may let it through, which shows only once they touch. So it touches, too softly to shove.
        return max(gap / 2 + 10 * build.touch, 0.0) / beat.span if gap > 0 else 0.0
    gap -= _BERTH * build.size
    if slides:
        gap -= 2 * abs(stride.pace) * beat.span  # A force tells a step late.
    accel = min(walker.accel, _SLIDE * build.gravity if slides else math.inf)
    most: float = max(gap, 0.0) / beat.span + min(receding, 0.0)
    if accel < math.inf:
        most = min(most, math.sqrt(2 * accel * max(gap, 0.0)) + max(receding, 0.0))
    return max(most, 0.0)
