"""The floors in a region, and places to stand on them."""

import math

from eqs.base.compiled import Bools, Ints, Row, inner, kernel
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import ALIKE
from eqs.navigation.changes import mix
from eqs.navigation.side.build import distance, to_frame, to_world
from eqs.navigation.side.floors import floors_of
from eqs.navigation.side.places import is_underfoot, set_down
from eqs.navigation.side.tables import POINT, Places, Tables, height_on
from eqs.navigation.side.terrain import Terrain, near

_AT_WALL, _IN_THE_OPEN = range(2)
"""Where two spots crowd each other, the one of lower rank stays."""


@kernel
def floors_in(terrain: Terrain, tables: Tables, u0: float, h0: float, u1: float, h1: float, out: Ints) -> int:
    """List the floors of the obstacles that meet a box, and return how many there are."""
    end, count = near(terrain, 0, u0, h0, u1, h1), 0
    for row in terrain.found[:end]:
        first, last = floors_of(terrain, tables, row, end)
        for number in range(first, last):
            out[count] = number
            count += 1
    return count


@kernel
def layout(terrain: Terrain, x: float, y: float, reach: float) -> int:
    """A hash of where the obstacles near a point are, to within the margin."""
    build, (u, h), total = terrain.builds[0], to_frame(terrain.builds[0], x, y), 0
    for row in terrain.found[: near(terrain, 0, u - reach, h - reach, u + reach, h + reach)]:
        box, bits = terrain.obstacles[row], 0
        for side in (box.x0, box.y0, box.x1, box.y1):
            bits = mix(bits + 1, 1.0 * round(side / build.margin))
        total += bits
    return total


@kernel
def spots_round(
    terrain: Terrain,
    tables: Tables,
    centres: SpotTable,
    threats: SpotTable,
    radius: float,
    offset: float,
    spacing: float,
    out: SpotTable,
) -> int:
    """Places to stand within `radius` of each centre: `offset` from each wall, and `spacing` apart along the floors.

    They face their agent's first threat, and `index` ranks them. Returns how many there are, whether or not they fit.
    """
    build, count = terrain.builds[0], 0
    for centre in centres:
        threat = first_row(threats, centre.owner)
        if threat == len(threats) or threats[threat].owner != centre.owner:
            continue
        (u, h), around = to_frame(build, centre.x, centre.y), radius + build.width + build.height
        end = near(terrain, 0, u - around, h - around, u + around, h + around)
        for row in terrain.found[:end]:
            first, last = floors_of(terrain, tables, row, end)
            for floor in tables.floors[first:last]:
                # Steps are counted from the centre, so that tiles in a row carry on each other's.
                low = math.ceil((max(floor.u0, u - radius) - u) / spacing - ALIKE)
                steps = math.floor((min(floor.u1, u + radius) - u) / spacing + ALIKE) + 1 - low
                if steps > len(out):
                    count += steps
                    continue
                for step in range(-2, max(steps, 0)):
                    at, rank = u + (low + step) * spacing, _IN_THE_OPEN
                    if step < 0:
                        at, rank = _off_wall(build, floor, step == -1, offset), _AT_WALL
                    if not distance(at - u, height_on(floor, at) - h) <= radius * (1 + ALIKE):
                        continue
                    if is_underfoot(terrain, 0, end, floor, at):
                        if count < len(out):
                            _write(
                                build,
                                out[count],
                                centre.owner,
                                at,
                                height_on(floor, at),
                                threats[threat],
                                rank,
                            )
                        count += 1
    return count


@inner
def _off_wall(build: Row, floor: Row, right: bool, offset: float) -> float:
    """Where its position is `offset` from the wall at one end of a floor, or as near as it fits; NaN with no wall."""
    if not (floor.walled1 if right else floor.walled0):
        return math.nan
    gap = min(
        max(offset - (build.right if right else build.left), 10 * build.touch), (floor.u1 - floor.u0) / 2
    )
    at: float = floor.u1 - gap if right else floor.u0 + gap
    return at


@inner
def _write(build: Row, spot: Row, owner: int, u: float, h: float, threat: Row, rank: int) -> None:
    dx, dy = to_world(build, math.copysign(1.0, to_frame(build, threat.x, threat.y)[0] - u), 0.0)
    spot.x, spot.y = to_world(build, u, h)
    spot.facing, spot.owner, spot.slot, spot.note, spot.index = math.atan2(dy, dx), owner, -1, -1, rank


@kernel
def stands(terrain: Terrain, tables: Tables, spots: SpotTable, room: Places, out: Bools) -> None:
    """Whether each spot is a place to stand. A floor may have settled a little under it."""
    build, place = terrain.builds[0], room[0]
    give = build.sink + build.margin
    for number in range(len(spots)):
        u, h = to_frame(build, spots[number].x, spots[number].y)
        place.kind = POINT
        out[number] = set_down(terrain, tables, place, u, h, give, give) and place.h <= h + give
