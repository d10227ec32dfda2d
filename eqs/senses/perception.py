"""All the senses of one world: letting them look, and answering what each agent knows."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from eqs.base import checks
from eqs.base.compiled import Matrix
from eqs.senses.broadcasts import Broadcasts
from eqs.senses.forgetting import Timers
from eqs.senses.memory import Event, Mark, Memory, Percept
from eqs.senses.others import PassiveSense
from eqs.senses.rota import Rota
from eqs.senses.sense import Clue, Findings, Sense, SenseKind, checked_kind
from eqs.world.thing import Thing, check_member

if TYPE_CHECKING:
    from eqs.world.world import World


class Perception:
    """Memories live here and not on the things, so that pickling a crowd does not recurse through it."""

    def __init__(self, world: World) -> None:
        self.events: list[Event] = []
        self._world = world
        self._memories: dict[Thing, dict[SenseKind, list[Memory]]] = {}
        # The memories that hold each thing, so that a removal need not visit everyone.
        self._knowers: dict[Hashable, dict[Memory, None]] = {}
        self._rotas: dict[type[Sense], Rota] = {}
        self._timers = Timers()
        self.broadcasts = Broadcasts(world)
        self._coming_events: list[Event] = []

    def add(self, agent: Thing, senses: Sequence[Sense]) -> None:
        by_kind: dict[SenseKind, list[Memory]] = {None: []}
        self._memories[agent], self._knowers[agent] = by_kind, {}
        for sense in senses:
            memory = Memory(agent, sense)
            for kind in (None, *(kind for kind in type(sense).__mro__ if issubclass(kind, Sense))):
                by_kind.setdefault(kind, []).append(memory)
            self._keeper(sense).add(memory)

    def _keeper(self, sense: Sense) -> Broadcasts | Rota:
        if isinstance(sense, PassiveSense):
            return self.broadcasts
        if type(sense) not in self._rotas:
            self._rotas[type(sense)] = Rota()
        return self._rotas[type(sense)]

    def remove(self, thing: Thing) -> None:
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
            for percept in memory.percepts(self._world.time, hostile):
                key = percept.thing or percept.position
                rank = (percept.age - percept.active, percept.thing in memory.marks)
                if key not in best or rank < best[key][0]:
                    best[key] = rank, percept
        wanted = [percept for _, percept in best.values() if active is None or percept.active == active]
        return sorted(wanted, key=lambda percept: math.inf if percept.thing is None else percept.thing.order)

    def perceives(self, agent: Thing, sense: SenseKind, active: bool | None, hostile: bool | None) -> bool:
        memories = self._of_kind(agent, sense)
        keys = {key for memory in memories for key in (*memory.followed, *memory.fresh)}
        if not active:
            marked = {key for memory in memories for key in memory.marks}
            keys = marked | keys if active is None else marked - keys
        is_hostile = self._world.roster.hostile
        return any(hostile in (None, isinstance(key, Thing) and is_hostile(agent, key)) for key in keys)

    def _of_kind(self, agent: Thing, sense: SenseKind) -> list[Memory]:
        try:
            return self._memories[agent][sense]
        except (KeyError, TypeError):
            name = getattr(checked_kind(sense), "__name__", "")
            raise ValueError(f"{agent!r} has no {name} sense: add it with senses=[{name}(...)]") from None

    def update(self, dt: float) -> None:
        now = self._world.time
        self.events, self._coming_events = self._coming_events, []
        for kind, rota in list(self._rotas.items()):
            self._poll(kind, rota.due(now, dt), self.events)
        for memory, marks in self.broadcasts.heard().items():
            self._take_in(memory, [], marks, self._world.bodies.poses, self.events)
        for memory, key in self._timers.expired(now):
            memory.forget(key)
            self._knowers.get(key, {}).pop(memory, None)
            self.events.append(memory.event("forgotten", key))

    def look(self, reveal: Thing | None) -> None:
        for kind, rota in list(self._rotas.items()):
            self._poll(kind, list(rota.memories), self._coming_events)
        for memory in self._knowers.get(reveal, ()):
            if reveal and (mark := memory.marks.get(reveal)):
                memory.learn(Mark.of(reveal, reveal.position, mark.time))

    def share(self, teller: Thing, radius: float) -> None:
        for memory, mark in self.broadcasts.told(teller, radius):
            if mark.key not in memory.marks:
                self._notice(memory, mark.key, self._coming_events)
            memory.learn(mark)
            self._timers.start(memory, mark.key)

    def _poll(self, kind: type[Sense], due: list[Memory], events: list[Event]) -> None:
        if not due:
            return
        poses, everyone = self._snapshot(), self._world.roster.everyone()
        found: Any = kind.detect_all([memory.agent for memory in due], [memory.sense for memory in due])
        # The built-in senses give lists of things, which need no check unless a `when` removed one.
        trusted = kind._built_in and everyone is self._world.roster.everyone()
        for memory, findings in zip(due, found, strict=True):
            things, marks = (findings, []) if trusted else self._sorted(memory, findings)
            self._take_in(memory, things, marks, poses, events)
        if not trusted:
            self._world.refresh()  # The game's code has run, and may have added things.

    def _take_in(
        self, memory: Memory, things: list[Thing], marks: list[Mark], poses: Matrix, events: list[Event]
    ) -> None:
        noticed, lost = memory.look(things, marks, self._world.time, poses)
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
        poses = self._world.bodies.poses.copy()
        table = self._world.roster.table(self._world.roster.everyone().slots)
        poses[table["slot"], 2] = table["facing"]
        return poses

    def _sorted(self, memory: Memory, findings: Findings) -> tuple[list[Thing], list[Mark]]:
        """Check what a user's sense returned, and part it into things and marks."""
        things: dict[Thing, None] = {}
        marks = []
        name = f"what {type(memory.sense).__name__}.detect returns"
        for found in findings if isinstance(findings, Iterable) else [findings] if findings else []:
            if not isinstance(found, Thing | Clue):
                raise TypeError(f"{name} must be things and Clue(position) records, not {found!r}")
            thing = found.thing if isinstance(found, Clue) else found
            if thing is not None:
                check_member(name, thing, self._world)
            if thing is memory.agent or (thing is not None and thing.removed):
                continue
            if isinstance(found, Clue):
                marks.append(Mark.of(thing, checks.point(name, found.position), self._world.time))
            else:
                things[found] = None
        return list(things), marks
