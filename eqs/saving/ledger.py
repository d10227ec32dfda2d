"""A saved game's tables in one array of numbers, kept in step with a world.

Every row keeps its place, so from one moment to the next few cells change, and a recording holds only those.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.saving.format import COLUMNS
from eqs.senses.learning import MOST_LOOKS
from eqs.senses.memory import Memory
from eqs.senses.tables import NAMELESS, Knowledge, Looks, is_stale
from eqs.things.members import Members

THING = (*COLUMNS["things"], "eye_x", "eye_y", "first_sense", "senses", "first_memory", "memories")
"""Its last four say which rows of the other tables are the thing's. Any other row means nothing."""
_THING, _SENSE, _MEMORY = len(THING), len(COLUMNS["senses"]), len(COLUMNS["memories"])
_FIRST_SENSE, _FIRST_MEMORY = THING.index("first_sense"), THING.index("first_memory")


class Cells(NamedTuple):
    numbers: Floats
    gaps: Annotated[NDArray[np.int32], np.int32]
    """For each cell that has changed, its place less that of the one before. These repeat, and so compress."""
    changed: Floats
    """Their new numbers."""
    tally: Ints
    """How many have changed, and the last one's place."""


class Ledger:
    """It begins as zeros, and serves for as long as it `fits`. After the tables come `spare` cells."""

    def __init__(self, memory: Memory, members: Members, spare: int = 0) -> None:
        self._known, self._things = memory.known, members.things
        self.sizes = [len(members.things), len(memory.known.sensors), len(memory.known.rows)]
        """The rows of things, senses and memories."""
        self._senses_start, self._memories_start, self.end = _ends(self.sizes)
        size = self.end + spare
        self.cells = Cells(np.zeros(size), np.empty(size, np.int32), np.empty(size), np.zeros(2, np.int64))
        self._looks: Matrix = np.empty((0, len(COLUMNS["looks"])))

    def fits(self, memory: Memory, members: Members, spare: int) -> bool:
        """Whether the world's own rows still lie where they did, and it has that many `spare` cells."""
        same = memory.known is self._known and members.things is self._things
        return same and self.end + spare <= len(self.cells.numbers)

    def enter(self, memory: Memory, members: Members, slots: Ints, since: float = -math.inf) -> Matrix:
        """Enter the things in these slots, none twice. Returns their looks `since` a time, in room that is reused."""
        looks = memory.journal.looks
        if len(self._looks) < len(looks):
            self._looks = np.empty((len(looks), len(COLUMNS["looks"])))
        given = self._known, looks, members, slots, memory.now, since, self.cells
        return self._looks[: _enter(*given, self._senses_start, self._memories_start, self._looks)]

    def take_changes(self) -> tuple[bytes, bytes]:
        """The `gaps` and the new numbers of the cells that have changed since the last call."""
        _, gaps, changed, tally = self.cells
        count = tally.item(0)
        tally.fill(0)
        return gaps[:count].tobytes(), changed[:count].tobytes()


def tables_of(
    numbers: Floats, sizes: Sequence[int], slots: Sequence[int]
) -> tuple[dict[str, Matrix], Floats]:
    """From a ledger's numbers: the tables of the things in these slots, the first as `THING`; and the spare cells."""
    things, senses, memories, spare = np.split(numbers, _ends(sizes))
    own = things.reshape(-1, _THING)[list(slots)]
    return {
        "things": own,
        "senses": _blocks(senses.reshape(-1, _SENSE), own, _FIRST_SENSE),
        "memories": _blocks(memories.reshape(-1, _MEMORY), own, _FIRST_MEMORY),
    }, spare


def _ends(sizes: Sequence[int]) -> list[int]:
    things, senses, memories = sizes
    return list(itertools.accumulate((things * _THING, senses * _SENSE, memories * _MEMORY)))


def _blocks(table: Matrix, things: Matrix, column: int) -> Matrix:
    blocks = [table[int(first) :][: int(count)] for first, count in things[:, column : column + 2].tolist()]
    if sum(map(len, blocks)) > len(table):
        raise ValueError("two things have the same rows")
    return np.concatenate([table[:0], *blocks])


@inner
def put(cells: Cells, at: int, number: float) -> int:
    """Returns the next cell's place. NaN is the same as NaN here, and -0 is not 0."""
    old = cells.numbers[at]
    same = old == number and math.copysign(1.0, old) == math.copysign(1.0, number)
    if not (same or (math.isnan(old) and math.isnan(number))):
        count, last = cells.tally[0], cells.tally[1]
        cells.numbers[at] = cells.changed[count] = number
        cells.gaps[count], cells.tally[0], cells.tally[1] = at - last, count + 1, at
    return at + 1


@inner
def _put_row(cells: Cells, at: int, row: tuple[float, ...]) -> None:
    for number in row:
        at = put(cells, at, number)


@inner
def _copy_looks(past: Looks, sensor: Row, agent: float, since: float, looks: Matrix, first: int) -> int:
    """Oldest first. Returns the end of them."""
    end, at = first, sensor.look
    while at >= 0 and past[at].time >= since and end - first < MOST_LOOKS:
        end, at = end + 1, past[at].before
    at = sensor.look
    for i in range(end - 1, first - 1, -1):
        look, out = past[at], looks[i]
        out[0], out[1], out[2], out[3], out[4] = agent, sensor.number, look.time, look.x, look.y
        out[5], out[6], out[7], out[8], at = look.ahead_x, look.ahead_y, look.range, look.cone, look.before
    return end


@kernel
def _enter(
    known: Knowledge,
    past: Looks,
    members: Members,
    slots: Ints,
    now: float,
    looks_since: float,
    cells: Cells,
    senses_start: int,
    memories_start: int,
    looks: Matrix,
) -> int:
    """Rows are in the order of `COLUMNS`, with 0 for a thing's `draws`. Returns how many looks there are."""
    look_count = 0
    for slot in slots:
        mind, member = known.minds[slot], members.things[slot]
        agent, kept = float(member.order), 0
        for number in range(mind.sensor + 1, mind.sensor + mind.sensors):
            sensor = known.sensors[number]
            sense = agent, float(sensor.number), float(sensor.kind), sensor.due
            _put_row(cells, senses_start + number * _SENSE, sense)
            since = max(looks_since, now - sensor.memory)
            look_count = _copy_looks(past, sensor, agent, since, looks, look_count)
        for row in known.rows[mind.first : mind.first + mind.count]:
            if not is_stale(row, members.things):
                thing = row.key if row.slot >= 0 else NAMELESS - 1 - row.key
                what = agent, float(row.sense), float(thing), float(row.state), float(row.kind)
                where = row.x, row.y, row.facing, row.vx, row.vy, row.time, row.level, row.rate
                _put_row(cells, memories_start + (mind.first + kept) * _MEMORY, what + where)
                kept += 1
        own = agent, 0.0, members.facings[slot], members.faced_at[slot], member.eye_x, member.eye_y
        blocks = float(mind.sensor + 1), float(mind.sensors - 1), float(mind.first), float(kept)
        _put_row(cells, slot * _THING, own + blocks)
    return look_count
