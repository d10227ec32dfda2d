"""The forces that give dynamic bodies their velocities, and what a walk's own share of a velocity is.

A step moves bodies before it solves contacts, so a velocity set between steps would carry a body through a door or
stretch its joints. A force is applied after the move and before the solver, which then has the last word.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.geometry.tables import VX, VY, X, Y
from eqs.steering.following import length
from eqs.steering.table import ARRIVED, GRIP, HALTED, IDLE, KNOCK, LINKED, STUCK, Walkers

PUSH = np.dtype(
    [
        *((name, "f8") for name in ("force_x", "force_y")),  # Ours, of the force that waits for a step.
        *((name, "f8") for name in ("seen_x", "seen_y")),  # The velocity when that was added.
        *((name, "f8") for name in ("aim_x", "aim_y")),  # The velocity that it was to give.
        *((name, "f8") for name in ("from_x", "from_y")),  # Where it was to take effect.
        *((name, "f8") for name in ("hover_x", "hover_y")),  # Where an idle flyer is held.
        ("boost", "f8"),  # Speed added to each push, to make up for what drag takes before the next.
        ("spin", "f8"),
        ("quiet", "f8"),  # Seconds since the body was last written to.
        ("begun", "i8"),  # 0 until the first push of a walk.
    ]
)
Pushes = Annotated[NDArray[Any], PUSH]

FORCE, VELOCITY, SPIN, WEIGH = range(4)
"""What is to be done to a body. The last is to read its mass again."""
WRITE = np.dtype([("slot", "i8"), ("kind", "i8"), ("x", "f8"), ("y", "f8")])
Writes = Annotated[NDArray[Any], WRITE]


@inner
def _own_share(vx: float, vy: float, own_x: float, own_y: float) -> tuple[float, float]:
    """How much of a velocity is (own_x, own_y), or what drag has left of that."""
    squared = own_x * own_x + own_y * own_y
    share = min(max((vx * own_x + vy * own_y) / squared, 0.0), 1.0) if squared else 0.0
    return own_x * share, own_y * share


@inner
def _along_axis(walker: Row, x: float, y: float) -> tuple[float, float]:
    if walker.axis_x == 0 and walker.axis_y == 0:
        return x, y
    along = x * walker.axis_x + y * walker.axis_y
    return walker.axis_x * along, walker.axis_y * along


@inner
def _write(writes: Writes, count: int, slot: int, kind: int, x: float, y: float) -> int:
    write = writes[count]
    write.slot, write.kind, write.x, write.y = slot, kind, x, y
    return count + 1


@kernel
def plan_writes(
    walkers: Walkers,
    pushes: Pushes,
    slots: Ints,
    poses: Matrix,
    writes: Writes,
    step: float,
    span: float,
    passed: float,
    hedged: bool,
    doze: float,
    gravity_x: float,
    gravity_y: float,
) -> tuple[int, int]:
    """List what has to be done to the bodies. Returns how much that is, and the set of its kinds, in bits.

    The next `step` is expected to be that long, and the order to hold for `span`. The space has been stepped for
    `passed` seconds since the last order. A body that is left alone for `doze` seconds may fall asleep.
    """
    count, sag = 0, length(gravity_x, gravity_y) * span * span
    for slot in slots:
        walker, push = walkers[slot], pushes[slot]
        hovers = walker.state == IDLE and walker.flies and walker.mass > 0 and sag > 0
        if (walker.state == IDLE and not hovers) or walker.state == LINKED or walker.driven:
            continue
        vx, vy = poses[slot, VX], poses[slot, VY]
        if passed:
            push.force_x = push.force_y = 0.0
        push.quiet += passed
        if (walker.turn_rate or walker.spun) and (walker.spin or push.spin or walker.mass):
            push.spin, count = walker.spin, _write(writes, count, slot, SPIN, walker.spin, 0.0)
        if walker.mass == 0 or walker.at_once:
            if vx != walker.vx or vy != walker.vy:
                count = _write(writes, count, slot, VELOCITY, walker.vx, walker.vy)
            push.seen_x, push.seen_y, push.begun = walker.vx, walker.vy, 0
            continue
        x, y = poses[slot, X] + vx * step, poses[slot, Y] + vy * step
        vx, vy = _along_axis(walker, vx, vy)
        if passed and push.begun:
            own_x, own_y = _own_share(vx, vy, push.aim_x, push.aim_y)
            if length(vx - own_x, vy - own_y) > KNOCK * walker.speed + push.boost and not walker.knocked:
                walker.knocked, count = True, _write(writes, count, slot, WEIGH, 0.0, 0.0)
            if not (hedged or hovers):
                _learn_drag(walker, push, x, y, vx, vy, passed)
        push.seen_x, push.seen_y, push.from_x, push.from_y, push.begun = vx, vy, x, y, 1
        if walker.event == ARRIVED or walker.event == STUCK or walker.event == HALTED:
            push.aim_x, push.aim_y = vx, vy
            continue
        # A flyer falls between pushes, so its speed over a whole frame is not what it has at the end of one.
        fall_x, fall_y = gravity_x * walker.flies, gravity_y * walker.flies
        dx, dy = _change(walker, push, vx - fall_x * (span - step) / 2, vy - fall_y * (span - step) / 2, span)
        dx, dy = dx - fall_x * span, dy - fall_y * span
        if hovers:
            back_x, back_y = _way_back(push, x, y, sag)
            dx, dy, push.boost = dx + back_x / (2 * span), dy + back_y / (2 * span), 0.0
        if length(dx, dy) < 1e-6 * walker.speed + 1e-4 * length(vx, vy):
            dx = dy = 0.0
        force_x, force_y = dx * walker.mass / step, dy * walker.mass / step
        if force_x != push.force_x or force_y != push.force_y or push.quiet > doze:
            count = _write(writes, count, slot, FORCE, force_x - push.force_x, force_y - push.force_y)
            push.force_x, push.force_y, push.quiet = force_x, force_y, 0.0
    kinds = 0
    for write in writes[:count]:
        kinds |= 1 << write.kind
    return count, kinds


@inner
def _way_back(push: Row, x: float, y: float, sag: float) -> tuple[float, float]:
    """To where a flyer hovers. It would creep if the game gave it a gravity of its own, but it may be moved."""
    if not length(push.hover_x - x, push.hover_y - y) < 8 * sag:
        push.hover_x, push.hover_y = x, y
    return push.hover_x - x, push.hover_y - y


@inner
def _learn_drag(walker: Row, push: Row, x: float, y: float, vx: float, vy: float, passed: float) -> None:
    """Set the boost from how far the last push took the body."""
    aimed = length(push.aim_x, push.aim_y)
    if aimed == 0 or walker.knocked:
        push.boost = 0.0
        return
    dx, dy = push.aim_x / aimed, push.aim_y / aimed
    short = aimed - ((x - push.from_x) * dx + (y - push.from_y) * dy) / passed
    lost = aimed + push.boost - (vx * dx + vy * dy)
    # Only drag is made up for. Leaning harder on an obstacle would end in a lunge when it gives.
    most = walker.speed if walker.leaning else push.boost + walker.speed * max(0.25, 2 * passed)
    push.boost = max(min(min(push.boost + short, lost), min(most, 20 * walker.speed)), 0.0)


@inner
def _change(walker: Row, push: Row, vx: float, vy: float, span: float) -> tuple[float, float]:
    """The change of velocity to push for."""
    wanted_x, wanted_y = _along_axis(walker, walker.vx, walker.vy)
    dx, dy = wanted_x - vx, wanted_y - vy
    change, last = length(dx, dy), length(push.aim_x, push.aim_y)
    most = span * (min(walker.accel, GRIP * walker.speed) if walker.knocked else walker.accel)
    if walker.turn_rate and not walker.knocked:  # Its tracks do not slip as it turns.
        most += abs(walker.spin) * span * walker.speed
    if change > most and (walker.knocked or not walker.braces):
        dx, dy = dx * most / change, dy * most / change
    else:
        walker.knocked = False
    push.aim_x, push.aim_y = vx + dx, vy + dy
    aimed = length(push.aim_x, push.aim_y)
    if aimed < last:
        push.boost *= math.sqrt(aimed / last)  # A slide's length goes with the square of its speed.
    boost = push.boost / aimed if aimed else 0.0
    return dx + push.aim_x * boost, dy + push.aim_y * boost


@kernel
def left_over(
    walkers: Walkers, pushes: Pushes, slot: int, vx: float, vy: float, stepped: bool
) -> tuple[float, float, bool]:
    """A body's velocity without its walk's share, and whether its spin is the walk's."""
    walker, push = walkers[slot], pushes[slot]
    own_x, own_y = (push.aim_x, push.aim_y) if stepped and push.begun else (push.seen_x, push.seen_y)
    if walker.knocked:
        own_x, own_y = walker.vx, walker.vy
    driven_x, driven_y = _along_axis(walker, vx, vy)
    own_x, own_y = _own_share(driven_x, driven_y, own_x, own_y)
    too_little = 0.1 * walker.speed + push.boost  # To be a knock.
    if length(driven_x - own_x, driven_y - own_y) < too_little:
        own_x, own_y = driven_x, driven_y
    return vx - own_x, vy - own_y, walker.turn_rate != 0


@kernel
def write_batch(writes: Writes, kind: int, listed: Ints, rows: Ints, values: Floats) -> None:
    """Put the writes of one kind into the `values` of the bodies whose slots are `listed`. `rows` is room, by slot."""
    for write in writes:
        rows[write.slot] = -1
    for row in range(len(values) // 2):
        if listed[row] >= 0:
            rows[listed[row]] = row
    for write in writes:
        if write.kind == kind and rows[write.slot] >= 0:
            at = 2 * rows[write.slot]
            values[at] = write.x + (values[at] if kind == FORCE else 0.0)
            values[at + 1] = write.y + (values[at + 1] if kind == FORCE else 0.0)
