"""A* from each start to its goals, over turns round circles. It may pause between any two steps."""

import math

from eqs.base.compiled import Ints, Row, inner, kernel, prefetch
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import ALIKE, FAR, rounding
from eqs.geometry.index import extent
from eqs.navigation.above.atlas import foresee, keep, look_up, open_pages
from eqs.navigation.above.ends import RUN, gather_run, join_ends
from eqs.navigation.above.frontier import (
    add_label,
    bound,
    index_labels,
    is_outdone,
    key_of,
    next_key,
    queue,
    tally,
    to_box,
)
from eqs.navigation.above.hops import list_mouths, mouth_of, rank_shortcuts
from eqs.navigation.above.obstacles import blocked, heading, is_clear, shortlist, tangent, way_of, wrapped
from eqs.navigation.above.sweeps import Wedge, sweep_sector, turn_from, within
from eqs.navigation.above.tables import (
    FIRST_ZONE,
    FOUND,
    FROM_X,
    FROM_Y,
    LENGTH,
    NO_ROOM,
    NO_WAY,
    NONE,
    STUCK,
    TANGENT,
    TO_X,
    TO_Y,
    TOO_FAR,
    Ground,
    Pages,
    Sights,
    Trips,
    Work,
)
from eqs.navigation.above.tracing import plain_length, trace
from eqs.navigation.changes import mix
from eqs.navigation.heap import pop

DONE, PAUSED, FULL, LONG, ENDED = range(5)
"""Why `advance` returned. FULL: a table must grow. LONG: the trip in hand has passed its `suspect` steps.
ENDED: a very long trip's search is over, and its routes are yet to be traced."""

FIRST_SUSPECT = 256
_FEW_ENDS = 3
_VERY_LONG = 8192
_WIDEST, _NARROWEST = 1.9, 0.2  # Radians: what sectors are cut to in their first ring, and far out.
_LOOKAHEAD = 3.0
"""A ring tries the ends that are this many times as far as it is. A longer leg would mostly be blocked."""
_HANDICAP = 1e-7  # Of the distances in a race: more than tolls, which may differ between walks of one length.
_ALL_ROUND = (0.0, 0.0, 0.0, 0.0)


@inner
def _goals_in_hand(work: Work) -> int:
    count: int = work.state[0].last - work.state[0].first
    return count


@inner
def _other_starts(work: Work, trips: Trips) -> int:
    """The row in the ends at which they begin."""
    return mouth_of(work, len(trips.hops))


@inner
def _set_out(work: Work, trips: Trips, row: int, cost: float, parent: int, turn: float, key: float) -> None:
    """Queue the point at which a walk starts, or comes out of a link."""
    end = work.ends[row]
    point, end.cost = (end.foot_x, end.foot_y, 0.0), cost
    label = add_label(work, point, key_of(point), 0.0, cost, parent, turn)
    work.labels[label].end, work.labels[label].spare = row, -cost
    if parent == NONE:
        work.labels[label].start = row - _other_starts(work, trips) + 1 if row else 0
    queue(work, max(key, bound(work, cost, end.foot_x, end.foot_y, _ALL_ROUND)), label, _ALL_ROUND, NONE)


@inner
def _reach(work: Work, trips: Trips, row: int, label: int, key: float) -> None:
    """Take an end's offer. From the mouth of a link, the walk goes on at its exit."""
    end, hop = work.ends[row], (row - mouth_of(work, 0)) // 2
    end.cost, end.turn, end.parent, end.found = end.offer, end.offer_turn, label, work.state[0].steps
    if hop >= 0:
        cost = end.cost + end.step + trips.hops[hop, LENGTH] + work.ends[row + 1].step
        _set_out(work, trips, row + 1, cost, label, end.turn, key)


@inner
def _offer(work: Work, label: Row, ring: Wedge, wedge: Wedge, rows: Ints, listed: Ints) -> int:
    """List those of some ends to which a straight leg in a ring would be the best walk yet. Returns how many."""
    (low, _, near, far), (ax, ay, bx, by), way, count = ring, wedge, way_of(label.side), 0
    radius = abs(label.side) + rounding(label.x, label.y)
    for row in rows:
        end = work.ends[row]
        dx, dy = end.foot_x - label.x, end.foot_y - label.y
        loose = radius + ALIKE * (abs(dx) + abs(dy))
        if label.side == 0:
            length, turn = math.sqrt(dx * dx + dy * dy), 0.0
        elif (way * (ax * dy - ay * dx) < -loose) | (way * (bx * dy - by * dx) > loose):
            continue
        else:
            circle = label.x, label.y, label.side
            dx, dy, length = tangent(circle, end.foot_x, end.foot_y, 0.0, label.bulge / 32)
            is_new = (near <= length <= far) & (label.cost + length < end.cost)
            if not (is_new & within(wedge, label.side, dx, dy)):
                continue
            turn = wrapped(low + turn_from(wedge, label.side, dx, dy) - label.phase)
        end.offer, end.offer_turn = label.cost + abs(label.side) * turn + length, turn
        if end.offer < end.cost and (label.side == 0 or turn <= label.high - label.phase):
            end.from_x, end.from_y = label.x + label.side * dy, label.y - label.side * dx
            listed[count], count = row, count + 1
    return count


@inner
def _try_ends(ground: Ground, work: Work, trips: Trips, row: int, ring: Wedge, key: float) -> bool:
    """Reach the ends that are in plain view in a ring of a label's circle. True if there were any.

    A point tries all the goals at once, in a ring that has no width and stands for all round.
    """
    state, label, listed, (low, high, _, far) = (
        work.state[0],
        work.labels[row],
        work.waiting[len(work.ends) :],
        ring,
    )
    wedge = heading(label.side, low) + heading(label.side, high) if low < high else _ALL_ROUND
    offered, reached = 0, False
    # Mouths come first, since `bound` leaves out the goals that this step has reached.
    for goals in range(0 if len(trips.hops) else 1, 2):
        if goals:
            rows = work.waiting[: state.waiting if label.side or low == high else 0]
        else:
            rows = listed[: list_mouths(ground, work, trips.hops, label, wedge, far, listed)]
        offered += _offer(work, label, ring, wedge, rows, listed[offered:])
    first, served = 0, RUN
    while first < offered:
        served, count = gather_run(
            ground, work.ends, listed[first : min(first + min(served + 1, RUN), offered)]
        )
        for number in listed[first : first + served]:
            end = work.ends[number]
            if served == 1:
                clear = is_clear(ground, end.from_x, end.from_y, end.foot_x, end.foot_y)
            else:
                clear = not blocked(ground.near, count, end.from_x, end.from_y, end.foot_x, end.foot_y)
            if clear:
                _reach(work, trips, number, row, key)
            reached |= clear
        first += served
    if reached or key >= state.soonest:
        tally(work, key)
    return reached


@inner
def _sector_bound(work: Work, label: Row, ring: Wedge) -> float:
    """No walk that leaves a label's circle within a ring's phases, and goes straight to its near side, costs less."""
    low, high, near, _ = ring
    side, turn = label.side, max(wrapped(high - label.phase) - (high - low), 0.0)
    ax, ay, bx, by = heading(side, low) + heading(side, high)
    a, b = (side * ay + near * ax, near * ay - side * ax), (side * by + near * bx, near * by - side * bx)
    return bound(work, label.cost + abs(side) * turn + near, label.x, label.y, a + b if side >= 0 else b + a)


@inner
def _divide(work: Work, row: int, ring: Wedge, widest: float, key: float) -> None:
    """Queue the parts of a ring that lie ahead of a label. They are cut alike for every label, to share their views."""
    label, (first, last, near, far) = work.labels[row], ring
    parts = math.ceil((last - first) / widest)
    for part in range(parts):
        low, high = first + (last - first) * part / parts, first + (last - first) * (part + 1) / parts
        if label.side and not near and low <= label.phase <= high:
            queue(work, key, row, (low, high, near, far), NONE)
        elif label.high == math.inf or high >= label.phase:
            least = _sector_bound(work, label, (low, high, near, far))
            queue(work, max(key, least), row, (low, high, near, far), NONE)


@inner
def _go_round(work: Work, row: int, key: float) -> None:
    label = work.labels[row]
    low, high = (0.0, math.tau) if label.high == math.inf else (label.low, label.high)
    _divide(work, row, (low, high, 0.0, label.far), _WIDEST, key)


@inner
def _follow(
    ground: Ground, pages: Pages, work: Work, row: int, sights: Sights, first: int, key: float
) -> None:
    """Queue what a sector of a label's circle leads to. `first` is the row of the first sight in the atlas."""
    label, start = work.labels[row], work.ends[0]
    outmost = math.nan
    for k in range(len(sights)):
        sight = sights[k]
        foresee(pages, sight.leads_to)
        if sight.kind != TANGENT:
            if math.isnan(outmost):
                outmost = 1.5 * (_extent(ground, work, label.x, label.y) + ground.reach)
            if sight.near < outmost and (sight.high >= label.phase or label.high == math.inf):
                ring = sight.low, sight.high, sight.near, sight.far
                queue(work, max(key, _sector_bound(work, label, ring)), row, ring, first + k)
            continue
        turn = sight.low - label.phase if label.side else 0.0
        if turn < 0 and label.high < math.inf:
            continue
        turn = wrapped(turn) if turn < 0 else turn
        cost = label.cost + abs(label.side) * turn + sight.near
        toll = _toll(cost, sight.x - start.x, sight.y - start.y)
        dx, dy = heading(sight.side, sight.high)
        least = bound(work, cost + toll, sight.x + sight.side * dy, sight.y - sight.side * dx, _ALL_ROUND)
        circle = sight.x, sight.y, sight.side
        hashed = key_of(circle)
        if least < math.inf and not is_outdone(ground, pages, work, hashed, sight.high, cost + toll, NONE):
            new = add_label(work, circle, hashed, sight.high, cost + toll, row, turn)
            added = work.labels[new]
            prefetch(pages.slots, 0 if sight.leads_to else hashed & len(pages.slots) - 1)
            added.bulge, added.toll, added.spare, added.via = sight.far, toll, math.nan, first + k
            queue(work, max(key, least), new, _ALL_ROUND, NONE)


@inner
def _toll(cost: float, dx: float, dy: float) -> float:
    """What a turn at (dx, dy) from the start costs.

    It is next to nothing, but of two walks of one length it favours the one with fewer turns, and then
    the one on a fixed side. So the choice rests on the geometry, and not on the order of any table.
    """
    return ALIKE * abs(cost + 0.6 * dx + 0.37 * dy)


@inner
def _extent(ground: Ground, work: Work, x: float, y: float) -> float:
    """The half-width of a square about a point that holds every shape, zone and end."""
    mouths = work.state[0].spread + abs(x - work.ends[0].x) + abs(y - work.ends[0].y)
    most = max(max(extent(ground.level, x, y), to_box(work, x, y, True)), mouths)
    for zone in ground.probe.shapes[FIRST_ZONE:]:
        most = max(most, x - zone.x0, zone.x1 - x, y - zone.y0, zone.y1 - y)
    return most


@inner
def _has_room(work: Work, more: int) -> bool:
    state = work.state[0]
    state.labels, state.heap = state.labelled + more, state.queued + more
    return bool(state.labels <= len(work.labels) and state.heap <= len(work.heap))


@inner
def _step(ground: Ground, pages: Pages, work: Work, trips: Trips) -> bool:
    """Take up the first task in the heap. False if a table is too short, and then the task is still there."""
    state, task = work.state[0], work.heap[0]
    key, row, via, ring = task.key, task.tie, task.via, (task.low, task.high, task.near, task.far)
    label = work.labels[row]
    circle = label.x, label.y, label.side
    if not _has_room(work, 16 + len(trips.hops)):
        return False
    if task.far == 0 and label.side:
        state.queued = pop(work.heap, state.queued)
        if not is_outdone(ground, pages, work, label.key, label.phase, label.cost, row):
            _go_round(work, row, key)
        return True
    widest = max(_NARROWEST, 2 * label.far / task.far) if task.near else math.inf
    if task.high - task.low > 1.01 * widest:  # Far out, a search wants only the headings that point its way.
        state.queued = pop(work.heap, state.queued)
        _divide(work, row, ring, widest, key)
        return True

    if task.far == 0:
        state.queued = pop(work.heap, state.queued)
        span = to_box(work, label.x, label.y, True) + 2 * ground.reach
        label.far, label.high = min(span, max(16 * ground.reach, span / 16)), math.inf
        if label.cost <= work.ends[label.end].cost:  # Or a cheaper walk has come out of its link.
            _try_ends(ground, work, trips, row, (0.0, 0.0, 0.0, _LOOKAHEAD * label.far), key)
            if state.worst > key and span > 0:
                _go_round(work, row, key)
        return True

    view_key = mix(mix(mix(mix(label.key, task.low), task.high), task.near), task.far)
    known = look_up(pages, view_key, via) if label.side else 0
    view = pages.views[known]
    prefetch(pages.sights, view.first)
    prefetch(pages.sights, view.first + 1)
    far = min(_LOOKAHEAD * task.far, view.far if known else math.inf)
    changed = _goals_in_hand(work) > 1
    # Most rings of a long search are nowhere near a goal.
    if len(trips.hops) or (label.side and to_box(work, label.x, label.y, False) <= far + abs(label.side)):
        changed |= _try_ends(
            ground, work, trips, row, (task.low, task.high, _LOOKAHEAD * task.near, far), key
        )
    elif key >= state.soonest:
        tally(work, key)
    # The ends that this sector was queued for may have been reached since.
    least = _sector_bound(work, label, ring) if changed else key
    if least > key and least > max(key, next_key(work)) * (1 + ALIKE):
        state.queued = pop(work.heap, state.queued)
        queue(work, least, row, ring, via)
        return True

    if known:
        sights = pages.sights[view.first : view.first + view.count]
    else:
        state.sweeps -= 1
        state.sights = sweep_sector(ground, view, circle, ring, work.sights) + 1
        if state.sights > len(work.sights):
            return False
        sights = work.sights[: state.sights - 1]
        if label.side:
            keep(pages, sights, via)
    if not _has_room(work, len(sights)):
        return False
    state.queued = pop(work.heap, state.queued)
    _follow(ground, pages, work, row, sights, view.first if label.side else -len(sights), key)
    return True


@inner
def _lay_ends(ground: Ground, work: Work, trips: Trips, starts: SpotTable) -> None:
    state, goals = work.state[0], _goals_in_hand(work)
    ends = work.ends[: state.ends]
    for end in ends:
        end.give, end.cost, end.extra, end.step = math.inf, math.inf, math.inf, math.nan
        end.least, end.parent, end.found = 0.0, NONE, NONE
    ends[0].x, ends[0].y = starts[0].x, starts[0].y
    for k in range(1, len(starts)):
        ends[k - len(starts)].x, ends[k - len(starts)].y = starts[k].x, starts[k].y
    for k in range(goals):
        end, goal = ends[k + 1], trips.goals[state.first + k]
        end.x, end.y, end.give = goal.x, goal.y, ground.give if goal.slot < 0 else math.inf
        # A walk's cost may be a little over its length.
        end.cost = (
            trips.limits[min(state.first + k, len(trips.limits) - 1)] * (1 + 1e-5) + ground.reach + 2 / FAR
        )
    for hop in range(len(trips.hops)):
        mouth, exit = ends[goals + 1 + 2 * hop], ends[goals + 2 + 2 * hop]
        mouth.x, mouth.y = trips.hops[hop, FROM_X], trips.hops[hop, FROM_Y]
        exit.x, exit.y = trips.hops[hop, TO_X], trips.hops[hop, TO_Y]
    if goals + len(starts) > _FEW_ENDS:
        state.x0, state.y0, state.x1, state.y1 = math.inf, math.inf, -math.inf, -math.inf
        for row in range(1 - len(starts), goals + 1):
            end = ends[row]
            state.x0, state.y0 = min(state.x0, end.x), min(state.y0, end.y)
            state.x1, state.y1 = max(state.x1, end.x), max(state.y1, end.y)
        shortlist(ground, state)
    if trips.keeps_ends or not len(trips.hops):
        join_ends(ground, ends, work.waiting)
    else:
        join_ends(ground, ends[: goals + 1], work.waiting)
        join_ends(ground, ends[_other_starts(work, trips) :], work.waiting)


@inner
def _partner(trips: Trips, goal: int) -> int:
    if len(trips.partners):
        return int(trips.partners[min(goal, len(trips.partners) - 1)])
    row = first_row(trips.starts, trips.goals[goal].owner)
    return row if row < len(trips.starts) and trips.starts[row].owner == trips.goals[goal].owner else NONE


@inner
def _begin(ground: Ground, work: Work, trips: Trips) -> bool:
    """Take the next trip in hand. False if a table is too short."""
    state = work.state[0]
    partner, last = _partner(trips, state.first), state.first + 1
    if not len(trips.partners):
        last = first_row(trips.goals, trips.goals[state.first].owner + 1)
    while last < len(trips.goals) and _partner(trips, last) == partner:
        last += 1
    beyond = (
        first_row(trips.starts, trips.starts[partner].owner + 1)
        if trips.race and partner >= 0
        else partner + 1
    )
    state.ends = beyond - partner + last - state.first + 2 * len(trips.hops) if partner >= 0 else 0
    if state.ends > len(work.ends) or not _has_room(work, beyond - partner):
        return False
    state.serial += state.labelled
    state.last, state.queued, state.labelled, state.indexed, state.waiting = last, 0, 0, 0, 0
    if partner < 0:
        return True
    state.steps += 8 + state.ends // 2 - len(trips.hops) * 7 // 8
    state.shortcuts, state.spread = 0, 0.0
    state.began, state.suspect = state.steps, FIRST_SUSPECT
    _lay_ends(ground, work, trips, trips.starts[partner:beyond])
    others = _other_starts(work, trips)
    for row in range(1, _goals_in_hand(work) + 1):
        end, away = work.ends[row], math.inf
        for k in range(others - 1, state.ends):
            start = work.ends[k if k >= others else 0]
            straight = math.sqrt((end.foot_x - start.foot_x) ** 2 + (end.foot_y - start.foot_y) ** 2)
            away = straight if straight < away else away
        end.least = 0.0 if len(trips.hops) else away  # Nothing beats a straight line, but for a link.
        work.waiting[state.waiting] = row
        state.waiting += away < math.inf and end.least <= end.cost
    tally(work, -1.0)
    rank_shortcuts(work, trips.hops)
    for k in range(others - 1, state.ends if state.waiting else 0):
        row = k if k >= others else 0
        start = work.ends[row]
        if math.isnan(start.foot_x):
            continue
        behind = start.step if others < state.ends and start.step > ground.sink else 0.0
        if row == 0 and others < state.ends:
            behind += _HANDICAP * to_box(work, start.foot_x, start.foot_y, True) + 1 / FAR
        _set_out(work, trips, row, behind, NONE, 0.0, 0.0)
    return True


@inner
def _finish(ground: Ground, work: Work, trips: Trips) -> bool:
    """Write the outcomes of the trip in hand. False if a table is too short."""
    state, start = work.state[0], work.ends[0]
    traced = state.traced
    for row in range(state.first, state.last):
        outcome, limit = trips.outcomes[row], trips.limits[min(row, len(trips.limits) - 1)]
        outcome.cost, outcome.won, outcome.first, outcome.last = math.nan, 0.0, traced, traced
        outcome.status = TOO_FAR if limit < math.inf else NO_WAY
        if not state.ends:
            continue
        end = work.ends[row - state.first + 1]
        if end.parent == NONE:
            outcome.status = (
                STUCK if math.isnan(start.foot_x) else NO_ROOM if math.isnan(end.foot_x) else outcome.status
            )
        else:
            number = work.labels[end.parent].start
            eased = end.step or work.ends[_other_starts(work, trips) + number - 1 if number else 0].step
            if trips.traced or len(trips.hops) or eased:
                state.points, length = trace(work, trips, end, ground.sink, traced)
                if state.points > len(work.points):
                    return False
            else:
                length = plain_length(work, end)
            if length <= limit * (1 + ALIKE):
                traced = state.points if trips.traced else traced
                outcome.cost, outcome.status, outcome.won, outcome.last = length, FOUND, number == 0, traced
    state.first, state.traced = state.last, traced
    return True


@inner
def _go_on(ground: Ground, pages: Pages, work: Work, trips: Trips, steps: int) -> int:
    state = work.state[0]
    while state.first < len(trips.goals):
        if state.first == state.last:
            if state.steps >= steps:
                return PAUSED
            if not _begin(ground, work, trips):
                return FULL
        while state.queued and work.heap[0].key < state.worst:
            if state.steps - state.began >= state.suspect:
                return LONG
            if state.steps >= steps or state.sweeps <= 0:
                return PAUSED
            if pages.counts[0].full or not _step(ground, pages, work, trips):
                return FULL
            state.steps += 1
        if trips.traced and state.suspect and state.steps - state.began > _VERY_LONG:
            state.suspect = 0
            return ENDED
        if not _finish(ground, work, trips):
            return FULL
    return DONE


@kernel
def advance(
    ground: Ground, pages: Pages, changes: int, work: Work, trips: Trips, taken: int, steps: int, sweeps: int
) -> tuple[int, int, int]:
    """Go on from the steps `taken` until there are that many `steps`, or this call has made that many `sweeps`.

    Returns why it stopped, the steps taken in all, and the rows of the points that hold routes.
    """
    state = work.state[0]
    if not taken:
        state.first = state.last = state.steps = state.traced = 0
    state.sweeps = sweeps
    ready = open_pages(pages, changes, sweeps) and index_labels(work, sweeps)
    outcome = _go_on(ground, pages, work, trips, steps) if ready else PAUSED
    ground.near.shortlist[0].x0 = math.inf  # The level may change before the next call.
    return outcome, state.steps, state.traced
