"""The start of a run, in compiled code: where its agents and anchors are, and its items.

Only anchors and generators that have a `Source` are made here, by the same inner functions as they use alone.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import is_, itemgetter
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Bools, Floats, Ints, Matrix, Row, inner
from eqs.base.tables import SPOT, SpotTable
from eqs.base.tolerance import somewhere
from eqs.base.value import same
from eqs.geometry.neighbours import room_to_search, rows_round, search_round
from eqs.parts.batch import source_of
from eqs.parts.generators.patterns import stamp
from eqs.parts.instructions import HERE, NEAR, PASSED, RECALLED, STAMPED, Source
from eqs.parts.notes import BELIEVED
from eqs.parts.params import Params, missing
from eqs.senses.memory import either
from eqs.senses.recalling import recall_places
from eqs.senses.tables import Knowledge, Rows
from eqs.things.members import Members, place_things
from eqs.things.thing import SenseKind, Thing

MOST_SOURCES = 4
"""Anchors. Any more are Python's to look up."""
POINTS, THINGS, SHORT, UNREAD = range(4)
"""What the kernel made: only points; things or percepts too; too little, for lack of room, a param or a sense."""
_NONE = -1
_A_THING = -1.2345e308  # In place of a param's x; its y is then the slot.
_SOURCE = np.dtype(
    [
        ("code", "i8"),
        ("number", "i8"),  # Of the param, or of the anchor that a pattern lies round.
        ("active", "i8"),
        ("hostile", "i8"),
        ("turned", "i8"),
        ("radius", "f8"),
    ]
)
_SourceTable = Annotated[NDArray[Any], _SOURCE]
Answers = dict[int, tuple[object, list[Any]]]
"""By its place among the sources: an anchor that is made of a function, and what that gave each agent."""


class Sources:
    """An option's anchors, numbered from 1, and its generator, as far as the kernel makes them."""

    def __init__(self, generator: object, anchors: Iterable[object], barred: list[object]) -> None:
        """The `barred` parts are left to Python."""
        self.anchors: list[object] = []
        self.params: list[Any] = []
        self.functions: dict[Any, Callable[[Thing], Any]] = {}
        """Those that anchors are made of, by the anchors' places, which stand among the names of the `params`."""
        self._fixed: dict[Any, object] = {}
        """The points and things that are anchors themselves, in the same way."""
        self.senses: list[SenseKind] = []
        """One kind, if anything is recalled."""
        self._barred = barred
        self._rows: list[tuple[float, ...]] = []
        made = source_of(generator)
        row = made and self._row(made)
        self.generator: Source | None = made if row else None
        for anchor in anchors:
            self._add(anchor)
        self._only_params = not (self.functions or self._fixed)
        self.table: _SourceTable = np.array([*self._rows, row or (_NONE, 0, 0, 0, 0, 0)], _SOURCE)
        self.pattern: Matrix = made.pattern if made and made.pattern is not None else np.empty((0, 2))
        self.near = self.generator if made and made.code == NEAR else None
        self.makes_things = bool(self.generator and self.generator.code != STAMPED)
        self.recalls_items = bool(self.generator and self.generator.code == RECALLED)
        self.recalls_places = any(row[0] == RECALLED for row in self._rows)

    def number(self, anchor: object) -> int:
        """0 for one that the kernel does not make."""
        return next((number for number, each in enumerate(self.anchors, 1) if same(anchor, each)), 0)

    def ask(self, agents: Sequence[Thing]) -> Answers:
        """Call the anchors' functions."""
        answers = {}
        for key, function in self.functions.items():
            with suppress(Exception):  # It is asked again, and so raises, only if some item gets that far.
                answers[key] = self.anchors[key], list(map(function, agents))
        return answers

    def write_params(self, params: Sequence[Params], answers: Answers | None, passed: Any, world: Any) -> int:
        """Returns how many pairs part two agents' params; or -1 unless each is a pair or a thing of `world`."""
        at = stride = 0
        values: Any = params[0]
        keys: Sequence[Any] = self.params
        if not self._only_params or len(params) > 1:
            if answers is None and all(map(is_, params, repeat(values))):
                values = {**values, **self._fixed}
            elif len(answers or ()) < len(self.functions):
                return -1
            else:
                stride, values = len(keys), self._in_turn(params, answers or {})
                keys = range(len(values))
        for key in keys:
            try:
                if isinstance(value := values[key], tuple):
                    passed[at], passed[at + 1] = value
                elif type(value) is Thing and value.world is world and value.slot >= 0:
                    if not world.physics.follow():
                        world.physics.read_poses((value.slot,))
                    passed[at], passed[at + 1] = _A_THING, value.slot
                else:
                    stride = -1
            except (ValueError, TypeError):
                stride = -1
            except KeyError:
                raise missing(key) from None
            at += 2
        return stride

    def _in_turn(self, params: Sequence[Params], answers: Answers) -> list[Any]:
        """Each agent's values, one agent after another."""
        given = {key: values for key, (_, values) in answers.items()}
        given |= {key: [value] * len(params) for key, value in self._fixed.items()}
        columns = [given[key] if key in given else map(itemgetter(key), params) for key in self.params]
        return list(chain.from_iterable(zip(*columns, strict=True)))

    def _add(self, anchor: object) -> int:
        source = None if any(same(anchor, each) for each in self._barred) else source_of(anchor)
        room = not self.number(anchor) and len(self.anchors) < MOST_SOURCES
        if room and source and source.code != NEAR and (row := self._row(source)):
            self.anchors.append(anchor)
            self._rows.append(row)
        return self.number(anchor)

    def _row(self, source: Source) -> tuple[float, ...] | None:
        number = len(self.params)
        if source.code == PASSED:
            self.params.append(key := len(self.anchors) if source.name is None else source.name)
            self.functions |= {key: source.function} if source.function else {}
            self._fixed |= {key: source.fixed} if source.fixed else {}
        elif source.code == STAMPED and not (number := self._add(source.anchor)):
            return None
        elif source.code == RECALLED:
            if self.senses and source.sense not in self.senses:
                return None
            self.senses = [source.sense]
        return (
            source.code,
            number,
            either(source.active),
            either(source.hostile),
            source.turned,
            source.radius,
        )


class Tables(NamedTuple):
    """Room for the start of a run."""

    slots: Ints  # The agents'.
    passed: Floats  # Each agent's params in turn, or one agent's for all, as pairs.
    spans: Ints  # For each agent, where its places begin and where each anchor's do; and then their end.
    starts: Ints  # Each agent's first item, and then the end.
    places: SpotTable  # Each agent's own and then its anchors', whose numbers are their `index`.
    spare: SpotTable  # As long as `places`.
    items: SpotTable
    noted: Ints  # The slots of the places, and then of the items.

    @staticmethod
    def of(agents: int, places: int, items: int) -> "Tables":
        ints = [np.empty(count, np.int64) for count in (agents, (MOST_SOURCES + 1) * agents + 1, agents + 1)]
        spots = (np.empty(count, SPOT) for count in (places, places, items))
        passed, noted = np.empty(2 * MOST_SOURCES * agents), np.empty(places + items, np.int64)
        return Tables(ints[0], passed, ints[1], ints[2], next(spots), next(spots), next(spots), noted)


Recall = tuple[Knowledge, Bools, float, Rows, Rows]
"""What the things know, which classes of sense count, the time, and room for the percepts behind the places and
behind the items, row for row."""
Near = tuple[Ints, Ints]
"""The slots that have the tag, and room for a grid."""
Start = tuple[_SourceTable, Matrix, int, int, Members, Matrix, Recall | None, Near | None]
"""The sources and their pattern; the first agent's slot, as Python writes only several; how many pairs part two
agents' params; the things and their poses; and what some sources need."""


@inner
def _number(rows: SpotTable, owner: int, note: int, believed: bool) -> None:
    """Each row has a note, counted on from this one, although only a thing or a percept uses it."""
    for i in range(len(rows)):
        rows[i].owner, rows[i].index = owner, i
        rows[i].note = note + i + BELIEVED if believed else note + i if rows[i].slot >= 0 else -1


@inner
def _passed(tables: Tables, source: Row, owner: int, stride: int) -> tuple[float, float]:
    at = 2 * (owner * stride + source.number)
    return tables.passed[at], tables.passed[at + 1]


@inner
def _recall(source: Row, agent: Ints, start: Start, first: int, are_items: bool, out: SpotTable) -> int:
    """Percepts as places or as items, from the row `first` of those."""
    _, _, _, _, members, poses, recall, _ = start
    if recall is None:
        return -1
    known, wanted, now, behind_places, behind_items = recall
    rows = (behind_items if are_items else behind_places)[first:]
    room = min(len(rows), len(out))
    return recall_places(
        known, members, poses, agent, wanted, source.active, source.hostile, now, rows[:room], out[:room]
    )


@inner
def _make_places(start: Start, owner: int, first: int, tables: Tables) -> int:
    """One agent's own place and then its anchors', from the row `first`. Returns their end, or -1 for no such sense."""
    sources, _, _, stride, members, poses, _, _ = start
    agent, end = tables.slots[owner : owner + 1], first
    for number in range(len(sources)):
        source, out = sources[number - 1], tables.places[end:]
        code, tables.spans[owner * len(sources) + number], count = source.code if number else HERE, end, 1
        if code == RECALLED:
            count = _recall(source, agent, start, end, False, out)
        elif len(out) and code == HERE:
            count = place_things(members, poses, agent, out)
        elif len(out):
            x, y = _passed(tables, source, owner, stride)
            out[0].x, out[0].y, out[0].facing, out[0].slot = x, y, 0.0, -1
            if x == _A_THING:
                tables.noted[0] = y
                count = place_things(members, poses, tables.noted[:1], out)
        if count < 0:
            return -1
        _number(out[:count], owner, 0 if code == HERE else end - first, code == RECALLED)
        for place in out[:count]:
            place.index = number
        if not number and not count:  # It is nowhere, but its first note is still itself.
            out[0].owner, out[0].slot, out[0].note, out[0].index, count = owner, agent[0], 0, _NONE, 1
        end += count
    tables.spans[(owner + 1) * len(sources)] = end
    return end


@inner
def _find_near(radius: float, slots: Ints, near: Near, start: Start, tables: Tables) -> tuple[int, int]:
    (tagged, grid), (_, _, _, _, members, poses, _, _) = near, start
    here = tables.places[: place_things(members, poses, slots, tables.places)]
    close = tables.noted[: rows_round(here, radius, poses, tagged, tables.noted)]
    pool = tables.spare[: place_things(members, poses, close, tables.spare)]
    return search_round(
        here, radius, pool, slots, grid[: room_to_search(len(slots), len(here))], tables.items
    )


@inner
def make_sources(start: Start, agents: int, tables: Tables) -> tuple[int, int, int, int]:
    """Returns what it made, how many places and items there are, and the most items of one agent."""
    sources, pattern, tables.slots[0], stride, _, _, recall, near = start
    generator, room = sources[len(sources) - 1], len(tables.items)
    places = items = most = found = 0
    if stride < 0:
        return UNREAD, 0, 0, 0
    for source in sources:
        for owner in range((agents if stride else 1) if source.code == PASSED else 0):
            x, y = _passed(tables, source, owner, stride)
            if not (somewhere(x, y) or x == _A_THING):
                return UNREAD, 0, 0, 0
    if generator.code == RECALLED and recall is not None:
        _, _, _, _, behind_items = recall
        room = min(room, len(behind_items))
    elif near is not None:
        tagged, _ = near
        if max(agents, len(tagged)) > len(tables.places):
            return SHORT, max(agents, len(tagged)), 0, 0
        found, most = _find_near(generator.radius, tables.slots[:agents], near, start, tables)
        if found > room:
            return SHORT, 0, found, most
    for owner in range(agents):
        first, out, count = places, tables.items[items:], 0
        places = _make_places(start, owner, first, tables)
        if generator.code == STAMPED:
            span = tables.spans[owner * len(sources) + generator.number :]
            count = (span[1] - span[0]) * len(pattern)
            if count <= len(out) and 0 <= places <= len(tables.places):
                stamp(tables.places[span[0] : span[1]], pattern, generator.turned == 1, out)
        elif generator.code == RECALLED:
            count = _recall(generator, tables.slots[owner : owner + 1], start, items, True, out)
        if places < 0 or count < 0:
            return UNREAD, 0, 0, 0
        while items + count < found and out[count].owner == owner:
            count += 1
        _number(out[:count], owner, places - first, generator.code == RECALLED)
        tables.starts[owner], items, most = items, items + count, max(most, count)
    tables.starts[agents] = items
    if places > len(tables.places) or items > room:
        return SHORT, places, items, most
    things = items > 0 and generator.code != STAMPED
    for i in range(places):
        tables.noted[i], things = tables.places[i].slot, things | (tables.places[i].note > 0)
    for i in range(items if generator.code != STAMPED else 0):
        tables.noted[places + i] = tables.items[i].slot
    return THINGS if things else POINTS, places, items, most
