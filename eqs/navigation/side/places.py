"""Which floor a start, a goal or a link's end is on."""

import math

from eqs.base.compiled import Row, inner
from eqs.base.tolerance import somewhere
from eqs.geometry.convex import ray_entry
from eqs.geometry.tables import VX, VY, X, Y
from eqs.navigation.side.build import STEEPEST, clamp, distance, to_frame, to_world
from eqs.navigation.side.floors import floors_of
from eqs.navigation.side.motion import fall, freed, is_clear, trail_length
from eqs.navigation.side.tables import LINK_END, OTHERS_START, OWN_START, POINT, THING, Tables, height_on
from eqs.navigation.side.terrain import Terrain, near


@inner
def locate(terrain: Terrain, tables: Tables, place: Row) -> None:
    """Put a place on its floor, or on none. A body in the air is put where it will land."""
    _put_on_floor(terrain, tables, place)
    if place.floor < 0 and place.kind == OWN_START:  # It may have asked from a floor that has gone since.
        place.x, place.y, place.seen = terrain.poses[place.slot, X], terrain.poses[place.slot, Y], 0
        _put_on_floor(terrain, tables, place)


@inner
def _put_on_floor(terrain: Terrain, tables: Tables, place: Row) -> None:
    build, poses, slot = terrain.builds[0], terrain.poses, place.slot
    place.floor, place.fallen, place.buried = -1, 0.0, 0
    place.u, place.h = u, h = to_frame(build, place.x, place.y)
    if not somewhere(u, h):
        return
    other = terrain.level.sizes[slot] if slot >= 0 and place.kind >= POINT else 0.0
    aside = 2 * build.sink if place.kind == POINT else build.size + other
    set_down(terrain, tables, place, u, h, aside, 2 * build.size + other)
    # What is remembered of a thing has its slot, but not its place.
    if not place.seen and slot >= 0 and poses[slot, X] == place.x and poses[slot, Y] == place.y:
        # Kept, as a search may begin again after a pause.
        place.seen, place.seen_vx, place.seen_vy = 1, poses[slot, VX], poses[slot, VY]
    there, (vu, vh) = place.seen != 0, to_frame(build, place.seen_vx, place.seen_vy)
    afoot = place.floor >= 0 and distance(u - place.u, h - place.h) <= build.step + 2 * build.sink
    rising = abs(vh) > (
        build.still if place.floor >= 0 else build.still / 100
    )  # Or it may be at the top of a jump.
    flies = there and (place.kind < POINT or rising)
    recalled = (place.kind == THING or place.kind == OTHERS_START) and slot >= 0 and not there
    if (flies and not afoot) or (place.floor < 0 and (recalled or place.kind == LINK_END)):
        _land(terrain, tables, place, u, h, vu, vh)
    if place.floor < 0:
        place.buried = not is_clear(terrain, 0, near(terrain, 0, u, h, u, h), build.sink, u, h, 0.0, 0.0)


@inner
def take_off_point(terrain: Terrain, u: float, h: float) -> tuple[float, float]:
    """Where a place's fall begins."""
    size = terrain.builds[0].size
    return freed(terrain, 0, near(terrain, 0, u - size, h - size, u + size, h + size), u, h)


@inner
def _land(terrain: Terrain, tables: Tables, place: Row, u: float, h: float, vu: float, vh: float) -> None:
    """As it is going; or if that ends in nothing, as it could steer."""
    build, trail = terrain.builds[0], terrain.trail
    from_u, from_h = take_off_point(terrain, u, h)
    # A driven body may have plunged deep into its floor.
    deepest = 2 * build.height if build.plunge else build.width / 2
    if distance(from_u - u, from_h - h) > (deepest if place.kind < POINT else build.height):
        return
    ahead = math.copysign(build.speed, vu)
    for speed in (vu, ahead, 0.0, -ahead):
        row, points = fall(terrain, 0, from_u, from_h, speed, vh)
        if row >= 0:
            length = trail_length(terrain, points)
            if set_down(
                terrain, tables, place, trail[points - 1, 0], trail[points - 1, 1], build.margin, build.margin
            ):
                place.vu, place.vh, place.fallen = speed, vh, length
                return


@inner
def set_down(
    terrain: Terrain, tables: Tables, place: Row, u: float, h: float, aside: float, above: float
) -> bool:
    """On the nearest floor that a point is no more than so far beside and above, with nothing between them.

    The point may be as low as the ground itself.
    """
    build = terrain.builds[0]
    below = build.foot + build.step + build.sink
    around = aside + build.width
    end = near(terrain, 0, u - around, h - above, u + around, h + below + STEEPEST * build.width)
    best = math.inf
    for row in terrain.found[:end]:
        low, high = floors_of(terrain, tables, row, end)
        for number in range(low, high):
            floor = tables.floors[number]
            at = clamp(u, floor.u0, floor.u1)
            level = height_on(floor, at)
            if abs(at - u) > aside or not -below - abs(floor.slope) * build.width <= h - level <= above:
                continue
            off = 2 * abs(at - u) + abs(h - level)
            if off > best or (off == best and floor.u0 <= tables.floors[place.floor].u0):
                continue
            if off > 2 * build.sink + build.margin and not in_view(terrain, 0, end, u, h, at, level):
                continue
            if place.kind != POINT or is_underfoot(terrain, 0, end, floor, at):
                best, place.floor, place.u, place.h = off, number, at, level
    return best < math.inf


@inner
def _meets_shape(terrain: Terrain, first: int, end: int, u: float, h: float, du: float, dh: float) -> bool:
    """Whether a line meets a shape itself, and not just its obstacle."""
    build, level = terrain.builds[0], terrain.level
    (x, y), (dx, dy) = to_world(build, u, h), to_world(build, du, dh)
    for row in terrain.found[first:end]:
        if (
            row < len(level.shapes)
            and ray_entry(level.shapes[row], level.corners, build.touch, x, y, dx, dy) <= 1
        ):
            return True
    return False


@inner
def in_view(
    terrain: Terrain, first: int, end: int, u: float, h: float, stand_u: float, stand_h: float
) -> bool:
    """Whether nothing lies between a point, which may be sunk in the ground, and a walker's middle."""
    build = terrain.builds[0]
    du, dh = stand_u + (build.right - build.left) / 2 - u, stand_h + (build.head - build.foot) / 2 - h
    skipped = min((build.sink + build.margin) / distance(du, dh), 1.0)
    rest = 1 - skipped
    return rest == 0 or not _meets_shape(
        terrain, first, end, u + du * skipped, h + dh * skipped, du * rest, dh * rest
    )


@inner
def is_underfoot(terrain: Terrain, first: int, end: int, floor: Row, u: float) -> bool:
    """Whether a walker there has ground under its middle, or on both sides. On the brink, nobody is sent to stand."""
    build, obstacle = terrain.builds[0], terrain.obstacles[floor.row]
    middle, half = u + (build.right - build.left) / 2, build.width / 2
    if floor.firm and obstacle.x0 + build.right <= middle <= obstacle.x1 - build.left:
        return True
    depth = build.step + build.margin + half * abs(floor.slope) + build.height / 2
    h = height_on(floor, u) + (build.head - build.foot) / 2
    left = right = False
    for side in (0.0, -0.95, 0.95):
        if _meets_shape(terrain, first, end, middle + side * half, h, 0.0, -depth):
            left, right = left or side <= 0, right or side >= 0
    return left and right
