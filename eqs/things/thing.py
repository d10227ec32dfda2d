"""A thing, and the terms for what it senses, which cannot be stated without it."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias

from eqs.base import checks, streams
from eqs.base.callbacks import Listeners
from eqs.base.checks import Point
from eqs.base.value import Part
from eqs.things.gait import Gait, checked_gait
from eqs.things.members import holds
from eqs.things.questions import NO, UNKNOWN, Questions

if TYPE_CHECKING:
    from eqs.world import World


class Thing:
    """A body that the world knows by name, team and tags. Made by `world.add`; any thing can ask a query.

    Attributes:
        world: The world that it was added to.
        body: The physics engine's body.
        name: Shown in `explain` and the inspector.
        order: How many things were added before it.
        data: A namespace for your own values. Assigning any other new attribute is an error.

    >>> from physics_bridge.testing import scene
    >>> guard = scene("A.E").agent
    >>> guard.data.ammo = 6
    >>> guard.name, guard.team, guard.size, guard.perceives(hostile=True)
    ('A', 'agents', 0.4, True)
    """

    __slots__ = (
        *("world", "body", "name", "order", "data", "slot", "draws", "clean_ups", "__weakref__"),
        *("_team", "_tags", "_blocks", "_gait", "questions"),
    )

    def __init__(
        self,
        world: World,
        body: Any,
        name: str | None,
        team: Hashable | None,
        tags: Iterable[Hashable],
        blocks: bool | None,
    ) -> None:
        self.world = world
        self.body = body
        self.name = name
        self.order: int = world.roster.ever_added
        self.data = SimpleNamespace()
        self.draws = 0  # How far its random stream has been read.
        self.clean_ups = Listeners()
        self._team = _team(team)
        self._tags = _tags(tags)
        self._blocks = checks.optional(checks.flag, "blocks", blocks)
        self._gait: Gait | None = None
        self.questions: Questions = world.roster.questions  # Blank once removed.
        self.slot: int = world.physics.adopt(body, team is not None, self._blocks)  # -1 once removed.

    @property
    def position(self) -> Point:
        """Where its body is now."""
        position: Point = self.body.position
        return position

    @property
    def facing(self) -> float:
        """Radians. The body's angle until it is set; setting None goes back to that."""
        roster, angle = self.world.roster, self.body.angle
        facing: float = math.nan if self.slot < 0 else roster.facings.item(self.slot)
        return facing if facing == facing and holds(roster.faced_at.item(self.slot), angle) else angle

    @facing.setter
    def facing(self, angle: float | None) -> None:
        facing, roster = math.nan if angle is None else checks.number("facing", angle), self.world.roster
        if self.slot >= 0:
            roster.facings[self.slot], roster.faced_at[self.slot] = facing, math.nan

    @property
    def eye(self) -> Point:
        """Where it looks from: an offset from its position along the world's axes, whichever way it faces.

        It is the middle of its shapes until it is set; setting None goes back to that.
        """
        return (0.0, 0.0) if self.removed else self.world.roster.eye_of(self)

    @eye.setter
    def eye(self, offset: Point | None) -> None:
        offset = (math.nan, math.nan) if offset is None else checks.point("eye", offset)
        if self.slot >= 0:
            self.world.roster.set_eye(self, offset)

    @property
    def gait(self) -> Gait | None:
        """How it moves. May be assigned; None hands the body back to the game."""
        return self._gait

    @gait.setter
    def gait(self, gait: Gait | None) -> None:
        self._gait = checked_gait(gait)
        self.world.roster.change_gait(self)
        self.world.steering.regait(self)

    @property
    def team(self) -> Hashable | None:
        """A thing with a team is an actor. May be assigned."""
        return self._team

    @team.setter
    def team(self, team: Hashable | None) -> None:
        self._team = _team(team)
        self._take_role()
        self.world.roster.change_team(self)

    @property
    def blocks(self) -> bool | None:
        """True makes it scenery, False makes it block nothing, and None goes by its kind. May be assigned."""
        return self._blocks

    @blocks.setter
    def blocks(self, blocks: bool | None) -> None:
        self._blocks = checks.optional(checks.flag, "blocks", blocks)
        self._take_role()

    @property
    def tags(self) -> frozenset[Hashable]:
        """Change them by assigning: `thing.tags |= {"open"}`."""
        return self._tags

    @tags.setter
    def tags(self, tags: Iterable[Hashable]) -> None:
        old, self._tags = self._tags, _tags(tags)
        self.world.roster.change_tags(old ^ self._tags)

    @property
    def size(self) -> float:
        """The radius, about its position, that holds all its shapes but the sensors; 0 once removed."""
        if self.removed:
            return 0.0
        self.world.physics.read_shapes()
        return self.world.physics.shapes.sizes.item(self.slot)

    @property
    def removed(self) -> bool:
        """Whether it has left the world, by `world.remove` or with its body."""
        if self.world.physics.departing:
            self.world.roster.notice_departures()
        return self.slot < 0

    @property
    def senses(self) -> tuple[Sense, ...]:
        """May be assigned. A new sense takes over the memory of the one of its class that it replaces."""
        return () if self.removed else self.world.perception.senses(self)

    @senses.setter
    def senses(self, senses: Iterable[Sense]) -> None:
        senses = checked_senses(senses)
        if not self.removed:
            self.world.perception.change_senses(self, senses)

    def percepts(
        self,
        sense: SenseKind = None,
        *,
        active: bool | None = None,
        hostile: bool | None = None,
        tag: Hashable | None = None,
    ) -> list[Percept]:
        """What it knows, in the order in which the things were added.

        Args:
            sense: A class of sense, such as `Sight`. None means any, with the newest knowledge of each thing.
            active: True keeps only what is sensed now, and False only what is remembered.
            hostile: True keeps only hostiles, and False only the others.
            tag: Keeps only the things that have it.
        """
        known = [] if self.removed else self.world.perception.memory.percepts(self, sense, active, hostile)
        if tag is None:
            return known
        checks.tag(tag)
        return [percept for percept in known if percept.thing is not None and tag in percept.thing.tags]

    def perceives(
        self,
        sense: SenseKind = None,
        *,
        active: bool | None = None,
        hostile: bool | None = None,
        tag: Hashable | None = None,
    ) -> bool:
        """Whether `percepts` would list anything for this `sense`, `active`, `hostile` and `tag`.

        It is cheap enough for a condition in every tick.
        """
        try:
            kept = self.questions.columns[sense if tag is None else (sense, tag)][active][hostile][self.slot]
        except (KeyError, TypeError):
            kept = UNKNOWN
        if kept == NO:
            return False
        if kept and not (self.questions.departing or self.questions.gone):
            return True
        return not self.removed and self.world.perception.perceives(self, sense, active, hostile, tag)

    def awareness(self, other: Thing) -> float:
        """How near it is to noticing an `other` thing: from 0, up to 1 while it has that in view and noticed.

        It rises over its sight's `notice`, and falls as fast while the other is out of view.
        """
        check_member("other", other, self.world)
        return 0.0 if self.removed or other.removed else self.world.perception.awareness(self, other)

    def remember(self, other: Thing, at: Point | None = None) -> None:
        """Have it know of an `other` thing, as if it had just lost it: where that is now, or else `at` a point.

        The percept's sense is `Sense`, and it lasts for the longest `memory` of its senses, or 10 seconds.
        """
        check_member("other", other, self.world)
        at = checks.optional(checks.point, "at", at)
        if not self.removed and not other.removed:
            self.world.perception.remember(self, other, at)

    def forget(self, other: Thing | None = None) -> None:
        """Have it forget an `other` thing; or everything, and where it has looked. It may sense them anew."""
        if other is not None:
            check_member("other", other, self.world)
        if not self.removed:
            self.world.perception.forget(self, other)

    def draw_seed(self) -> int:
        """The next number of its own random stream."""
        self.draws += 1
        return streams.derive(self.world.seed, self.order, self.draws)

    def on_remove(self, method: Callable[[], object]) -> None:
        """Call a bound `method` once, when the thing is removed. Its object is not kept alive for that."""
        self.clean_ups.add(method)

    def _take_role(self) -> None:
        if not self.removed:
            self.world.physics.adopt(self.body, self._team is not None, self._blocks)

    def __setattr__(self, name: str, value: object) -> None:
        if not hasattr(Thing, name):
            raise AttributeError(
                f"a Thing has no {name!r}: keep your own values in its data, as thing.data.{name}"
            )
        object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"<Thing {self.order}{'' if self.name is None else f' {self.name!r}'}>"


@dataclass(slots=True)
class Percept:
    """What an agent knew of something at the moment of asking.

    Attributes:
        thing: None for a noise that had no source, and for a glimpse.
        position: A thing in view is followed. A lost one stays where it was last sensed.
        active: Whether it is sensed now.
        hostile: By the teams' attitude now.
        age: Seconds since it was last sensed; 0 while it is active.
        facing: In radians, as last sensed.
        sense: The class of the sense.
        velocity: As last seen or touched; (0, 0) for what was only heard or felt as a hit.
        kind: What `world.noise` was given; or "glimpse", for where something is suspected but not yet noticed.
    """

    thing: Thing | None
    position: Point
    active: bool
    hostile: bool
    age: float
    facing: float
    sense: type[Sense]
    velocity: Point = (0.0, 0.0)
    kind: Hashable = None


@dataclass(frozen=True, slots=True)
class Clue:
    """Something that a sense finds at a place, where it stays: a noise, a scent.

    Args:
        position: Where it is.
        thing: What made it, if that is known.
    """

    position: Point
    thing: Thing | None = None


Findings: TypeAlias = Iterable[Thing | Clue]


class Sense(Part):
    """Subclass it and write `detect`. The world calls it, and keeps the memory and the events.

    Attributes:
        interval: At most this many seconds pass between two calls of `detect`; 0 means every update.
        memory: Seconds from last sensing something to forgetting it.

    >>> from physics_bridge.testing import scene
    >>> class Smell(Sense):
    ...     def detect(self, agent):
    ...         return [Clue((3, 4))]
    >>> [percept.position for percept in scene("A", senses=[Smell()]).agent.percepts(Smell)]
    [(3.0, 4.0)]
    """

    interval: float = 0.0
    memory: float = 5.0

    @abstractmethod
    def detect(self, agent: Thing) -> Findings:
        """What the `agent` senses now: things, whose percepts follow them, and clues, which stay put."""

    @classmethod
    def detect_all(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]:
        """`detect` for all the `agents` that are due, each with its own of `senses`. Override it to batch."""
        return [sense.detect(agent) for agent, sense in zip(agents, senses, strict=True)]


TOLD: type[Sense] = Sense  # type: ignore[type-abstract]
"""The sense of what an agent knows by `remember`, and so by none of its own."""

SenseKind: TypeAlias = type[Sense] | None
"""A class of sense, such as `Sight`; None means any."""


def checked_kind(sense: object) -> SenseKind:
    if sense is None or (isinstance(sense, type) and issubclass(sense, Sense)):
        return sense
    raise TypeError(f"sense must be a class of sense, such as Sight without brackets, not {sense!r}")


def checked_terms(
    sense: object, active: object, hostile: object, tag: object
) -> tuple[SenseKind, bool | None, bool | None, Hashable | None]:
    """The arguments of `percepts`, for a value that keeps them."""
    return (
        checked_kind(sense),
        checks.optional(checks.flag, "active", active),
        checks.optional(checks.flag, "hostile", hostile),
        None if tag is None else checks.tag(tag),
    )


def checked_senses(senses: Iterable[Sense]) -> tuple[Sense, ...]:
    checks.instance("senses", senses, Iterable, "[Sight(range=12)]")
    senses = tuple(senses)
    for sense in senses:
        checks.instance("each of senses", sense, Sense, "Sight(range=12)")
        checks.not_negative(f"{type(sense).__name__}.interval", sense.interval, infinite=True)
        checks.not_negative(f"{type(sense).__name__}.memory", sense.memory, infinite=True)
    return senses


def check_member(name: str, thing: object, world: object = None, *, present: bool = False) -> None:
    if not isinstance(thing, Thing):
        raise TypeError(f"{name} must be a Thing, as world.add(body) returns, not {thing!r}")
    if world is not None and thing.world is not world:
        raise ValueError(f"{name} {thing!r} belongs to another world")
    if present and thing.removed:
        raise ValueError(f"{name} {thing!r} has been removed from its world")


def _team(team: Hashable | None) -> Hashable | None:
    checks.instance("team", team, Hashable, '"guards"')
    return team


def _tags(tags: Iterable[Hashable]) -> frozenset[Hashable]:
    if isinstance(tags, str):
        return frozenset([tags])
    checks.instance("tags", tags, Iterable, '["medkit"]')
    return frozenset(tags)
