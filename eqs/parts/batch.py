"""The agents that one run answers together, and their places and items."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotRow, SpotTable, copied, from_rows, joined, positions
from eqs.base.tolerance import FAR
from eqs.geometry.pairing import NEAREST, pair
from eqs.navigation.allowance import Allowance
from eqs.parts.params import (
    Params,
    binding,
    given,
    param_value,
    unknowns,
)
from eqs.things.thing import Percept, Thing, check_member

if TYPE_CHECKING:
    from eqs.world import World

T = TypeVar("T")
Notes = list[Thing | Percept]
"""What one agent's rows stand for. The first is the agent itself."""


@dataclass(frozen=True, slots=True)
class Picked:
    """One of a result's picks.

    Attributes:
        position: Where it was when the query ran.
        thing: None for a point.
        score: Its total.
    """

    position: Point
    thing: Thing | None
    score: float


@dataclass(frozen=True, slots=True)
class Item:
    """What the function of `Measure.each` is given.

    Attributes:
        position: Where the item is.
        thing: None for a point.
        agent: The thing that asks.
        percept: What the agent knows of it, if it came from `Percepts` or `Hostiles`.
        params: What the caller passed to the run.
    """

    position: Point
    thing: Thing | None
    agent: Thing
    percept: Percept | None
    params: Params


class Batch:
    """What anchors and generators work from: see also `places`, `param` and `spots`.

    Attributes:
        world: The agents' world.
        agents: The things that ask.
        params: What each one's caller passed.
    """

    __slots__ = (
        "_draws",
        "_seeds",
        "agents",
        "allowance",
        "geometry",
        "here",
        "located",
        "notes",
        "params",
        "slots",
        "world",
    )

    def __init__(self, agents: Sequence[Thing], params: Sequence[Params]) -> None:
        self.world: World = agents[0].world
        self.geometry = self.world.geometry
        self.agents = agents
        self.params = params
        self.slots: Ints = np.array([agent.slot for agent in agents])
        self.notes: list[Notes] = [[agent] for agent in agents]
        self.here = self.world.roster.table(self.slots)  # Where the agents stand.
        self.located: dict[
            int, tuple[object, SpotTable]
        ] = {}  # By the anchor's id, as a user's may not hash.
        self.allowance: Allowance | None = None  # For searches, if the run is queued.
        self._seeds: Ints | None = None
        self._draws = [agent.draws for agent in agents]

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for name, value in state[1].items():
            setattr(self, name, value)
        self.located = {id(known[0]): known for known in self.located.values()}

    def param(self, name: str) -> list[Any]:
        """What each agent's caller passed under that `name`."""
        return [param_value(params, name) for params in self.params]

    def places(self, anchor: Any) -> Spots:
        """Where an `anchor` is for each agent. It is asked once in a run."""
        return Spots(self, self.table(anchor))

    def spots(self, entries: Iterable[Any], source: str = "a place") -> Spots:
        """Places or items, to return from `locate` or `generate`.

        Args:
            entries: One for each agent: None, a point, a thing, a percept, a result, or a list of those.
            source: What to call them in an error.
        """
        entries = list(entries)
        if len(entries) != len(self.agents):
            raise ValueError(
                f"spots need one entry for each of {len(self.agents)} agents, not {len(entries)}"
            )
        rows: list[SpotRow] = []
        for owner, entry in enumerate(entries):
            rows += read_entry(self, entry, owner, source)
        return Spots(self, from_rows(rows))

    def table(self, anchor: Any) -> SpotTable:
        """The `places` of an `anchor`, as the kernels read them."""
        if known := self.located.get(id(anchor)):
            return known[1]
        if hasattr(anchor, "locate"):
            table = with_numbers(anchor, self, _located)
        else:
            table = self.spots([anchor] * len(self.agents)).table
        self.located[id(anchor)] = anchor, table
        return table

    def eyes(self, anchor: Any) -> SpotTable:
        """The table of where the places of an `anchor` look from."""
        return self.world.roster.eyes(self.table(anchor))

    def subset(self, owners: Sequence[int]) -> Batch:
        """The agents with these numbers, the `owners`, numbered anew."""
        batch = Batch([self.agents[i] for i in owners], [self.params[i] for i in owners])
        batch.notes, batch.allowance = [self.notes[i] for i in owners], self.allowance
        batch._seeds = None if self._seeds is None else self._seeds[list(owners)]
        if len(self.here) == len(self.agents):  # They may be taken to stand where they once did.
            batch.here = self.here.take(owners)
            batch.here["owner"] = range(len(owners))
        return batch

    @property
    def seeds(self) -> Ints:
        """One number from each agent's random stream, drawn on first use."""
        if self._seeds is None:
            self._seeds = np.array([agent.draw_seed() for agent in self.agents])
        return self._seeds

    def rewind(self) -> None:
        """Put the agents' random streams back to where they were when the batch was made."""
        for agent, draws in zip(self.agents, self._draws, strict=True):
            agent.draws = draws


class Spots:
    """Places or items for every agent of a batch, each agent's together and in order. Made by `batch.spots`.

    Attributes:
        batch: The batch that they belong to.
        table: The same rows, as the kernels read them. The other arrays are copies.
    """

    __slots__ = ("batch", "table")

    def __init__(self, batch: Batch, table: SpotTable) -> None:
        self.batch = batch
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    @property
    def positions(self) -> Matrix:
        """(n, 2)."""
        return positions(self.table)

    @property
    def facings(self) -> Floats:
        """In radians."""
        return np.array(self.table["facing"])

    @property
    def owners(self) -> Ints:
        """Each row's agent, as its number in the batch."""
        return self.table["owner"].astype(np.int64)

    @property
    def agents(self) -> list[Thing]:
        """Each row's agent."""
        return list(map(self.batch.agents.__getitem__, self.table["owner"].tolist()))

    @property
    def things(self) -> list[Thing | None]:
        """Each row's thing; None for a point."""
        notes, table = self.batch.notes, self.table
        rows = zip(table["owner"].tolist(), table["note"].tolist(), strict=True)
        return [thing_of(notes[owner], note) for owner, note in rows]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} for {len(self.batch.agents)} agents>"


class Items(Spots):
    """What a measure is given: the items still in the running, of all the agents of a run.

    Attributes:
        batch: The run's agents.
        table: The items, as the kernels read them.
    """

    __slots__ = ()

    @property
    def world(self) -> World:
        """The agents' world."""
        return self.batch.world

    def places(self, anchor: Any) -> Spots:
        """Where an `anchor` is, for all the agents of the run; match them to items by `owners`."""
        return self.batch.places(anchor)

    def nearest(self, anchor: Any) -> Matrix:
        """For each item, the position of the nearest place of the `anchor`: (n, 2), NaN where there is none."""
        places = self.places_for(anchor, "nearest")
        partners, _ = pair(self.table, places, NEAREST)
        return np.vstack([positions(places), (np.nan, np.nan)])[partners]

    def places_for(self, anchor: Any, combine: str) -> SpotTable:
        """The table of an `anchor`. If `combine` is "nearest", it may lack places that are nearest to no item."""
        if combine == "nearest" and hasattr(anchor, "nearest_to"):
            return anchor.nearest_to(self)  # type: ignore[no-any-return]
        return self.batch.table(anchor)

    def param(self, name: str) -> Any:
        """What the caller passed under that `name`. Requests that passed different values are measured apart."""
        return param_value(self.params, name)

    def apart(self, keys: Iterable[Hashable]) -> Iterator[tuple[Ints, Items]]:
        """The items of each set of agents whose `keys` are equal, with their rows among these."""
        sets: dict[Hashable, int] = {}
        of_item = np.array([sets.setdefault(key, len(sets)) for key in keys])[self.table["owner"]]
        order = np.argsort(of_item, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(of_item[order])) + 1):
            yield rows, Items(self.batch, self.table.take(rows))

    @property
    def params(self) -> Params:
        """What the first item's caller passed."""
        return self.batch.params[self.table["owner"][0] if len(self) else 0]

    def __iter__(self) -> Iterator[Item]:
        batch = self.batch
        for x, y, _, owner, _, note, _ in self.table.tolist():
            noted = batch.notes[owner][note] if note >= 0 else None
            thing, percept = (noted.thing, noted) if isinstance(noted, Percept) else (noted, None)
            yield Item((x, y), thing, batch.agents[owner], percept, batch.params[owner])


def fresh_batch(agents: Sequence[Thing], params: Sequence[Params]) -> Batch:
    """A batch over the space as it is now, once the agents are checked."""
    if type(agents[0]) is not Thing:
        check_member("agent", agents[0])
    world = agents[0].world
    world.refresh()
    for agent in agents:
        if type(agent) is not Thing or agent.world is not world or agent.slot < 0:
            check_member("agent", agent, world, present=True)
    return Batch(agents, params)


def thing_of(notes: Notes, note: int) -> Thing | None:
    noted = None if note < 0 else notes[note]
    return noted.thing if isinstance(noted, Percept) else noted


def check_has_shapes(batch: Batch, remedy: str) -> None:
    for owner in np.flatnonzero(batch.world.physics.shapes.sizes[batch.slots] == 0).tolist():
        if not (agent := batch.agents[owner]).removed and not agent.size:
            raise ValueError(f"{remedy}, as the agent {agent!r} has no solid shape of its own")


def table_from(spots: object, batch: Batch, part: object, method: str) -> SpotTable:
    """What a part's `locate` or `generate` returned, once it is checked."""
    if not isinstance(spots, Spots) or spots.batch is not batch:
        raise TypeError(f"{type(part).__name__}.{method} must return batch.spots(...), not {spots!r}")
    return spots.table


def by_group(batch: Batch, keys: Iterable[Hashable], make: Callable[[Batch], SpotTable]) -> SpotTable:
    """Call `make` for each set of agents that share a key, and merge the tables."""
    groups: dict[Hashable, list[int]] = {}
    for owner, key in enumerate(keys):
        groups.setdefault(key, []).append(owner)
    if len(groups) == 1:
        return make(batch)
    tables = []
    for owners in groups.values():
        tables.append(copied(make(batch.subset(owners))))
        tables[-1]["owner"] = np.take(owners, tables[-1]["owner"])
    return joined(tables)


def with_numbers(part: T, batch: Batch, make: Callable[[T, Batch], SpotTable]) -> SpotTable:
    """`make` a part's table, with each agent's numbers in place of its params."""
    if not unknowns(part):
        return make(part, batch)
    keys = [binding(part, params) for params in batch.params]
    return by_group(batch, keys, lambda some: make(given(part, some.params[0]), some))


def _located(anchor: Any, batch: Batch) -> SpotTable:
    return table_from(anchor.locate(batch), batch, anchor, "locate")


def noted(batch: Batch, table: SpotTable, things: Sequence[Any]) -> SpotTable:
    """Take a table whose notes are numbers in `things` into the agents' own notes."""
    rows = np.flatnonzero(table["note"] >= 0)
    owners = table["owner"][rows]
    found = list(map(things.__getitem__, table["note"][rows].tolist()))
    starts = owners.searchsorted(np.arange(len(batch.agents) + 1)).tolist()
    offsets = []
    for notes, first, end in zip(batch.notes, starts, starts[1:], strict=False):
        offsets.append(len(notes) - first)
        notes += found[first:end]
    table["note"][rows] = np.arange(len(rows)) + np.array(offsets)[owners]
    return table


def read_entry(batch: Batch, entry: Any, owner: int, source: str) -> list[SpotRow]:
    """The rows for what a user gave as one agent's places."""
    if isinstance(entry, tuple) and len(entry) == 2:  # Spares the commonest entry the checks.
        x, y = entry
        if type(x) is type(y) is float and -FAR < x < FAR and -FAR < y < FAR:
            return [(x, y, 0.0, owner, -1, -1, 0)]
    if entry is None:
        return []
    if isinstance(entry, Percept):
        return _row(batch, entry.position, entry.facing, entry, owner)
    if isinstance(entry, Thing):
        check_member(source, entry, batch.world)
        return [] if entry.slot < 0 else _row(batch, entry.position, entry.facing, entry, owner)
    if isinstance(entry, Picked):
        thing = entry.thing if entry.thing is not None and entry.thing.world is batch.world else None
        return _row(batch, entry.position, 0.0 if thing is None else thing.facing, thing, owner)
    if isinstance(entry, Iterable) and not isinstance(entry, str | bytes):
        members = entry.tolist() if isinstance(entry, np.ndarray) and entry.ndim else list(entry)
        if members and isinstance(members[0], Real):
            return _row(batch, checks.point(source, entry), 0.0, None, owner)
        return [row for member in members for row in read_entry(batch, member, owner, source)]
    if hasattr(entry, "locate"):  # An anchor, for this agent alone.
        places = batch.subset([owner]).table(entry).tolist()
        return [(x, y, facing, owner, slot, note, 0) for x, y, facing, _, slot, note, _ in places]
    raise TypeError(f"{source} must be a point (x, y), a Thing, a list of them or None, not {entry!r}")


def _row(
    batch: Batch, position: Point, facing: float, note: Thing | Percept | None, owner: int
) -> list[SpotRow]:
    """One row, or none if the position is nowhere."""
    x, y = position
    if not abs(x) + abs(y) + abs(facing) < FAR:
        return []
    if note is None:
        return [(x, y, facing, owner, -1, -1, 0)]
    notes = batch.notes[owner]
    notes.append(note)
    thing = thing_of(notes, len(notes) - 1)
    slot = thing.slot if thing is not None and thing.world is batch.world else -1
    return [(x, y, facing, owner, slot, len(notes) - 1, 0)]
