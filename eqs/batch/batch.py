"""The agents that one run answers together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Ints
from eqs.base.spot_table import SPOT, SpotTable
from eqs.base.tolerance import FAR
from eqs.batch.spots import Spots
from eqs.senses.memory import Percept
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.world.world import World

Params = Mapping[str, Any]
Standpoint = tuple[float, float, float]
_Row = tuple[float, float, float, int, int, int, int]


def check_member(name: str, thing: object, world: World | None, *, present: bool = False) -> None:
    if not isinstance(thing, Thing):
        raise TypeError(f"{name} must be a Thing, as world.add(body) returns, not {thing!r}")
    if world is not None and thing.world is not world:
        raise ValueError(f"{name} {thing!r} belongs to another world")
    if present and thing.removed:
        raise ValueError(f"{name} {thing!r} has been removed from its world")


def param_values(params: Sequence[Params], name: str) -> list[Any]:
    try:
        return [each[name] for each in params]
    except KeyError:
        raise ValueError(f"the query needs the param {name!r}: pass it as {name}=...") from None


def check_has_shapes(batch: Batch, remedy: str) -> None:
    for agent in batch.agents:
        if not agent._removed and batch.world.bodies.size(agent.body) == 0:
            raise ValueError(f"{remedy}, as the agent {agent!r} has no solid shape of its own")


def not_spots(part: object, method: str, returned: object) -> TypeError:
    return TypeError(f"{type(part).__name__}.{method} must return batch.spots(...), not {returned!r}")


class Batch:
    """What anchors and generators work from: `world`, `agents`, `places`, `param` and `spots`."""

    def __init__(
        self, agents: Sequence[Thing], params: Sequence[Params], parent: Batch | None = None
    ) -> None:
        self.world = agents[0].world
        self.agents = agents
        self.params = params
        self.askers: Ints = np.array([agent.slot for agent in agents], np.int64)
        self.notes: list[Thing | Percept] = [] if parent is None else parent.notes
        self.located: dict[int, tuple[object, Spots]] = {}  # By the anchor's id, as a user's may not hash.
        self.here = Spots(self, self.noted(agents, self.askers))
        """Where the agents stand."""
        self._seeds: Ints | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, located={id(known[0]): known for known in state["located"].values()})

    @staticmethod
    def fresh(agents: Sequence[Thing], params: Sequence[Params]) -> Batch:
        """A batch over the space as it is now, once the agents are checked."""
        if not isinstance(agents[0], Thing):
            check_member("agent", agents[0], None)
        world = agents[0].world
        world.refresh()
        for agent in agents:
            if type(agent) is not Thing or agent.world is not world or agent._removed:
                check_member("agent", agent, world, present=True)
        return Batch(agents, params)

    def subset(self, owners: Sequence[int]) -> Batch:
        """Some of the agents, numbered anew."""
        batch = Batch([self.agents[i] for i in owners], [self.params[i] for i in owners], self)
        if self._seeds is not None:
            batch._seeds = self._seeds[list(owners)]
        return batch

    def param(self, name: str) -> list[Any]:
        """What each agent's caller passed under that name."""
        return param_values(self.params, name)

    @cached_property
    def standpoints(self) -> list[Standpoint | None]:
        """Each agent's x, y and facing in this batch; None for one that is nowhere."""
        known: list[Standpoint | None] = [None] * len(self.agents)
        for x, y, facing, owner, *_ in self.here.table.tolist():
            known[owner] = x, y, facing
        return known

    def stand(self, standpoints: Sequence[Standpoint | None]) -> None:
        """Take the agents to be where they stood in an earlier batch."""
        rows: list[_Row] = []
        for owner, (agent, stood) in enumerate(zip(self.agents, standpoints, strict=True)):
            if stood is not None:
                self._add_noted(stood[:2], stood[2], agent, agent, owner, rows)
        self.here = Spots(self, np.array(rows, SPOT))

    def noted(self, things: Sequence[Thing], slots: Ints) -> SpotTable:
        """A table of things, whose rows lead back to them."""
        table = self.world.roster.table(slots, self.world.bodies.poses, len(self.notes))
        self.notes += things
        return table

    def places(self, anchor: Any) -> Spots:
        """Where an anchor is for each agent. It is asked once in a run."""
        if known := self.located.get(id(anchor)):
            return known[1]
        spots = anchor.locate(self) if hasattr(anchor, "locate") else self.spots([anchor] * len(self.agents))
        if type(spots) is not Spots or spots.batch is not self:
            raise not_spots(anchor, "locate", spots)
        self.located[id(anchor)] = anchor, spots
        return spots

    def spots(self, entries: Iterable[Any], source: str = "a place") -> Spots:
        """Spots from one entry per agent: None, a point, a thing, a percept, a result, or a list of those."""
        entries = list(entries)
        if len(entries) != len(self.agents):
            raise ValueError(
                f"spots need one entry for each of {len(self.agents)} agents, not {len(entries)}"
            )
        return Spots(self, self.table_of(entries, source))

    def table_of(self, entries: Iterable[Any], source: str = "a place") -> SpotTable:
        """The rows of entry i have the owner i."""
        rows: list[_Row] = []
        for owner, entry in enumerate(entries):
            match entry:
                case (float(x), float(y)) if abs(x) + abs(y) < FAR:  # Spares the commonest entry the checks.
                    rows.append((x, y, 0.0, owner, -1, -1, 0))
                case _:
                    self._add_rows(entry, owner, rows, source)
        return np.array(rows, SPOT)

    def _add_rows(self, entry: Any, owner: int, rows: list[_Row], source: str) -> None:
        if isinstance(entry, Thing):
            check_member(source, entry, self.world)
            if not entry._removed:
                self._add_noted(entry.position, entry.facing, entry, entry, owner, rows)
        elif isinstance(entry, Percept):
            self._add_noted(entry.position, entry.facing, entry.thing, entry, owner, rows)
        elif isinstance(entry, Iterable) and not isinstance(entry, str | bytes):
            members = entry.tolist() if isinstance(entry, np.ndarray) else list(entry)
            if members and isinstance(members[0], Real):
                rows.append((*checks.point(source, entry), 0.0, owner, -1, -1, 0))
            else:
                for member in members:
                    self._add_rows(member, owner, rows, source)
        elif hasattr(entry, "thing"):  # One of a result's picks.
            thing = entry.thing if entry.thing is not None and entry.thing.world is self.world else None
            facing = 0.0 if thing is None else thing.facing
            self._add_noted(entry.position, facing, thing, thing, owner, rows)
        elif entry is not None:
            raise TypeError(
                f"{source} must be a point (x, y), a Thing, a list of them or None, not {entry!r}"
            )

    def _add_noted(
        self,
        position: checks.Point,
        facing: float,
        thing: Thing | None,
        note: Thing | Percept | None,
        owner: int,
        rows: list[_Row],
    ) -> None:
        x, y = position
        if not abs(x) + abs(y) + abs(facing) < FAR:
            return
        slot = -1 if thing is None or thing._removed else thing.slot
        rows.append((x, y, facing, owner, slot, -1 if note is None else len(self.notes), 0))
        if note is not None:
            self.notes.append(note)

    def thing(self, note: int) -> Thing | None:
        noted = None if note < 0 else self.notes[note]
        return noted.thing if isinstance(noted, Percept) else noted

    @property
    def seeds(self) -> Ints:
        """One number from each agent's stream, drawn on first use."""
        if self._seeds is None:
            self._seeds = np.array([agent.draw_seed() for agent in self.agents], np.int64)
        return self._seeds

    def return_seeds(self) -> None:
        """Leave the agents' streams as they were before this batch drew from them."""
        if self._seeds is not None:
            for agent in self.agents:
                agent._draws -= 1
