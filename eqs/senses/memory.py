"""What one agent knows by one sense."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.things.roster import Roster
from eqs.things.thing import Percept, Sense, Thing


class Event(NamedTuple):
    """A change in what an agent knows, as `world.events` lists them.

    Attributes:
        kind: "noticed", "lost" or "forgotten".
        agent: Who it happened to.
        thing: What it was about; None for a noise that had no source.
        sense: The class of the sense.
    """

    kind: Literal["noticed", "lost", "forgotten"]
    agent: Thing
    thing: Thing | None
    sense: type[Sense]


class Mark(NamedTuple):
    """Where and when something was sensed."""

    thing: Thing | None
    position: Point
    facing: float
    time: float

    @staticmethod
    def of(thing: Thing | None, position: Point, time: float) -> Mark:
        return Mark(thing, (position[0], position[1]), 0.0 if thing is None else thing.facing, time)

    @property
    def key(self) -> Hashable:
        """Marks of one thing replace each other; so do nameless ones at one place."""
        return self.thing or self.position


class Memory:
    def __init__(self, agent: Thing, sense: Sense, answers: dict[Hashable, bool]) -> None:
        self.answers = answers  # What `perceives` has said, by any of the agent's memories.
        self.agent = agent
        self.sense = sense
        self.followed: list[Thing] = []
        self.marks: dict[Hashable, Mark] = {}
        self.fresh: list[Hashable] = []  # The marks that are still active.
        self.expiring: set[Hashable] = set()  # The marks that the world has set a timer for.
        self._looked_at = 0.0
        self._poses: Matrix | None = None

    def look(
        self, things: list[Thing], marks: list[Mark], now: float, poses: Matrix
    ) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
        """Take in what is sensed now. Returns the keys of what was noticed and of what was lost.

        `poses` holds every thing's x, y and facing by slot. Keeping it, and not a copy for each
        percept, makes a look that changes nothing nearly free.
        """
        changes: tuple[Sequence[Hashable], Sequence[Hashable]] = (), ()
        if marks or self.fresh or things != self.followed:
            self.answers.clear()
            before = dict.fromkeys([*self.followed, *self.fresh])
            fresh = {mark.key: mark for mark in marks if mark.thing not in things}
            after = dict.fromkeys([*things, *fresh])
            for thing in self.followed:
                if thing not in after and self._poses is not None:
                    x, y, facing = self._poses[thing.slot, :3].tolist()
                    self.marks[thing] = Mark(thing, (x, y), facing, self._looked_at)
            for thing in things:
                self.marks.pop(thing, None)
            self.marks.update(fresh)
            self.followed, self.fresh = things, list(fresh)
            changes = [key for key in after if key not in before], [key for key in before if key not in after]
        self._looked_at, self._poses = now, poses if things else None
        return changes

    def learn(self, mark: Mark) -> None:
        self.answers.clear()
        self.marks[mark.key] = mark

    def forget(self, key: Hashable) -> None:
        self.answers.clear()
        self.followed = [thing for thing in self.followed if thing is not key]
        if key in self.fresh:
            self.fresh.remove(key)
        self.marks.pop(key, None)

    def event(self, kind: Literal["noticed", "lost", "forgotten"], key: Hashable) -> Event:
        thing: Thing | None = None if isinstance(key, tuple) else key  # type: ignore[assignment]
        return Event(kind, self.agent, thing, type(self.sense))

    def percepts(self, roster: Roster, now: float, hostile: bool | None) -> Iterator[Percept]:
        agent, kind = self.agent, type(self.sense)
        is_hostile = roster.hostile
        for thing in self.followed:
            enemy = is_hostile(agent, thing)
            if hostile is None or hostile == enemy:
                x, y = thing.position
                yield Percept(thing, (x, y), True, enemy, 0.0, thing.facing, kind)
        for key, mark in self.marks.items():
            enemy = is_hostile(agent, mark.thing)
            if hostile is None or hostile == enemy:
                active = key in self.fresh
                age = 0.0 if active else now - mark.time
                yield Percept(mark.thing, mark.position, active, enemy, age, mark.facing, kind)
