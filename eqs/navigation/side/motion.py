"""How a point moves among obstacles. `first` and `end` mark a list that `near` has made."""

import math

from eqs.base.compiled import inner
from eqs.navigation.side.build import LEVEL_ENOUGH, distance
from eqs.navigation.side.terrain import (
    FENCE,
    ONE_WAY,
    YIELDING,
    Terrain,
    after,
    bottom,
    clip,
    near,
    top_at,
    way_out,
)

_MOST_STEPS = 400


@inner
def ground(
    terrain: Terrain, first: int, end: int, u: float, low: float, high: float
) -> tuple[float, int, int]:
    """The highest top of an obstacle between two heights, its row and its edge. The row is -1 if there is none."""
    best, best_row, best_edge = low, -1, -1
    for row in terrain.found[first:end]:
        obstacle = terrain.obstacles[row]
        if obstacle.x0 <= u <= obstacle.x1:
            top, edge = top_at(obstacle, terrain.vertices, u)
            if best <= top <= high:
                best, best_row, best_edge = top, row, edge
    return best, best_row, best_edge


@inner
def first_hit(
    terrain: Terrain, first: int, end: int, u: float, h: float, du: float, dh: float
) -> tuple[float, int, int]:
    """The share of a move that is free, and the row and the edge that end it; or 1, -1 and -1."""
    vertices, touch = terrain.vertices, terrain.builds[0].touch
    share, hit_row, hit_edge = 1.0, -1, -1
    for row in terrain.found[first:end]:
        obstacle = terrain.obstacles[row]
        enter, leave, edge = clip(obstacle, vertices, touch, u, h, du, dh)
        if enter >= leave or (obstacle.kind == ONE_WAY and (edge < 0 or vertices[edge].nh < LEVEL_ENOUGH)):
            continue
        if edge < 0:  # From inside, it may go anywhere but deeper.
            edge = way_out(obstacle, vertices, u, h)[1]
        inward = -du * vertices[edge].nu - dh * vertices[edge].nh
        if inward > 0 and (hit_row < 0 or enter - touch / inward < share):
            share, hit_row, hit_edge = enter - touch / inward, row, edge
    return max(share, 0.0), hit_row, hit_edge


@inner
def is_clear(
    terrain: Terrain, first: int, end: int, depth: float, u: float, h: float, du: float, dh: float
) -> bool:
    """Whether a line on foot goes no deeper than `depth` into anything that would stop it."""
    for row in terrain.found[first:end]:
        obstacle = terrain.obstacles[row]
        if obstacle.kind != ONE_WAY and obstacle.kind != YIELDING:
            enter, leave, _ = clip(obstacle, terrain.vertices, depth, u, h, du, dh)
            if enter < leave:
                return False
    return True


@inner
def freed(terrain: Terrain, first: int, end: int, u: float, h: float) -> tuple[float, float]:
    """A point moved out of what it has sunk into, the deepest first."""
    vertices = terrain.vertices
    for _ in range(3):
        deepest, out = terrain.builds[0].touch, -1
        for row in terrain.found[first:end]:
            if terrain.obstacles[row].kind != ONE_WAY:
                depth, edge = way_out(terrain.obstacles[row], vertices, u, h)
                if depth > deepest:
                    deepest, out = depth, edge
        if out < 0:
            break
        if vertices[out].nh >= LEVEL_ENOUGH:
            h += deepest / vertices[out].nh
        else:
            u, h = u + deepest * vertices[out].nu, h + deepest * vertices[out].nh
    return u, h


@inner
def fall(terrain: Terrain, first: int, u: float, h: float, vu: float, vh: float) -> tuple[int, int]:
    """Follow a flight down walls and steep slopes to a floor. Returns the row of the obstacle that it lands on, or
    -1, and how many points are in the terrain's trail. The last of them is the landing."""
    build, vertices, trail = terrain.builds[0], terrain.vertices, terrain.trail
    beat = math.sqrt(8 * build.margin / build.gravity)  # For so long, a chord keeps within the margin.
    lowest, start, points = bottom(terrain), h, 1
    trail[0, 0], trail[0, 1] = u, h
    du = dh = 0.0
    sliding = False
    for _ in range(_MOST_STEPS):
        plumb = vu == 0 and vh <= 0
        if not sliding:
            du, dh = vu * beat, (vh - build.gravity * beat / 2) * beat
            dh = -max(4 * build.height, start - h) if plumb else dh
        end = near(terrain, first, min(u, u + du), min(h, h + dh), max(u, u + du), max(h, h + dh))
        share, row, edge = first_hit(terrain, first, end, u, h, du, dh)
        u, h, vh = u + share * du, h + share * dh, vh - share * build.gravity * beat
        if points < len(trail) and (share > 0 or points == 1) and (row >= 0 or sliding or not plumb):
            points += 1
        if row >= 0 or sliding or not plumb:
            trail[points - 1, 0], trail[points - 1, 1] = u, h
        if row < 0:
            if h < lowest and vh < 0:
                break
            sliding = False
            continue
        face = vertices[edge]
        if face.nh >= LEVEL_ENOUGH:
            return -1 if terrain.obstacles[row].kind == FENCE else row, points
        if sliding:  # It is wedged between two slopes.
            break
        if face.nh > 1e-6:
            foot = face if face.nu > 0 else vertices[after(terrain.obstacles[row], edge)]
            du, dh, vu, vh, sliding = foot.u - u + face.nu * build.touch, foot.h - h, 0.0, 0.0, True
        elif face.nh > -LEVEL_ENOUGH:
            vu, vh = 0.0, vh if face.nh > -1e-6 else min(vh, 0.0)
        else:
            vu, vh = vu if vu * face.nu >= 0 else 0.0, min(vh, 0.0)
    return -1, points


@inner
def trail_length(terrain: Terrain, points: int) -> float:
    trail, length = terrain.trail, 0.0
    for k in range(1, points):
        length += distance(trail[k, 0] - trail[k - 1, 0], trail[k, 1] - trail[k - 1, 1])
    return length
