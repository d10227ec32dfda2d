"""The agents that one run answers together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any

from numpy import array

from eqs.base.compiled import INT, Ints
from eqs.base.spot_table import SpotTable, from_rows, moved
from eqs.batch.entries import noted_row, table_of
from eqs.batch.spots import Spots
from eqs.senses.memory import Percept
from eqs.world.thing import Thing, check_member

Params = Mapping[str, Any]
Standpoint = tuple[float, float, float]
_SLOT = attrgetter("slot")


def param_values(params: Sequence[Params], name: str) -> list[Any]:
    try:
        return list(map(itemgetter(name), params))
    except KeyError:
        raise missing_param(name) from None


def missing_param(name: str) -> ValueError:
    return ValueError(f"the query needs the param {name!r}: pass it as {name}=...")


def check_has_shapes(batch: Batch, remedy: str) -> None:
    for agent in batch.agents:
        if not agent._removed and batch.world.bodies.size(agent.body) == 0:
            raise ValueError(f"{remedy}, as the agent {agent!r} has no solid shape of its own")


def table_from(spots: object, batch: Batch, part: object, method: str) -> SpotTable:
    """What a part's `locate` or `generate` returned, once it is checked."""
    if not isinstance(spots, Spots) or spots.batch is not batch:
        raise TypeError(f"{type(part).__name__}.{method} must return batch.spots(...), not {spots!r}")
    return spots.table


def fresh_batch(agents: Sequence[Thing], params: Sequence[Params]) -> Batch:
    """A batch over the space as it is now, once the agents are checked."""
    if type(agents[0]) is not Thing:
        check_member("agent", agents[0], None)
    world = agents[0].world
    world.refresh()
    for agent in agents:
        if type(agent) is not Thing or agent.world is not world or agent._removed:
            check_member("agent", agent, world, present=True)
    return Batch(agents, params)


class Batch:
    """What anchors and generators work from: `world`, `agents`, `places`, `param` and `spots`."""

    __slots__ = ("_seeds", "_standpoints", "agents", "askers", "here", "located", "notes", "params", "world")

    def __init__(
        self, agents: Sequence[Thing], params: Sequence[Params], parent: Batch | None = None
    ) -> None:
        self.world = world = agents[0].world
        self.agents = agents
        self.params = params
        self.askers: Ints = agents[0]._alone if len(agents) == 1 else array(list(map(_SLOT, agents)), INT)
        self.notes: list[Thing | Percept] = [] if parent is None else parent.notes
        self.here = world.roster.table(self.askers, len(self.notes))
        """Where the agents stand."""
        self.notes += agents
        # By the anchor's id, as a user's may not hash.
        self.located: dict[int, tuple[object, SpotTable]] = {}
        self._seeds: Ints | None = None
        self._standpoints: list[Standpoint | None] | None = None

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for name, value in state[1].items():
            setattr(self, name, value)
        self.located = {id(known[0]): known for known in self.located.values()}

    def subset(self, owners: Sequence[int]) -> Batch:
        """Some of the agents, numbered anew."""
        batch = Batch([self.agents[i] for i in owners], [self.params[i] for i in owners], self)
        if self._seeds is not None:
            batch._seeds = self._seeds[list(owners)]
        return batch

    def param(self, name: str) -> list[Any]:
        """What each agent's caller passed under that name."""
        return param_values(self.params, name)

    def standpoint(self, owner: int) -> Standpoint | None:
        """An agent's x, y and facing in this batch; None if it is nowhere."""
        if self._standpoints is None:
            self._standpoints = [None] * len(self.agents)
            for x, y, facing, agent, *_ in self.here.tolist():
                self._standpoints[agent] = x, y, facing
        return self._standpoints[owner]

    def stand(self, standpoints: Sequence[Standpoint | None]) -> None:
        """Take the agents to be where they stood in an earlier batch."""
        rows = []
        for owner, (agent, stood) in enumerate(zip(self.agents, standpoints, strict=True)):
            rows += [] if stood is None else noted_row(self, stood[:2], stood[2], agent, owner)
        self.here = from_rows(rows)

    def noted(self, things: Sequence[Thing], slots: Ints) -> SpotTable:
        """A table of things, whose rows lead back to them."""
        table = self.world.roster.table(slots, len(self.notes))
        self.notes += things
        return table

    def places(self, anchor: Any) -> Spots:
        """Where an anchor is for each agent. It is asked once in a run."""
        return Spots(self, self.table(anchor))

    def table(self, anchor: Any) -> SpotTable:
        """The table of `places`."""
        key = id(anchor)
        if key in self.located:
            return self.located[key][1]
        table = (
            anchor._table(self) if hasattr(anchor, "_table") else table_of(self, [anchor] * len(self.agents))
        )
        self.located[key] = anchor, table
        return table

    def eyes(self, table: SpotTable) -> SpotTable:
        """Places with each thing moved to its eye."""
        if not self.world.roster.has_eyes or not len(table):
            return table
        offsets = array([(0.0, 0.0) if thing is None else thing.eye for thing in Spots(self, table).things])
        return moved(table, offsets[:, 0], offsets[:, 1])

    def spots(self, entries: Iterable[Any], source: str = "a place") -> Spots:
        """Spots from one entry per agent: None, a point, a thing, a percept, a result, or a list of those."""
        entries = list(entries)
        if len(entries) != len(self.agents):
            raise ValueError(
                f"spots need one entry for each of {len(self.agents)} agents, not {len(entries)}"
            )
        return Spots(self, table_of(self, entries, source))

    def thing(self, note: int) -> Thing | None:
        noted = None if note < 0 else self.notes[note]
        return noted.thing if isinstance(noted, Percept) else noted

    @property
    def seeds(self) -> Ints:
        """One number from each agent's stream, drawn on first use."""
        if self._seeds is None:
            self._seeds = array([agent.draw_seed() for agent in self.agents], INT)
        return self._seeds

    def return_seeds(self) -> None:
        """Leave the agents' streams as they were before this batch drew from them."""
        if self._seeds is not None:
            for agent in self.agents:
                agent._draws -= 1
