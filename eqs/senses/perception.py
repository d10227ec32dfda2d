"""All the senses of one world: who looks when, what they hear and are told, and when they forget."""

from __future__ import annotations

import heapq
import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.tolerance import ALIKE
from eqs.batch.batch import check_member
from eqs.senses.memory import Event, Mark, Memory, Percept
from eqs.senses.others import Hearing, PassiveSense, Shared
from eqs.senses.rota import Rota
from eqs.senses.sense import BatchedSense, Clue, Findings, Sense, SenseKind, checked_kind
from eqs.world.roster import Attitude, Group
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.world.world import World


class Perception:
    """Memories live here and not on the things, so that pickling a crowd does not recurse through it."""

    def __init__(self, world: World) -> None:
        self.events: list[Event] = []
        self._world = world
        self._memories: dict[Thing, dict[SenseKind, list[Memory]]] = {}
        self._rotas: dict[type[Sense], Rota] = {}
        self._audiences: dict[type[Sense], tuple[list[Memory], Group]] = {}
        self._noises: list[tuple[Point, float, Thing | None]] = []
        self._ringing: list[Memory] = []
        self._timers: list[tuple[float, int, Memory, Hashable]] = []
        self._timers_set = 0
        self._coming_events: list[Event] = []

    def add(self, agent: Thing, senses: Sequence[Sense]) -> None:
        self._memories[agent] = by_kind = {None: []}
        for sense in senses:
            memory = Memory(agent, sense)
            for kind in (None, *(kind for kind in type(sense).__mro__ if issubclass(kind, Sense))):
                by_kind.setdefault(kind, []).append(memory)
            if not isinstance(sense, PassiveSense):
                self._rotas.setdefault(type(sense), Rota()).add(memory)
        self._audiences.clear()

    def remove(self, thing: Thing) -> None:
        for memory in self._memories.pop(thing)[None]:
            if not isinstance(memory.sense, PassiveSense):
                self._rotas[type(memory.sense)].remove(memory)
        self._audiences.clear()
        for by_kind in self._memories.values():
            for memory in by_kind[None]:
                if thing in memory.marks or thing in memory.followed:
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
        if active is False or not hostile or agent._team is None:
            return bool(self.percepts(agent, sense, active, hostile))
        # The usual question, asked by every agent in every tick, builds no percepts.
        calm = self._world.roster.calm_towards(agent._team)
        for memory in self._of_kind(agent, sense):
            for thing in memory.followed:
                if thing._team not in calm:
                    return True
            for key in memory.fresh if active else memory.marks:
                if isinstance(key, Thing) and key._team not in calm:
                    return True
        return False

    def _of_kind(self, agent: Thing, sense: SenseKind) -> list[Memory]:
        try:
            return self._memories[agent][sense]
        except (KeyError, TypeError):
            name = getattr(checked_kind(sense), "__name__", "")
            raise ValueError(f"{agent!r} has no {name} sense: add it with senses=[{name}(...)]") from None

    def update(self, dt: float) -> None:
        self.events, self._coming_events = self._coming_events, []
        poses = None
        for kind, rota in list(self._rotas.items()):
            if due := rota.due(self._world.time, dt):
                poses = self._snapshot() if poses is None else poses
                found = kind.detect_all([memory.agent for memory in due], [memory.sense for memory in due])
                trusted = kind.detect is BatchedSense.detect and not self._coming_events
                for memory, findings in zip(due, found, strict=True):
                    things, marks = (findings, []) if trusted else self._sorted(memory, findings)
                    self._look(memory, things, marks, poses)  # type: ignore[arg-type]
        if self._noises or self._ringing:
            self._hear()
        self._forget_the_old()

    def _snapshot(self) -> Matrix:
        poses = self._world.bodies.poses.copy()
        table = self._world.roster.table(self._world.roster.everyone().slots, poses)
        poses[table["slot"], 2] = table["facing"]
        return poses

    def _sorted(self, memory: Memory, findings: Findings) -> tuple[list[Thing], list[Mark]]:
        """Check what a user's sense returned, and part it into things and marks."""
        things: dict[Thing, None] = {}
        marks = []
        name = f"what {type(memory.sense).__name__}.detect returns"
        for found in findings or ():
            thing = found.thing if isinstance(found, Clue) else found
            if thing is not None or not isinstance(found, Clue):
                check_member(name, thing, self._world)
            if thing is memory.agent or (thing is not None and thing.removed):
                continue
            if isinstance(found, Clue):
                marks.append(self._mark(checks.point(name, found.position), thing))
            else:
                things[found] = None
        return list(things), marks

    def _mark(self, position: Point, thing: Thing | None) -> Mark:
        return Mark(thing, position, 0.0 if thing is None else thing.facing, self._world.time)

    def _look(self, memory: Memory, things: list[Thing], marks: list[Mark], poses: Matrix) -> None:
        for key in memory.look(things, marks, self._world.time, poses, self.events):
            self._set_timer(memory, key)

    def noise(self, at: Point, loudness: float, source: Thing | None) -> None:
        self._noises.append((at, loudness, source))

    def _hear(self) -> None:
        listeners, _ = self._audience(Hearing)
        ranges = np.array([memory.sense.range for memory in listeners] if self._noises else [])  # type: ignore[attr-defined]
        heard: dict[Memory, list[Mark]] = {
            memory: [] for memory in self._ringing if not memory.agent._removed
        }
        for at, loudness, source in self._noises:
            # A grenade is heard although it is gone, but it can no longer be known.
            mark = self._mark(at, None if source is None or source._removed else source)
            for memory in self._in_reach(Hearing, at, ranges * loudness) if loudness else ():
                if memory.agent is not source:
                    heard.setdefault(memory, []).append(mark)
        self._noises = []
        for memory, marks in heard.items():
            self._look(memory, [], marks, self._world.bodies.poses)
        self._ringing = [memory for memory, marks in heard.items() if marks]

    def share(self, teller: Thing, radius: float) -> None:
        now, roster = self._world.time, self._world.roster
        known = self.percepts(teller, None, None, None)
        marks = [
            Mark(each.thing, (each.position[0], each.position[1]), each.facing, now - each.age)
            for each in known
        ]
        for memory in self._in_reach(Shared, teller.position, radius):
            agent = memory.agent
            if agent is teller or roster.attitude(teller.team, agent.team) is not Attitude.FRIENDLY:
                continue
            for mark in marks:
                older = memory.marks.get(mark.key)
                if mark.thing is agent or now - mark.time > memory.sense.memory:
                    continue
                if older is None:
                    self._coming_events.append(memory.event("noticed", mark.key))
                if older is None or older.time <= mark.time:
                    memory.marks[mark.key] = mark
                    self._set_timer(memory, mark.key)

    def _audience(self, kind: type[Sense]) -> tuple[list[Memory], Group]:
        if kind not in self._audiences:
            memories = [memory for by_kind in self._memories.values() for memory in by_kind.get(kind, ())]
            self._audiences[kind] = memories, Group.of(memory.agent for memory in memories)
        return self._audiences[kind]

    def _in_reach(self, kind: type[Sense], at: Point, reach: float | Matrix) -> list[Memory]:
        memories, group = self._audience(kind)
        poses = self._world.bodies.poses[group.slots]
        distance = np.hypot(poses[:, 0] - at[0], poses[:, 1] - at[1])
        return [memories[row] for row in np.flatnonzero(distance <= reach * (1 + ALIKE)).tolist()]

    def _set_timer(self, memory: Memory, key: Hashable) -> None:
        if key not in memory.expiring and memory.sense.memory < math.inf:
            memory.expiring.add(key)
            self._timers_set += 1
            heapq.heappush(self._timers, (_expiry(memory, key), self._timers_set, memory, key))

    def _forget_the_old(self) -> None:
        now = self._world.time
        while self._timers and self._timers[0][0] < now:
            _, _, memory, key = heapq.heappop(self._timers)
            memory.expiring.discard(key)
            if key not in memory.marks or key in memory.fresh or memory.agent._removed:
                continue
            if _expiry(memory, key) < now:
                memory.forget(key)
                self.events.append(memory.event("forgotten", key))
            else:
                self._set_timer(memory, key)


def _expiry(memory: Memory, key: Hashable) -> float:
    return memory.marks[key].time + memory.sense.memory * (1 + ALIKE)
