"""The owner of the senses' tables. It makes room in them, and turns rows into objects when someone reads one."""

import math
import struct
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import starmap
from typing import Any, Literal, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Floats, Ints
from eqs.base.tables import SPOT, SpotTable, grown
from eqs.geometry.physics import Physics
from eqs.senses import learning, recalling
from eqs.senses.others import Hits
from eqs.senses.recalling import EITHER
from eqs.senses.tables import (
    EVENT,
    EVENTS,
    FOLLOWED,
    FRESH,
    LOOK,
    LOOKS,
    MIND,
    NO_KIND,
    ROW,
    ROWS,
    SENSOR,
    WANTED,
    Journal,
    Knowledge,
    Looks,
    Rows,
)
from eqs.things.questions import MOST_QUESTIONS, UNKNOWN
from eqs.things.roster import Roster
from eqs.things.thing import TOLD, Percept, Sense, SenseKind, Thing, checked_kind

Change = Literal["noticed", "lost", "forgotten", "suspected"]
CHANGES: tuple[Change, ...] = ("noticed", "lost", "forgotten", "suspected")
"""By their numbers in the table of events."""

_PACK = struct.Struct("8dq3ih2b").pack
_AHEAD = 512
_NO_ROWS: Rows = np.empty(0, ROW)


class Event(NamedTuple):
    """A change in what an agent knows, as `world.events` lists them.

    Attributes:
        kind: "suspected", "noticed", "lost" or "forgotten".
        agent: Who it happened to.
        thing: What it was about; None for a noise that had no source.
        sense: The class of the sense.
    """

    kind: Change
    agent: Thing
    thing: Thing | None
    sense: type[Sense]


def finding(
    thing: Thing | None,
    state: int,
    at: Point = (0.0, 0.0),
    time: float = 0.0,
    *,
    facing: float = 0.0,
    velocity: Point = (0.0, 0.0),
    level: float = 0.0,
    rate: float = 0.0,
    kind: int = NO_KIND,
) -> tuple[Any, ...]:
    """A row for `learn`. A grenade is heard although it is gone, but it can no longer be known."""
    key, slot = (-1, -1) if thing is None else (thing.order, thing.slot)
    return *at, facing, *velocity, time, level, rate, key, slot, 0, kind, state, 0, 0


def rows_from(findings: Iterable[tuple[Any, ...]]) -> Rows:
    return np.frombuffer(bytearray().join(starmap(_PACK, findings)), ROW)


class Memory:
    """It lives in the world and not on the things, so that pickling a crowd does not recurse through it."""

    def __init__(self, physics: Physics, roster: Roster) -> None:
        self.now = 0.0
        self.known = Knowledge(np.zeros(64, ROW), np.zeros(0, MIND), np.zeros(0, SENSOR))
        self.journal = Journal(
            np.zeros(64, EVENT),
            np.zeros(64, LOOK),
            np.zeros(4, np.int64),
            np.full(2, math.inf),
            np.zeros((0, MOST_QUESTIONS), np.uint8),
            np.zeros(0, np.int64),
            np.zeros(0, np.bool_),
        )
        self.sensors: list[tuple[Thing, Sense | None]] = []
        """By number; None for the one that scripts tell."""
        self.classes: list[type[Sense]] = [TOLD]
        self.kinds: list[Hashable] = [None, "glimpse"]
        self.by_order: dict[int, Thing] = {}
        """With the removed things, until they are forgotten."""
        self._physics, self._roster = physics, roster
        self._numbers: dict[Hashable, int] = {TOLD: 0}
        self._kind_numbers = {kind: number for number, kind in enumerate(self.kinds)}
        self._wanted: dict[SenseKind, Bools] = {}
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # Runs of sensors, by length.
        self._recalled: Rows = np.zeros(16, ROW)
        self._answered_at = [math.nan] * MOST_QUESTIONS
        self._usual = 8  # How many percepts to make room for, for each agent of a batch.
        self._events: list[Event] = []
        self._unread = b""  # The rest of the last update's events.
        self._coming: list[Event] = []  # The next update's, before those in the table.

    def add_sensors(
        self, agent: Thing, senses: Sequence[Sense | None], rows: Sequence[tuple[float, ...]]
    ) -> range:
        """Give a mind a new run of sensors. `rows` holds their columns from `mode` on."""
        count, slot = len(senses), agent.slot
        first = self._free[count].pop() if self._free[count] else len(self.sensors)
        self.sensors[first : first + count] = [(agent, sense) for sense in senses]
        rows_, minds, sensors = self.known
        if slot >= len(minds) or first + count > len(sensors):
            self.known = Knowledge(rows_, grown(minds, slot + 1), grown(sensors, first + count))
            journal = self.journal
            self.journal = journal._replace(
                answers=grown(journal.answers, slot + 1),
                changes=grown(journal.changes, slot + 1),
                sensed=grown(journal.sensed, slot + 1),
            )
            self._roster.questions.clear()
            _, minds, sensors = self.known
        for number, (sense, row) in enumerate(zip(senses, rows, strict=True)):
            sensors[first + number] = (
                slot,
                number,
                0 if sense is None else self._class_number(type(sense)),
                *row,
            )
        minds[slot] = 0, 0, 0, first, count, math.inf
        self.by_order[agent.order] = agent
        self._change_mind(slot)
        return range(first, first + count)

    def _change_mind(self, slot: int) -> None:
        self.journal.answers[slot] = UNKNOWN
        self.journal.changes[slot] += 1

    def remove_sensors(self, agent: Thing) -> None:
        """Empty a mind."""
        self._read_events()
        numbers = self.sensors_of(agent)
        self._free[len(numbers)].append(numbers.start)
        self.sensors[numbers.start : numbers.stop] = [(None, None)] * len(numbers)  # type: ignore[list-item]
        self.known.sensors["look"][numbers.start : numbers.stop] = -1
        self.known.minds[agent.slot] = 0, 0, 0, 0, 0, math.inf

    def sensors_of(self, agent: Thing) -> range:
        *_, first, count, _ = self.known.minds.item(agent.slot)
        return range(first, first + count)

    def rows_of(self, agent: Thing) -> Rows:
        first, count, *_ = self.known.minds.item(agent.slot)
        return self.known.rows[first : first + count]

    def followed(self, agent: Thing) -> list[int]:
        """The slots of the things that an agent has in view."""
        rows = self.rows_of(agent)[["slot", "state"]].tolist()
        return [slot for slot, state in rows if state == FOLLOWED and slot in self._roster.by_slot]

    def set_rows(self, agent: Thing, rows: Rows) -> None:
        """Replace all that an agent knows."""
        rows, used = rows[np.lexsort([rows["state"], rows["sense"], rows["key"]])], self.journal.used
        used[WANTED] = len(rows)
        self.make_room()
        first, numbers = used.item(ROWS), self.sensors_of(agent)
        self.known.rows[first : first + len(rows)] = rows
        self.known.minds[agent.slot] = first, len(rows), len(rows), numbers.start, len(numbers), -math.inf
        used[ROWS] += len(rows)
        self._change_mind(agent.slot)
        self.journal.sensed[rows["slot"][rows["slot"] >= 0]] = True
        self.journal.clock[:] = -math.inf

    def set_looks(self, sensors: Ints, looks: Looks) -> None:
        """Replace all past looks with these, each by one of the `sensors`."""
        order = np.lexsort([looks["time"], sensors])
        sensors, looks = sensors[order], grown(looks.take(order), 2 * len(looks) + 64)
        rows = np.arange(len(sensors))
        looks["before"][rows] = np.where(np.diff(sensors, prepend=-1) == 0, rows - 1, -1)
        latest = np.diff(sensors, append=-1) != 0
        self.known.sensors["look"][sensors[latest]] = rows[latest]
        self.journal, self.journal.used[LOOKS] = self.journal._replace(looks=looks), len(sensors)

    def _class_number(self, kind: type[Sense]) -> int:
        if kind not in self._numbers:
            self._numbers[kind] = len(self.classes)
            self.classes.append(kind)
            self._wanted.clear()
        return self._numbers[kind]

    def kind_number(self, kind: Hashable) -> int:
        if kind not in self._kind_numbers:
            self._kind_numbers[kind] = len(self.kinds)
            self.kinds.append(kind)
        return self._kind_numbers[kind]

    def make_room(self) -> None:
        """For what a kernel lacked when it stopped short."""
        (rows, minds, sensors), (events, looks, used, *_) = self.known, self.journal
        wanted = used.item(WANTED)
        if used[ROWS] + wanted > len(rows):
            packed = np.zeros(2 * (int(minds["count"].sum()) + wanted) + len(minds), ROW)
            used[ROWS] = learning.repack_rows(minds, rows, packed)
            self.known = Knowledge(packed, minds, sensors)
        if used[LOOKS] == len(looks):
            packed = np.zeros(len(looks), LOOK)
            used[LOOKS] = learning.repack_looks(sensors[: len(self.sensors)], looks, self.now, packed)
            looks = grown(packed, 2 * used.item(LOOKS) + len(sensors))
        self.journal = self.journal._replace(events=grown(events, used.item(EVENTS) + wanted), looks=looks)

    def learn(
        self,
        sensors: Ints,
        findings: Rows = _NO_ROWS,
        *,
        teller: int = -1,
        ends_look: bool = False,
        dt: float = 0.0,
    ) -> None:
        done, given = (
            0,
            (self._roster.members, self._physics.shapes.poses, findings, teller, ends_look, self.now, dt),
        )
        while (done := learning.learn(self.known, self.journal, *given, sensors, done)) < len(sensors):
            self.make_room()

    def lapse(self, purge: bool = False) -> None:
        done, things, agents = 0, self._roster.members.things, self._roster.everyone().slots
        while (done := learning.lapse(self.known, self.journal, things, self.now, purge, agents, done)) < len(
            agents
        ):
            self.make_room()
        if purge:
            self._read_events()

    def wanted(self, sense: SenseKind) -> Bools:
        """For each class of sense, whether it is of that kind."""
        try:
            return self._wanted[sense]
        except (KeyError, TypeError):
            wanted = np.array([issubclass(kind, checked_kind(sense) or Sense) for kind in self.classes])
            return self._wanted.setdefault(sense, wanted)

    def recall(self, agent: Thing, sense: SenseKind, active: bool | None, hostile: bool | None) -> Rows:
        """An agent's percepts, in room that the next call reuses. Things in view are where the last look found them."""
        asked = (
            self.known,
            self._roster.members,
            agent.slot,
            self.wanted(sense),
            either(active),
            either(hostile),
            self.now,
        )
        while (count := recalling.recall(*asked, self._recalled)) > len(self._recalled):
            self._recalled = np.zeros(2 * count, ROW)
        if count < 0:
            raise _lacks(agent, sense)
        return self._recalled[:count]

    def answer_ahead(
        self, slot: int, column: int, sense: SenseKind, active: bool | None, hostile: bool | None
    ) -> None:
        """Fill in a question's column for those whose trees are likely to ask it next.

        Once after each update, that is everyone. Later it is the next slots, so that a call does not grow with a crowd.
        """
        asked = self.wanted(sense), either(active), either(hostile), self.journal.answers, column
        first, end = (
            (slot + 1, slot + _AHEAD) if self._answered_at[column] == self.now else (0, len(self.known.minds))
        )
        self._answered_at[column] = self.now
        recalling.answer(self.known, self._roster.members, *asked, first, end)

    def recall_places(
        self, agents: Ints, sense: SenseKind, active: bool | None, hostile: bool | None
    ) -> tuple[Rows, SpotTable]:
        """The percepts of the agents in these slots, as rows and as places, on a refreshed world."""
        asked = self.known, self._roster.members, self._physics.shapes.poses, agents, self.wanted(sense)
        room = self._usual * len(agents)
        while True:
            rows, spots = np.empty(room, ROW), np.empty(room, SPOT)
            count = recalling.recall_places(*asked, either(active), either(hostile), self.now, rows, spots)
            if count < 0:
                raise _lacks(self._roster.by_slot[agents.item(-1 - count)], sense)
            if count <= room:
                return rows[:count], spots[:count]
            room, self._usual = count, min(2 * count // len(agents), 128)

    def ages(self, items: SpotTable, agents: Ints, sense: SenseKind, active: bool | None) -> Floats:
        """For items of the agents in these slots; NaN for those that they do not know of in that way."""
        out, things, wanted = np.empty(len(items)), self._roster.members.things, self.wanted(sense)
        if (
            lacking := recalling.ages(
                self.known, things, items, agents, wanted, either(active), self.now, out
            )
        ) >= 0:
            raise _lacks(self._roster.by_slot[lacking], sense)
        return out

    def harms(self, items: SpotTable, agents: Ints) -> Floats:
        out, things = np.empty(len(items)), self._roster.members.things
        if (lacking := recalling.harms(self.known, things, items, agents, self.wanted(Hits), out)) >= 0:
            raise _lacks(self._roster.by_slot[lacking], Hits)
        return out

    def percept(self, row: tuple[Any, ...], thing: Thing | None, now: float) -> Percept:
        """Of a row that was recalled at the time `now`."""
        x, y, facing, vx, vy, time, _, _, _, _, sense, kind, state, _, hostile = row
        seen = state <= FRESH, hostile == 1, now - time, facing
        return Percept(thing, (x, y), *seen, self.classes[sense], (vx, vy), self.kinds[kind])

    def percepts(
        self, agent: Thing, sense: SenseKind, active: bool | None, hostile: bool | None
    ) -> list[Percept]:
        return list(map(self._as_of_now, self.recall(agent, sense, active, hostile).tolist()))

    def percept_of(self, agent: Thing, thing: Thing) -> Percept | None:
        """The newest, by any sense."""
        rows = [] if agent.slot < 0 else self.recall(agent, None, None, None).tolist()
        return next((self._as_of_now(row) for row in rows if row[_KEY] == thing.order), None)

    def _as_of_now(self, row: tuple[Any, ...]) -> Percept:
        thing = None if row[_SLOT] < 0 else self._roster.by_slot[row[_SLOT]]
        if thing is not None and row[_STATE] == FOLLOWED:
            row = *thing.position, thing.facing, *thing.body.velocity, *row[_TIME:]
        return self.percept(row, thing, self.now)

    @property
    def events(self) -> list[Event]:
        """Of the last update."""
        if self._unread:
            self._events += self._as_events(np.frombuffer(self._unread, EVENT))
            self._unread = b""
        return self._events

    def publish(self) -> None:
        """End an update: what has happened since the last one becomes `events`."""
        count = self.journal.used.item(EVENTS)
        if count or self._coming or self._events or self._unread:
            self._events, self._coming = self._coming, []
            self._unread, self.journal.used[EVENTS] = self.journal.events[:count].tobytes(), 0

    @property
    def coming(self) -> list[Event]:
        """What has happened since the last update."""
        if self.journal.used.item(EVENTS):
            self._read_events()
        return self._coming

    def _read_events(self) -> None:
        """Make objects of them, before a sensor or a thing that they name goes."""
        self._events = self.events
        if count := self.journal.used.item(EVENTS):
            self._coming += self._as_events(self.journal.events[:count])
            self.journal.used[EVENTS] = 0

    def _as_events(self, table: Any) -> list[Event]:
        events: list[Event] = []
        for what, sensor, key in table.tolist():
            agent, sense = self.sensors[sensor]
            event = CHANGES[what], agent, self.by_order.get(key), TOLD if sense is None else type(sense)
            events.append(tuple.__new__(Event, event))
        return events


_TIME, _KEY, _SLOT, _STATE = map((ROW.names or ()).index, ("time", "key", "slot", "state"))


def either(flag: bool | None) -> int:
    return EITHER if flag is None else 1 if flag else 0


def _lacks(agent: Thing, sense: SenseKind) -> ValueError:
    name = getattr(sense, "__name__", "")
    return ValueError(f"{agent!r} has no {name} sense: add it with senses=[{name}(...)]")
