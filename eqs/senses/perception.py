"""All the senses of one world: letting them look, and answering what each agent knows."""

import math
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from eqs.base.callbacks import Errors
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.streams import stagger
from eqs.base.tables import SpotTable, grown
from eqs.geometry.geometry import Geometry
from eqs.navigation.navigator import Navigator
from eqs.senses import looking, recalling
from eqs.senses.broadcasts import Broadcasts
from eqs.senses.learning import ALMOST
from eqs.senses.looking import Crowd
from eqs.senses.memory import Event, Memory, finding, rows_from
from eqs.senses.others import PassiveSense
from eqs.senses.polling import poll
from eqs.senses.sight import Sight, needs_python, rate_of
from eqs.senses.sound import Acoustics
from eqs.senses.tables import LOST, NEXT_LAPSE, NEXT_TURN, PASSIVE, POLLED, SIGHT, Rows
from eqs.senses.views import Scenery
from eqs.things.questions import NO, UNCOUNTED, YES
from eqs.things.roster import Roster
from eqs.things.thing import TOLD, Sense, SenseKind, Thing

_LEARN = np.empty(0, np.int64)  # In place of room for lists, it has a look taken in.
_TOLD_FOR = 10.0  # Seconds that an agent with no senses remembers what a script tells it.


class Perception:
    def __init__(self, geometry: Geometry, paths: Navigator, roster: Roster) -> None:
        self.memory = Memory(geometry.physics, roster)
        self.broadcasts = Broadcasts(
            geometry.physics, roster, self.memory, Acoustics(geometry, paths, roster)
        )
        self.last_dt = 0.0
        self.wipes = 0
        """How often an agent has been made to forget its past looks."""
        self._physics, self._roster, self._blocking = geometry.physics, roster, geometry.blocking("sight")
        self._holding: set[int] = set()  # The polled sensors that may hold something active.
        self.gone: list[int] = []  # The orders of the things that others have yet to forget.
        self._reads_outlines = False  # Otherwise a look needs no actor's shapes, only its place.
        self._turns = np.zeros(0, np.int64)
        self._crowd = Crowd.of(self._turns)

    def add(self, agent: Thing, senses: Sequence[Sense]) -> None:
        told_for = max((sense.memory for sense in senses), default=_TOLD_FOR)
        rows = [_columns(None, agent, told_for), *(_columns(sense, agent, sense.memory) for sense in senses)]
        numbers = self.memory.add_sensors(agent, [None, *senses], rows)
        if senses:
            self.memory.journal.clock[NEXT_TURN] = -math.inf
            self._turns = grown(self._turns, 2 * len(self.memory.sensors))
            for number, sense in zip(numbers[1:], senses, strict=True):
                self.broadcasts.add(number, agent, sense)
                self._reads_outlines |= isinstance(sense, Sight) and sense.exposure is not None

    def remove(self, thing: Thing) -> None:
        self._strip(thing)
        if self.memory.journal.sensed[thing.slot]:
            self.memory.journal.sensed[thing.slot] = False
            self.gone.append(thing.order)
            self._roster.questions.changes = UNCOUNTED
        else:
            del self.memory.by_order[thing.order]

    def _strip(self, agent: Thing) -> None:
        for number in self.memory.sensors_of(agent)[1:]:
            self.broadcasts.remove(number)
            self._holding.discard(number)
        self.memory.remove_sensors(agent)

    def senses(self, agent: Thing) -> tuple[Sense, ...]:
        sensors = self.memory.sensors
        return tuple(
            sense for number in self.memory.sensors_of(agent) if (sense := sensors[number][1]) is not None
        )

    def change_senses(self, agent: Thing, senses: Sequence[Sense]) -> None:
        """A new sense takes over the memory of an equal one, or else of one of its class."""
        memory, old = self.memory, dict(enumerate(self.senses(agent), 1))
        heirs, kept = {0: 0}, []
        for same in (True, False):
            for new, sense in enumerate(senses, 1):
                fits = (
                    number
                    for number, was in old.items()
                    if (was == sense if same else type(was) is type(sense))
                )
                if new not in heirs.values() and (number := next(fits, None)):
                    heirs[number] = new
                    kept += [number] * same
                    del old[number]
        rows, before = memory.rows_of(agent).copy(), memory.known.sensors.take(memory.sensors_of(agent))
        dropped = np.isin(rows["sense"], list(old))
        self._report_forgotten(agent, rows[dropped])
        self._strip(agent)
        self.add(agent, senses)
        first, sensors = memory.sensors_of(agent).start, memory.known.sensors
        for number, new in heirs.items():
            sensors["look"][first + new] = before["look"][number]
            if number in kept:
                sensors["due"][first + new] = before["due"][number]
        rows = rows[~dropped]
        rows["sense"] = [heirs[number] for number in rows["sense"].tolist()]
        self.set_rows(agent, rows)

    def set_rows(self, agent: Thing, rows: Rows) -> None:
        """Replace all that an agent knows."""
        self.memory.set_rows(agent, rows)
        for number in self.memory.sensors_of(agent)[1:]:
            self._holding.add(number)
            if isinstance(self.memory.sensors[number][1], PassiveSense):
                self.broadcasts.ringing[number] = None

    def update(self, now: float, dt: float, errors: Errors) -> None:
        """It catches up with the space only if a sense has work."""
        memory, broadcasts = self.memory, self.broadcasts
        if self.gone:
            self._purge()
        if self._roster.questions.changes is UNCOUNTED:
            self._roster.questions.count_by(memory.journal.changes)
        memory.now, clock = now, memory.journal.clock
        if clock.item(NEXT_TURN) <= (until := now + dt * ALMOST):  # It would be overdue by the next update.
            self._take_turns(now, until, dt, errors)
        if broadcasts.noises or broadcasts.hits or broadcasts.ringing:
            self._physics.refresh()
            broadcasts.deliver()
        if clock.item(NEXT_LAPSE) < now:
            memory.lapse()
        self.last_dt = dt
        memory.publish()

    def _purge(self) -> None:
        """Have everyone forget the things that were removed."""
        self.memory.lapse(purge=True)
        for order in self.gone:
            del self.memory.by_order[order]
        self.gone.clear()

    def look(self, reveal: Thing | None, errors: Errors) -> None:
        self._take_turns(math.nan, math.nan, 0.0, errors)
        if reveal is not None:
            rows = self.memory.known.rows
            about = rows["key"] == reveal.order
            (rows["x"][about], rows["y"][about]), rows["facing"][about] = reveal.position, reveal.facing

    def _take_turns(self, now: float, until: float, dt: float, errors: Errors) -> None:
        memory, turns, agents = self.memory, self._turns, self._roster.everyone().slots
        in_step = dt > 2 * self.last_dt
        sights, others = looking.take_turns(
            memory.known, memory.journal.clock, agents, now, until, in_step, turns
        )
        if sights or others:
            self._physics.refresh(actors=others > 0 or self._reads_outlines)
        done = 0
        while done < sights and (done := self._look(turns[:sights], done, dt, _LEARN)) < sights:
            memory.make_room()
        if others:
            self._poll(turns[len(turns) // 2 :][:others].tolist(), dt, errors)

    def _look(self, sensors: Ints, start: int, dt: float, ends: Ints) -> int:
        memory, slots, scenery = self.memory, self._roster.everyone().slots, self._scenery()
        if self._crowd.slots is not slots:
            self._crowd = Crowd.of(slots)
        tables = memory.known, memory.journal, self._roster.members, scenery, self._crowd
        return looking.look(*tables, memory.now, dt, ends, sensors, start)

    def _scenery(self) -> Scenery:
        shapes = self._physics.shapes
        if shapes.reshaped:
            self._roster.measure()
        members = shapes.level, self._blocking, shapes.poses, self._roster.next_shapes, shapes.found
        return tuple.__new__(
            Scenery, members
        )  # A named tuple's own constructor takes a tenth of a lone look.

    def _poll(self, due: list[int], dt: float, errors: Errors) -> None:
        memory = self.memory
        by_class: dict[type, list[tuple[int, Thing, Sense]]] = {}
        for number in due:
            agent, sense = memory.sensors[number]
            assert sense is not None
            by_class.setdefault(type(sense), []).append((number, agent, sense))
        for turns in by_class.values():
            if not (turns := [turn for turn in turns if turn[1].slot >= 0]):
                continue
            _, agents, senses = map(list, zip(*turns, strict=True))
            found = poll(agents, senses, memory.now, errors)
            self._roster.notice_departures()  # The game's code may have added and removed things.
            self._physics.refresh(poll=False)
            for (number, agent, sense), rows in zip(turns, found, strict=True):
                still_its_own = memory.sensors[number] == (agent, sense)
                if rows is not None and still_its_own and (rows or number in self._holding):
                    memory.learn(np.array([number]), rows_from(rows), ends_look=True, dt=dt)
                    (self._holding.add if rows else self._holding.discard)(number)

    def in_view(self, agents: Sequence[Thing], sights: Sequence[Sight]) -> list[list[Thing]]:
        """What each agent would see with a sight, on a refreshed world. It learns nothing by that."""
        memory = self.memory
        numbers = []
        for agent, sight in zip(agents, sights, strict=True):
            own = [number for number in memory.sensors_of(agent) if memory.sensors[number][1] is sight]
            if not own:
                return [self._in_view_on_loan(*each) for each in zip(agents, sights, strict=True)]
            numbers.append(own[0])
        return self._list_in_view(np.array(numbers))

    def _in_view_on_loan(self, agent: Thing, sight: Sight) -> list[Thing]:
        """With a sight that is not the agent's own, as when a sense of the game's is built on one."""
        sensors, number = self.memory.known.sensors, self.memory.sensors_of(agent).start
        lent = sensors.item(number)
        sensors[number] = *lent[:3], *_columns(sight, agent, sight.memory)
        (seen,) = self._list_in_view(np.array([number]))
        sensors[number] = lent
        return seen

    def _list_in_view(self, sensors: Ints) -> list[list[Thing]]:
        lists: list[list[Thing]] = []
        ends = np.empty(len(sensors), np.int64)
        while len(lists) < len(sensors):
            bounds = [0, *ends[len(lists) : self._look(sensors, len(lists), 0.0, ends)].tolist()]
            things = list(map(self._roster.by_slot.__getitem__, self._crowd.seen[: bounds[-1]].tolist()))
            lists += [things[first:end] for first, end in pairwise(bounds)]
            self.memory.make_room()
        return lists

    def perceives(
        self, agent: Thing, sense: SenseKind, active: bool | None, hostile: bool | None, tag: Hashable
    ) -> bool:
        """Work the answer out, and keep it where `Thing.perceives` looks first."""
        memory, questions = self.memory, self._roster.questions
        if tag is None:
            answer = len(memory.recall(agent, sense, active, hostile)) > 0
        else:
            answer = bool(agent.percepts(sense, active=active, hostile=hostile, tag=tag))
        questions.departing, questions.gone = self._physics.departing, self.gone  # A copy has lost them.
        if (column := questions.number((sense, active, hostile, tag), memory.journal.answers)) >= 0:
            memory.journal.answers[agent.slot, column] = YES if answer else NO
            if tag is None:
                memory.answer_ahead(agent.slot, column, sense, active, hostile)
        return answer

    def awareness(self, agent: Thing, other: Thing) -> float:
        return recalling.awareness(self.memory.known, agent.slot, other.order, self.memory.now)

    def remember(self, agent: Thing, other: Thing, at: Point | None) -> None:
        now, told = self.memory.now, np.array([self.memory.sensors_of(agent).start])
        if at is None:
            found = finding(
                other, LOST, other.position, now, facing=other.facing, velocity=other.body.velocity
            )
        else:
            found = finding(other, LOST, at, now)
        self.memory.learn(told, rows_from([found]))

    def forget(self, agent: Thing, other: Thing | None) -> None:
        rows, numbers = self.memory.rows_of(agent), self.memory.sensors_of(agent)
        dropped = np.full(len(rows), True) if other is None else rows["key"] == other.order
        if other is None:
            self.wipes += 1
            self.memory.known.sensors["look"][numbers.start : numbers.stop] = -1
        if dropped.any():
            self._report_forgotten(agent, rows[dropped])
            self.memory.set_rows(agent, rows[~dropped])

    def _report_forgotten(self, agent: Thing, rows: Rows) -> None:
        kinds = [TOLD, *map(type, self.senses(agent))]
        for key, number in rows[rows["state"] <= LOST][["key", "sense"]].tolist():
            self.memory.coming.append(Event("forgotten", agent, self.memory.by_order.get(key), kinds[number]))

    def since_seen(self, items: SpotTable, by: SpotTable) -> Floats:
        memory, out = self.memory, np.empty(len(items))
        looking.since_seen(memory.known, memory.journal, self._scenery(), items, by, memory.now, out)
        return out


def _columns(sense: Sense | None, agent: Thing, memory: float) -> tuple[float, ...]:
    """A sensor's, from `mode` on."""
    if sense is None or isinstance(sense, PassiveSense):
        return PASSIVE, math.inf, math.inf, 1, memory, 0, 0, 0, 0, 0, -1
    turn = -math.inf, sense.interval, 1 - stagger(agent.order), memory
    if not isinstance(sense, Sight):
        return POLLED, *turn, 0, 0, 0, 0, 0, -1
    view = sense.range, sense.lose_range or sense.range, math.cos(sense.fov / 2), sense.exposure or 0
    rate = math.inf if callable(sense.notice) else rate_of(sense.notice)
    return POLLED if needs_python(sense) else SIGHT, *turn, *view, rate, -1
