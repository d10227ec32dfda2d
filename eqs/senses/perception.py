"""All the senses of one world: letting them look, and answering what each agent knows."""

import functools
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from eqs.base import checks
from eqs.base.callbacks import Errors
from eqs.base.compiled import Matrix
from eqs.geometry.physics import Physics
from eqs.geometry.tables import ANGLE
from eqs.senses.broadcasts import Broadcasts
from eqs.senses.memory import Event, Mark, Memory
from eqs.senses.others import PassiveSense, Touch
from eqs.senses.schedule import SenseSchedule, Timers
from eqs.senses.sight import Sight
from eqs.things.roster import Roster
from eqs.things.thing import Clue, Percept, Sense, SenseKind, Thing, check_member, checked_kind


class Perception:
    """Memories live here and not on the things, so that pickling a crowd does not recurse through it."""

    def __init__(self, physics: Physics, roster: Roster) -> None:
        self.events: list[Event] = []
        self.broadcasts = Broadcasts(physics, roster)
        self._physics, self._roster = physics, roster
        self._now = 0.0
        self._memories: dict[Thing, dict[SenseKind, list[Memory]]] = {}
        self._answers: dict[Thing, dict[Hashable, bool]] = {}
        # The memories that hold each thing, so that a removal need not visit everyone.
        self._knowers: dict[Hashable, dict[Memory, None]] = {}
        self._schedules: dict[type[Sense], SenseSchedule] = {}
        self._timers = Timers()
        self._coming_events: list[Event] = []

    def add(self, agent: Thing, senses: Sequence[Sense]) -> None:
        by_kind: dict[SenseKind, list[Memory]] = {None: []}
        self._memories[agent], self._knowers[agent], self._answers[agent] = by_kind, {}, {}
        for sense in senses:
            memory = Memory(agent, sense, self._answers[agent])
            for kind in (None, *(kind for kind in type(sense).__mro__ if issubclass(kind, Sense))):
                by_kind.setdefault(kind, []).append(memory)
            self._keeper(sense).add(memory)

    def _keeper(self, sense: Sense) -> Broadcasts | SenseSchedule:
        if isinstance(sense, PassiveSense):
            return self.broadcasts
        return self._schedules.setdefault(type(sense), SenseSchedule())

    def forget(self, thing: Thing) -> None:
        del self._answers[thing]
        for memory in self._memories.pop(thing)[None]:
            self._keeper(memory.sense).remove(memory)
            for key in (*memory.followed, *memory.marks):
                self._knowers.get(key, {}).pop(memory, None)
        for memory in sorted(self._knowers.pop(thing, ()), key=lambda memory: memory.agent.order):
            memory.forget(thing)
            self._coming_events.append(memory.event("forgotten", thing))

    def senses(self, agent: Thing) -> tuple[Sense, ...]:
        return tuple(memory.sense for memory in self._memories.get(agent, {None: []})[None])

    def followed(self, agent: Thing, sense: Sense) -> list[Thing]:
        return next((memory.followed for memory in self._memories[agent][None] if memory.sense is sense), [])

    def percepts(
        self, agent: Thing, sense: SenseKind, active: bool | None, hostile: bool | None
    ) -> list[Percept]:
        # Of two percepts of one thing the newer counts; at equal age, the one that follows it.
        best: dict[Hashable, tuple[tuple[float, bool], Percept]] = {}
        for memory in self._of_kind(agent, sense):
            for percept in memory.percepts(self._roster, self._now, hostile):
                key = percept.thing or percept.position
                rank = (percept.age - percept.active, percept.thing in memory.marks)
                if key not in best or rank < best[key][0]:
                    best[key] = rank, percept
        wanted = [percept for _, percept in best.values() if active is None or percept.active == active]
        return sorted(wanted, key=lambda percept: math.inf if percept.thing is None else percept.thing.order)

    def perceives(self, agent: Thing, sense: SenseKind, active: bool | None, hostile: bool | None) -> bool:
        answers, question = self._answers[agent], (sense, active, hostile, self._roster.attitude_changes)
        if question not in answers:
            answers[question] = bool(self.percepts(agent, sense, active, hostile))
        return answers[question]

    def _of_kind(self, agent: Thing, sense: SenseKind) -> list[Memory]:
        try:
            return self._memories[agent][sense]
        except (KeyError, TypeError):
            name = getattr(checked_kind(sense), "__name__", "")
            raise ValueError(f"{agent!r} has no {name} sense: add it with senses=[{name}(...)]") from None

    def update(self, now: float, dt: float, errors: Errors) -> None:
        self._now, self.events, self._coming_events = now, self._coming_events, []
        for kind, schedule in list(self._schedules.items()):
            self._poll(kind, schedule.due(now, dt), self.events, errors)
        for memory, marks in self.broadcasts.heard(now).items():
            self._take_in(memory, [], marks, self._physics.shapes.poses, self.events)
        for memory, key in self._timers.expired(now):
            memory.forget(key)
            self._knowers.get(key, {}).pop(memory, None)
            self.events.append(memory.event("forgotten", key))

    def look(self, reveal: Thing | None, errors: Errors) -> None:
        for kind, schedule in list(self._schedules.items()):
            self._poll(kind, list(schedule.rows), self._coming_events, errors)
        for memory in self._knowers.get(reveal, ()):
            if reveal and (mark := memory.marks.get(reveal)):
                memory.learn(Mark.of(reveal, reveal.position, mark.time))

    def share(self, teller: Thing, radius: float) -> None:
        for memory, mark in self.broadcasts.told(teller, radius, self._now):
            if mark.key not in memory.marks:
                self._notice(memory, mark.key, self._coming_events)
            memory.learn(mark)
            self._timers.start(memory, mark.key)

    def _poll(self, kind: type[Sense], due: list[Memory], events: list[Event], errors: Errors) -> None:
        """An agent whose sense raises an error keeps what it knew."""
        if not due:
            return
        poses, everyone, ours = self._snapshot(), self._roster.everyone(), kind in (Sight, Touch)
        found: Sequence[Any] | None = None
        if _batches(kind):
            try:
                found = list(kind.detect_all([each.agent for each in due], [each.sense for each in due]))
                if len(found) != len(due):
                    raise ValueError(f"{kind.__name__}.detect_all must return one list for each agent")
            except Exception as error:  # Each alone, then: the error may be one agent's.
                found = None
                errors.append(error)
        game_ran = False
        for number, memory in enumerate(due):
            try:
                if memory.agent.slot < 0:
                    continue
                things: Any = memory.sense.detect(memory.agent) if found is None else found[number]
                marks: list[Mark] = []
                # A built-in sense's list needs no check, unless someone's `when` has removed a thing.
                if not (
                    found
                    and ours
                    and type(things) is list
                    and (not game_ran or everyone is self._roster.everyone())
                ):
                    game_ran = True
                    things, marks = self._sorted(memory, things)
                if memory.agent.slot >= 0:
                    self._take_in(memory, things, marks, poses, events)
            except Exception as error:
                errors.append(error)
        if game_ran:  # It may have added things.
            self._roster.notice_departures()
            self._physics.refresh()

    def _take_in(
        self, memory: Memory, things: list[Thing], marks: list[Mark], poses: Matrix, events: list[Event]
    ) -> None:
        noticed, lost = memory.look(things, marks, self._now, poses)
        for key in noticed:
            self._notice(memory, key, events)
        for key in lost:
            events.append(memory.event("lost", key))
            self._timers.start(memory, key)

    def _notice(self, memory: Memory, key: Hashable, events: list[Event]) -> None:
        events.append(memory.event("noticed", key))
        if key in self._knowers:
            self._knowers[key][memory] = None

    def _snapshot(self) -> Matrix:
        poses = self._physics.shapes.poses.copy()
        table = self._roster.table(self._roster.everyone().slots)
        poses[table["slot"], ANGLE] = table["facing"]
        return poses

    def _sorted(self, memory: Memory, findings: Any) -> tuple[list[Thing], list[Mark]]:
        """Check what a user's sense returned, and part it into things and marks."""
        things: dict[Thing, None] = {}
        marks = []
        name = f"what {type(memory.sense).__name__}.detect returns"
        for found in list(findings) if isinstance(findings, Iterable) else [findings] if findings else []:
            if not isinstance(found, Thing | Clue):
                raise TypeError(f"{name} must be things and Clue(position) records, not {found!r}")
            thing = found.thing if isinstance(found, Clue) else found
            if thing is not None:
                check_member(name, thing, memory.agent.world)
            if thing is memory.agent or (thing is not None and thing.removed):
                continue
            if isinstance(found, Clue):
                marks.append(Mark.of(thing, checks.point(name, found.position), self._now))
            else:
                things[found] = None
        return list(things), marks


@functools.cache
def _batches(kind: type[Sense]) -> bool:
    """Whether a class has a `detect_all` of its own, and no subclass has replaced the `detect` beside it."""
    nearest = next(each for each in kind.__mro__ if {"detect", "detect_all"} & vars(each).keys())
    return "detect_all" in vars(nearest)
