"""The chart of floors and their exits, which is filled in as searches need it, and a search's own tables."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Row, inner


def _table(floats: str, wholes: str) -> np.dtype[Any]:
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in wholes.split()])


FLOOR = _table(
    "u0 u1 h0 slope "  # A straight stretch of an obstacle's top that no other covers.
    "foot "  # How far below `h0` the body touches the ground at `u0`.
    "left right low",  # The ground on which its exits depend. `low` is -inf over a pit.
    "row firm alive "  # Its obstacle; as its edge has it; and 0 once that has been cut anew.
    "slide "  # 1 if the walker can only go down it.
    "walled0 walled1 "  # Whether another obstacle cuts it short at either end.
    "first_exit exits epoch depends "  # `depends` is a hash of the loose shapes over that ground.
    "visit label place "  # The last search that came by, with the heads of its lists of labels and places here.
    "priced tolls samples "  # The search for which `tolls[tolls:]` holds the cost up to each of `samples + 1` points.
    "age closures",  # A bit for each closure of that age that holds it.
)

STEP, FALL, DROP, JUMP = range(4)
"""An exit's kind. A fall goes straight down from a ledge, and a drop runs off it."""

UNTRIED, OPEN, SHUT = range(3)

EXIT = np.dtype(
    [
        # The two floors' nearest points, and a bound on the length, which are known before it is tried.
        *[(name, "f8") for name in ("near_u", "far_u", "least")],
        *[(name, "i4") for name in ("floor", "path")],  # Where it leads; and how, once it is open.
        *[(name, "i2") for name in ("kind", "way", "state")],  # `way` is 1 or -1 along u.
    ],
    align=True,
)

PATH = _table(
    "from_u to_u length "  # Where the walker leaves one floor and has the next, run-up and run-out included.
    "u h climb run rise lift "  # The flight between: straight up, and then an arc.
    "toll",
    "priced",  # The search for which that is its cost.
)

START, OWN_START, OTHERS_START, POINT, THING, LINK_END = range(6)
"""A place's kind. There is a start for each `starter` of a trip."""

PLACE = _table(
    "x y length "  # As given. `length` is that of a link that starts here.
    "seen_vx seen_vy "  # The velocity of its body, if that has been `seen` there.
    "u h vu vh fallen "  # On its floor, and the velocity and length of the fall that takes it there.
    "cost",
    "kind slot other "  # The place to which a link leads from here, or -1.
    "keen "  # 1 for a goal that wants the nearest floor, if it has no way.
    "seen floor buried next label",
)

LABEL = _table(
    "u cost",  # Where, and at what cost, a search has come onto a floor.
    "floor parent via next",  # `via` is an exit, or else -1 less the place at which a link began.
)

ENTRY = np.dtype(
    [
        *[(name, "f8") for name in ("key", "tie", "cost")],
        *[(name, "i4") for name in ("label", "via", "tried")],
    ],
    align=True,
)

STATE = _table(
    "limit worst cap u0 h0 u1 h1 "  # No goal costs more than `worst`. The box holds them all.
    "haste "  # The share by which it then overrates what is still to go.
    "passed",  # The highest key so far: a goal that costs less is final.
    "epoch scenery "  # The epoch moves on when the hash of the scenery changes.
    "floors exits paths waste full "  # The rows in use, those that are void, and whether a table has run out.
    "age closures links "  # A closure is all that could be reached from some start, with those links.
    "hurries "  # Whether a long search may give up the very cheapest route for one that it finds sooner.
    "visit priced labels entries missing cut useful",
)

Floors = Annotated[NDArray[Any], FLOOR]
Exits = Annotated[NDArray[Any], EXIT]
Paths = Annotated[NDArray[Any], PATH]
Places = Annotated[NDArray[Any], PLACE]
Labels = Annotated[NDArray[Any], LABEL]
Entries = Annotated[NDArray[Any], ENTRY]
States = Annotated[NDArray[Any], STATE]


class Tables(NamedTuple):
    states: States  # Of one row.
    floors: Floors
    exits: Exits
    paths: Paths
    labels: Labels
    queue: Entries
    covers: Entries  # Room to sort the stretches of an edge that other obstacles cover.
    tolls: Floats


@inner
def height_on(floor: Row, u: float) -> float:
    height: float = floor.h0 + (u - floor.u0) * floor.slope
    return height


@inner
def open_exit(tables: Tables, way_off: Row) -> Row:
    """Give an exit the next row of the paths, and return that."""
    state = tables.states[0]
    way_off.state, way_off.path = OPEN, state.paths
    if state.paths < len(tables.paths) - 1:
        state.paths += 1
    else:
        state.full = 1
    tables.paths[way_off.path].priced = 0
    return tables.paths[way_off.path]
