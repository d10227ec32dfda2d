"""A* over floors, from one start to many goals.

A label says where, and at what cost, the search has come onto a floor. A floor may have several: one counts only if
no other reaches its place as cheaply on foot. A flight is queued at its least length first, and is tried only if it
still promises something when its turn comes.
"""

import math

from eqs.base.compiled import Row, inner, kernel
from eqs.base.tolerance import ALIKE
from eqs.geometry.tables import LEAF, Blocking, blocks
from eqs.navigation.changes import mix
from eqs.navigation.heap import pop, push
from eqs.navigation.side.build import clamp, distance
from eqs.navigation.side.exits import exits_of
from eqs.navigation.side.flights import try_flight
from eqs.navigation.side.places import locate
from eqs.navigation.side.tables import (
    DROP,
    LINK_END,
    OPEN,
    SHUT,
    UNTRIED,
    Places,
    Tables,
    height_on,
)
from eqs.navigation.side.terrain import Terrain, floor_velocity

_MOST_CLOSURES = 62
_NEAR = 30  # In heights of the walker.
_PATIENCE = 80
"""The labels after which a search for one far goal hurries."""
_LEAST_HASTE, _MOST_HASTE = 0.1, 0.7


@kernel
def catch_up(terrain: Terrain, tables: Tables) -> int:
    """Begin a new epoch if the walker's loose scenery has changed. Returns the epoch."""
    build, state, level = terrain.builds[0], tables.states[0], terrain.level
    solid = Blocking(build.group, build.categories, build.mask, 1, 1)
    scenery = 1
    for node in range(level.loose.shape[1] // 2, level.loose.shape[1]):
        row = int(level.loose[LEAF, node])
        if row >= 0 and blocks(level.shapes[row], solid, build.clutter):
            shape = level.shapes[row]
            counts = not shape.actor
            for k in range(0, len(terrain.roles), 2):
                counts = counts or terrain.roles[k] == shape.body
            vu, vh = floor_velocity(terrain, row)  # Routes keep off what moves.
            scenery += counts * mix(row, 1.0 + 2 * shape.stamp + (distance(vu, vh) > build.still))
    if scenery != state.scenery:
        state.scenery, state.epoch = scenery, state.epoch + 1
        state.age, state.closures = state.age + 1, 0
    epoch: int = state.epoch
    return epoch


@kernel
def explore(terrain: Terrain, tables: Tables, places: Places, begin: bool, most: int, links: int) -> bool:
    """Search from the first place until there are `most` labels. Returns whether the search is over.

    Unless it is 0, `links` stands for the links among the places, and lets the search use and add to what is known
    of which floors lead nowhere near which.
    """
    state, queue = tables.states[0], tables.queue
    if links and (links != state.links or state.closures == _MOST_CLOSURES):
        state.links, state.age, state.closures = links, state.age + 1, 0
    if begin:
        _begin(terrain, tables, places, links != 0)
    while state.entries and not state.full and queue[0].key < state.worst:
        if state.labels >= most:
            return False
        if state.hurries and state.labels >= _PATIENCE and not state.haste:
            _hurry(terrain, tables)
        cost, parent, via, tried = queue[0].cost, queue[0].label, queue[0].via, queue[0].tried
        state.passed = max(state.passed, queue[0].key)
        state.entries = pop(queue, state.entries)
        if via < 0:
            end = places[places[-1 - via].other if parent >= 0 else 0]
            number, u = end.floor, end.u
        else:
            way_off = tables.exits[via]
            number, u = way_off.floor, tables.paths[way_off.path].to_u if tried else way_off.far_u
        if _is_bettered(terrain, tables, tables.floors[number], u, cost):
            continue
        if tried:
            _settle(terrain, tables, places, number, u, cost, parent, via)
            continue
        if tables.exits[via].state == UNTRIED:
            floor = tables.floors[tables.labels[parent].floor]
            try_flight(terrain, tables, floor, tables.exits[via])
        if tables.exits[via].state == OPEN:
            _offer_exit(terrain, tables, parent, via, True)
    whole = terrain.builds[0].climbs == math.inf  # Or it may have reached only the foot of a floor.
    if links and whole and state.missing and not (state.entries or state.cut or state.full):
        _note_closure(tables)
    return True


@inner
def _begin(terrain: Terrain, tables: Tables, places: Places, recall: bool) -> None:
    state, start = tables.states[0], places[0]
    state.visit += 1
    state.labels = state.entries = state.missing = state.cut = state.useful = 0
    state.u0 = state.h0 = state.cap = state.worst = math.inf
    state.u1 = state.h1 = state.passed = -math.inf
    state.haste = 0.0
    for number in range(len(places)):
        place = places[number]
        if place.kind != LINK_END:
            locate(terrain, tables, place)
        place.cost, place.label = math.inf, -1
        if number and place.floor >= 0 and start.floor >= 0:
            floor = _visited(tables, place.floor)
            place.next, floor.place = floor.place, number
        if number and place.kind != LINK_END:
            if place.floor >= 0 and start.floor >= 0:
                state.missing += not (recall and _is_known_apart(tables, start, place))
            if place.floor >= 0 or place.keen:
                state.u0, state.u1 = min(state.u0, place.u), max(state.u1, place.u)
                state.h0, state.h1 = min(state.h0, place.h), max(state.h1, place.h)
                state.missing += place.floor < 0
    # A link may be shorter than the distance between its ends.
    cap = math.inf
    for place in places:
        if place.other >= 0 and places[place.other].floor >= 0:
            cap = min(cap, place.length + _to_go(state, places[place.other].u, places[place.other].h))
    state.cap = cap
    if start.floor >= 0 and state.missing:
        _offer(terrain, tables, start.floor, start.u, start.fallen, -1, -1, True)


@inner
def _visited(tables: Tables, number: int) -> Row:
    floor, visit = tables.floors[number], tables.states[0].visit
    if floor.visit != visit:
        floor.visit, floor.label, floor.place = visit, -1, -1
    return floor


@inner
def _to_go(state: Row, u: float, h: float) -> float:
    least: float = min(
        distance(u - clamp(u, state.u0, state.u1), h - clamp(h, state.h0, state.h1)), state.cap
    )
    return least


@inner
def _key(build: Row, state: Row, cost: float, to_go: float) -> float:
    key: float = cost + to_go + state.haste * max(to_go - _NEAR * build.height / 3, 0.0)
    return key


@inner
def _hurry(terrain: Terrain, tables: Tables) -> None:
    """Arcs are so much longer than the distance that they cover that A* would go on to try the whole level. So
    expect the rest of the way, but for the last of it, to wind a little more than the best so far does."""
    state, queue, start = tables.states[0], tables.queue, tables.labels[0]
    whole, gained, cost = _to_go(state, start.u, height_on(tables.floors[start.floor], start.u)), 0.0, 1.0
    for label in tables.labels[: state.labels]:
        nearer = whole - _to_go(state, label.u, height_on(tables.floors[label.floor], label.u))
        if nearer > gained:
            gained, cost = nearer, label.cost
    state.haste = min(cost / gained - 1 + _LEAST_HASTE, _MOST_HASTE)
    count, state.entries = state.entries, 0
    for entry in queue[:count]:  # The new heap grows over the old one.
        key = _key(terrain.builds[0], state, entry.cost, entry.key - entry.cost)
        _queue(tables, key, entry.tie, entry.cost, entry.label, entry.via, entry.tried != 0)


@inner
def _queue(tables: Tables, key: float, tie: float, cost: float, label: int, via: int, tried: bool) -> None:
    state = tables.states[0]
    entry = push(tables.queue, state.entries, key, tie)
    entry.cost, entry.label, entry.via, entry.tried = cost, label, via, tried
    state.entries += 1


@inner
def walk_cost(tables: Tables, floor: Row, u: float, to_u: float) -> float:
    if floor.slide and (to_u - u) * floor.slope > ALIKE * (floor.u1 - floor.u0):
        return math.inf
    if floor.priced and floor.priced == tables.states[0].priced:
        return abs(_toll(tables, floor, to_u) - _toll(tables, floor, u))
    return abs(to_u - u) * distance(1.0, floor.slope) if floor.slope else abs(to_u - u)


@inner
def _toll(tables: Tables, floor: Row, u: float) -> float:
    """What a priced floor costs from its left end up to u."""
    at = clamp((u - floor.u0) / (floor.u1 - floor.u0), 0.0, 1.0) * floor.samples
    sample = min(int(at), floor.samples - 1)
    before, beyond = tables.tolls[floor.tolls + sample], tables.tolls[floor.tolls + sample + 1]
    toll: float = before + (beyond - before) * (at - sample)
    return toll


@inner
def _is_bettered(terrain: Terrain, tables: Tables, floor: Row, u: float, cost: float) -> bool:
    """Whether the search has come to a floor already, and could walk to this point for about that cost or less."""
    build, number = terrain.builds[0], floor.label if floor.visit == tables.states[0].visit else -1
    # Far from the start, a second way onto a floor is not worth following for a few strides.
    cost += cost * ALIKE + build.margin + clamp((cost - _NEAR * build.height) / 50, 0.0, 4 * build.width)
    while number >= 0:
        label = tables.labels[number]
        if label.cost + walk_cost(tables, floor, label.u, u) <= cost:
            return True
        number = label.next
    return False


@inner
def _offer(
    terrain: Terrain, tables: Tables, number: int, u: float, cost: float, label: int, via: int, tried: bool
) -> None:
    state, floor = tables.states[0], tables.floors[number]
    if cost == math.inf or _is_bettered(terrain, tables, floor, u, cost):
        return
    h = height_on(floor, u)
    key = _key(terrain.builds[0], state, cost, _to_go(state, u, h))
    if key > state.limit * (1 + ALIKE):
        state.cut = 1
    elif state.entries + 1 < len(tables.queue):
        # Ties go by place, so that the order of the shapes has no say.
        _queue(tables, key, u + math.pi * h + math.e * cost, cost, label, via, tried)
    else:
        state.full = 1


@inner
def _offer_exit(terrain: Terrain, tables: Tables, number: int, via: int, tried: bool) -> None:
    label, way_off = tables.labels[number], tables.exits[via]
    leave, arrive, length = way_off.near_u, way_off.far_u, way_off.least
    if tried:
        path = tables.paths[way_off.path]
        priced = path.priced and path.priced == tables.states[0].priced
        leave, arrive, length = path.from_u, path.to_u, path.toll if priced else path.length
    floor = tables.floors[label.floor]
    if tried or not floor.priced or floor.priced != tables.states[0].priced:
        length += walk_cost(tables, floor, label.u, leave)
    else:  # It may take off before the dear ground.
        length += abs(leave - label.u)
    _offer(terrain, tables, way_off.floor, arrive, label.cost + length, number, via, tried)


@inner
def _settle(
    terrain: Terrain,
    tables: Tables,
    places: Places,
    number: int,
    u: float,
    cost: float,
    parent: int,
    via: int,
) -> None:
    state, floor, made = tables.states[0], _visited(tables, number), tables.states[0].labels
    if made == len(tables.labels):
        state.full = 1
        return
    label = tables.labels[made]
    label.floor, label.u, label.cost, label.parent, label.via, label.next = (
        number,
        u,
        cost,
        parent,
        via,
        floor.label,
    )
    floor.label, state.labels = made, made + 1
    _reach_places(terrain, tables, places, floor, made)
    if cost + _to_go(state, u, height_on(floor, u)) >= state.worst * (1 - ALIKE):
        return
    first, end = exits_of(terrain, tables, floor)
    for row in range(first, end):
        way_off = tables.exits[row]
        if way_off.state != SHUT and _may_board(terrain, floor, tables.floors[way_off.floor]):
            _offer_exit(terrain, tables, made, row, way_off.kind < DROP)


@inner
def _reach_places(terrain: Terrain, tables: Tables, places: Places, floor: Row, made: int) -> None:
    state, label, at, lowered = tables.states[0], tables.labels[made], floor.place, False
    while at >= 0:
        place = places[at]
        cost = label.cost + walk_cost(tables, floor, label.u, place.u)
        if place.kind == LINK_END:
            if place.other >= 0 and places[place.other].floor >= 0:
                far = places[place.other]
                _offer(terrain, tables, far.floor, far.u, cost + place.length, made, -1 - at, True)
        elif cost > state.limit * (1 + ALIKE):
            state.cut = 1
        elif cost < place.cost and state.passed < place.cost:
            state.missing -= place.label < 0
            place.cost, place.label, state.useful, lowered = cost, made, state.labels, True
        at = place.next
    if lowered and not state.missing:
        state.worst = 0.0
        for place in places:
            state.worst = max(state.worst, place.cost) if place.label >= 0 else state.worst


@inner
def _may_board(terrain: Terrain, floor: Row, other: Row) -> bool:
    """A floor that moves will be elsewhere by then, unless the walker's own moves with it."""
    if terrain.obstacles[floor.row].body == terrain.obstacles[other.row].body:
        return True
    (vu, vh), (other_vu, other_vh) = floor_velocity(terrain, floor.row), floor_velocity(terrain, other.row)
    return bool(
        min(distance(other_vu, other_vh), distance(other_vu - vu, other_vh - vh)) <= terrain.builds[0].still
    )


@inner
def _note_closure(tables: Tables) -> None:
    """A search that has run dry has found floors from which there is no way to any other."""
    state = tables.states[0]
    for label in tables.labels[: state.labels]:
        floor = tables.floors[label.floor]
        floor.closures = (floor.closures if floor.age == state.age else 0) | 1 << state.closures
        floor.age = state.age
    state.closures += 1


@inner
def _is_known_apart(tables: Tables, start: Row, goal: Row) -> bool:
    here, there, age = tables.floors[start.floor], tables.floors[goal.floor], tables.states[0].age
    return bool(here.age == age and here.closures & ~(there.closures if there.age == age else 0))
