"""The tables that hold what every agent of a world senses and remembers.

An agent has a mind, by its slot. That names a run of sensors, and a block of rows that is sorted by key,
then by sense, then by layer. So all that an agent knows of one thing lies together, in the things' order.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Bools, Floats, Ints, Row, inner
from eqs.things.members import MemberTable
from eqs.things.questions import Answers

FOLLOWED, FRESH, LOST, GLIMPSED, AWARE, HARMED = range(6)
"""A row's state. The first three are percepts, the surest first: of a thing in view, of a clue that is sensed
now, and of the past. The next two hold the awareness of a thing, before and after it is noticed. The last
is one hit."""

PERCEPT, AWARENESS, HARM = range(3)
"""The layers: one sense has at most one row of a thing in each of the first two."""

NAMELESS = 1 << 52
"""Keys from here on stand for places, such as that of a noise with no source."""

ROW = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("facing", "f8"),
        ("vx", "f8"),
        ("vy", "f8"),
        ("time", "f8"),  # When it was last sensed.
        ("level", "f8"),  # The awareness at that time, or the amount of a hit.
        ("rate", "f8"),  # How fast the awareness changes.
        ("key", "i8"),  # The thing's order.
        ("slot", "i4"),  # The thing's slot, or -1.
        ("sense", "i4"),  # The sensor's number among its agent's. Once recalled, its class's number.
        ("kind", "i4"),  # The number of a noise's kind.
        ("state", "i2"),
        ("renewed", "i1"),  # 1 if the look in progress has found it.
        ("hostile", "i1"),  # Filled in when it is recalled.
    ]
)
NO_KIND, GLIMPSE = range(2)
"""The first kinds."""

MIND = np.dtype(
    [
        ("first", "i8"),  # Its rows are rows[first : first + count].
        ("count", "i8"),
        ("room", "i8"),
        ("sensor", "i8"),  # Its sensors are sensors[sensor : sensor + sensors].
        ("sensors", "i8"),
        ("lapses", "f8"),  # It forgets nothing before this time.
    ]
)

PASSIVE, POLLED, SIGHT = range(3)
"""Who works a sensor: nobody, as the world tells it; its class's `detect`; or the kernel that looks."""

SENSOR = np.dtype(
    [
        ("agent", "i8"),  # Its slot.
        ("number", "i8"),  # Among the agent's sensors. Number 0 holds what `thing.remember` tells it.
        ("kind", "i8"),  # The number of its class.
        ("mode", "i8"),
        ("due", "f8"),
        ("interval", "f8"),
        ("phase", "f8"),  # The share of its interval that it waits, once, to fall out of step with others.
        ("memory", "f8"),
        # The rest is a sight's.
        ("range", "f8"),
        ("lose_range", "f8"),
        ("cone", "f8"),  # The cosine of half its field of view.
        ("exposure", "f8"),  # 0 to look at the middle only.
        ("rate", "f8"),  # 1 / notice.
        ("look", "i8"),  # The row of its latest look, or -1.
    ]
)

LOOK = np.dtype(
    [
        ("time", "f8"),
        ("x", "f8"),  # The eye.
        ("y", "f8"),
        ("ahead_x", "f8"),  # Its facing, as a unit vector.
        ("ahead_y", "f8"),
        ("range", "f8"),
        ("cone", "f8"),
        ("before", "i8"),  # The row of the same sensor's look before, or -1.
    ]
)

NOTICED, WENT, FORGOTTEN, SUSPECTED = range(4)
EVENT = np.dtype([("what", "i8"), ("sensor", "i8"), ("key", "i8")])

ROWS, EVENTS, LOOKS, WANTED = range(4)
"""In `used`: how much of three tables is taken, and the room that a kernel lacked when it stopped short."""

NEXT_TURN, NEXT_LAPSE = range(2)
"""In `clock`: no sensor is due, and nothing is forgotten, before these times."""

Rows = Annotated[NDArray[Any], ROW]
Minds = Annotated[NDArray[Any], MIND]
Sensors = Annotated[NDArray[Any], SENSOR]
Looks = Annotated[NDArray[Any], LOOK]
Events = Annotated[NDArray[Any], EVENT]


class Knowledge(NamedTuple):
    """All that it takes to recall."""

    rows: Rows
    minds: Minds
    sensors: Sensors


class Journal(NamedTuple):
    """What else learning writes to."""

    events: Events
    looks: Looks
    used: Ints
    clock: Floats
    answers: Answers
    changes: Ints  # By slot: how often those were cleared.
    sensed: Bools  # By slot: whether anyone has ever known of the thing.


@inner
def layer_of(state: int) -> int:
    return PERCEPT if state <= LOST else AWARENESS if state <= AWARE else HARM


@inner
def is_stale(row: Row, things: MemberTable) -> bool:
    """A removed thing's rows stay until the next update, so that a removal need not visit everyone."""
    stale: bool = row.slot >= 0 and things[row.slot].order != row.key
    return stale


@inner
def first_of(rows: Rows, mind: Row, key: int) -> int:
    """A mind's first row with this key or a later one."""
    low: int = mind.first
    high = low + mind.count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows[middle].key < key else (low, middle)
    return low


@inner
def find(rows: Rows, mind: Row, key: int, sense: int, layer: int) -> tuple[int, bool]:
    """Where such a row belongs, and whether it is there."""
    at, end = first_of(rows, mind, key), mind.first + mind.count
    while at < end and rows[at].key == key:
        ahead = 3 * (rows[at].sense - sense) + layer_of(rows[at].state) - layer
        if ahead >= 0:
            return at, ahead == 0
        at += 1
    return at, False


@inner
def awareness_at(row: Row, now: float) -> float:
    level: float = row.level + row.rate * (now - row.time)
    return min(max(level, 0.0), 1.0)
