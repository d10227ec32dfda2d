"""The agents that one run answers together, and the places that anchors and generators give them."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from numbers import Real
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import (
    SpotRow,
    SpotTable,
    copied,
    from_points,
    from_rows,
    joined,
    positions,
)
from eqs.base.tolerance import FAR
from eqs.base.value import Value, arguments, is_built_in
from eqs.geometry.geometry import Geometry
from eqs.navigation.allowance import Allowance
from eqs.parts.instructions import EVERYTHING, PASSED, PERCEIVED, POSES, Source
from eqs.parts.notes import BELIEVED, Beliefs, Notes, Picked, number_notes, thing_of
from eqs.parts.params import Params, binding, given, param_value, unknowns
from eqs.senses.tables import Rows
from eqs.things.roster import NO_SLOTS
from eqs.things.thing import TOLD, Percept, SenseKind, Thing, check_member
from eqs.things.walkers import flight_of

if TYPE_CHECKING:
    from eqs.world import World

T = TypeVar("T")

_SLOT, _DRAWS = attrgetter("slot"), attrgetter("draws")
_PLAIN = float, int
_FEW = 32
_FEW_BODIES = 200  # Reading them all is quicker than finding out which an agent perceives.
_INT = np.dtype(np.int64)
_TABLED: set[type] = set()  # Quicker to ask than `isinstance` of an abstract class.


class Batch:
    """What anchors and generators work from: see also `places`, `param` and `spots`. Made by the library.

    Attributes:
        world: The agents' world.
        agents: The things that ask.
        params: What each one's caller passed.
    """

    allowance: Allowance | None = None  # For searches, if the run is queued.
    answers: Mapping[Any, list[Any]] = MappingProxyType({})  # Of the anchors' functions, if already called.
    _slots: Ints | None = None
    _here: SpotTable | None = None
    _seeds: Ints | None = None

    def __init__(
        self, agents: Sequence[Thing], params: Sequence[Params], notes: list[Notes] | None = None
    ) -> None:
        self.world: World = agents[0].world
        self.agents, self.params = agents, params
        self.notes: list[Notes] = notes or list(map(list, zip(agents)))
        self.beliefs = Beliefs()
        self.anchors: list[object] = []  # Those that the run has looked up, with their tables.
        self.tables: list[SpotTable] = []
        self._located: dict[Hashable, SpotTable] = {}
        self.flights: dict[tuple[Thing, Point], Point | None] = {}
        self._drawn: list[tuple[Thing, int]] = []  # Where each stream was before a draw.

    @property
    def geometry(self) -> Geometry:
        """The world's shapes, as kernels ask about them."""
        return self.world.geometry

    @property
    def slots(self) -> Ints:
        """The slots of the agents' bodies."""
        if self._slots is None:
            self._slots = np.fromiter(map(_SLOT, self.agents), _INT, len(self.agents))
        return self._slots

    @property
    def here(self) -> SpotTable:
        """The table of where the agents stand."""
        if self._here is None:
            self._here = self.world.roster.table(self.slots)
        return self._here

    @here.setter
    def here(self, table: SpotTable) -> None:
        self._here = table

    def flight(self, agent: Thing, place: Point) -> Point | None:
        """For the library: an `agent`'s velocity as it asked from a `place`, if it was on no floor."""
        if (agent, place) not in self.flights and agent.slot >= 0 and agent.position == place:
            self.flights[agent, place] = flight_of(agent)
        return self.flights.get((agent, place))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # The ids among its keys are those of the originals.
        known = zip(self._located, self.anchors, self.tables, strict=True)
        self._located = {id(anchor) if type(key) is int else key: table for key, anchor, table in known}

    def refresh(self) -> None:
        """Catch up with the whole space, as the run may so far have read only poses."""
        self.world.physics.refresh()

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
        if (points := plain_points(entries)) is not None:
            points["owner"] = np.arange(len(entries))
            return Spots(self, points)
        rows: list[SpotRow] = []
        tables = []
        for owner, entry in enumerate(entries):
            if (points := plain_points(entry)) is None:
                rows += read_entry(self, entry, owner, source)
            else:
                points["owner"] = owner
                tables.append(points)
        return Spots(self, joined([from_rows(rows), *tables]) if tables else from_rows(rows))

    def table(self, anchor: Any) -> SpotTable:
        """The `places` of an `anchor`, as the kernels read them."""
        built_in = type(anchor) in _TABLED
        key = (built_in and anchor._key) or id(anchor)
        table = self._located.get(key)
        if table is None:
            if built_in and anchor._direct:
                table = anchor._make(self)
            elif hasattr(anchor, "locate"):
                table = with_numbers(anchor, self, _located)
            else:
                table = self.spots([anchor] * len(self.agents)).table
            self._located[key] = table
            self.anchors.append(anchor)
            self.tables.append(table)
        return table

    def keep(self, anchor: object, table: SpotTable) -> None:
        """Have the record hold a `table` of only some of an `anchor`'s places."""
        self._located["some", len(self.tables)] = table
        self.anchors.append(anchor)
        self.tables.append(table)

    def recall(self, sense: SenseKind, active: bool | None, hostile: bool | None) -> SpotTable:
        """The table of the agents' percepts, chosen by `sense`, `active` and `hostile` as in `thing.percepts`."""
        memory = self.world.perception.memory
        rows, table = memory.recall_places(self.slots, sense, active, hostile)
        self.keep_percepts(noted(self, table, BELIEVED), rows)
        return table

    def keep_percepts(self, spots: SpotTable, rows: Rows) -> None:
        """The agents' percepts as `spots`, and the same as memory gave them, in as many `rows` or more."""
        now = self.world.perception.memory.now
        self.beliefs.append((self.agents, spots.tobytes(), rows[: len(spots)].tobytes(), now))

    def percept(self, owner: int, note: int) -> Percept | None:
        """What the row of an `owner` with that `note` was made from, if that was a percept."""
        if note < BELIEVED:
            return None
        known = self.beliefs.find(self.agents[owner], note)
        if isinstance(known, Percept):
            return known
        return self.world.perception.memory.percept(known[0], thing_of(self.notes[owner], note), known[1])

    def eyes(self, anchor: Any) -> SpotTable:
        """The table of where the places of an `anchor` look from."""
        return self.world.roster.eyes(self.table(anchor))

    def standing(self) -> Ints:
        """The agents' slots if sight must aim off a point, as the feet of a figure from the side stand on it."""
        roster = self.world.roster
        if self.world.physics.shapes.reshaped:
            roster.measure()
        return self.slots if roster.has_middles and any(self.world.physics.gravity) else NO_SLOTS

    def subset(self, owners: Sequence[int]) -> Batch:
        """The agents with these numbers, the `owners`, numbered anew."""
        agents, params = [self.agents[i] for i in owners], [self.params[i] for i in owners]
        batch = Batch(agents, params, [self.notes[i] for i in owners])
        batch.allowance, batch.beliefs, batch._drawn = self.allowance, self.beliefs, self._drawn
        batch.flights = self.flights
        batch._seeds = None if self._seeds is None else self._seeds[list(owners)]
        if len(self.here) == len(self.agents):  # They may be taken to stand where they once did.
            batch.here = self.here.take(owners)
            batch.here["owner"] = range(len(owners))
        return batch

    @property
    def seeds(self) -> Ints:
        """One number from each agent's random stream, drawn on first use."""
        if self._seeds is None:
            self._drawn += zip(self.agents, map(_DRAWS, self.agents), strict=True)
            self._seeds = np.array([agent.draw_seed() for agent in self.agents], _INT)
        return self._seeds

    @seeds.setter
    def seeds(self, seeds: Ints) -> None:
        self._seeds = seeds

    def rewind(self) -> None:
        """Put the agents' random streams back to where they were before it, or a subset, drew from them."""
        while self._drawn:
            agent, draws = self._drawn.pop()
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
        notes, numbers = self.batch.notes, self.table["note"].tolist()
        if numbers.count(-1) == len(numbers):
            return [None] * len(numbers)
        rows = zip(self.table["owner"].tolist(), numbers, strict=False)
        return [None if note < 0 else notes[owner][note % BELIEVED] for owner, note in rows]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} for {len(self.batch.agents)} agents>"


def fresh_batch(agents: Sequence[Thing], params: Sequence[Params]) -> Batch:
    """A batch over the space as it is now."""
    catch_up(agents, EVERYTHING)
    return Batch(agents, params)


def catch_up(agents: Sequence[Thing], poses: int) -> World:
    """Check the agents, and read at least those `poses` from their world's space."""
    agent = agents[0]
    if type(agent) is not Thing or agent.slot < 0 or len(agents) > 1 or agent.world.physics.departing:
        _check_agents(agents)
    physics = agent.world.physics
    if poses == EVERYTHING:
        physics.refresh()
    elif not physics.follow():
        slots: Collection[int] = list(map(_SLOT, agents))
        if poses == POSES or (poses == PERCEIVED and len(physics.shapes.bodies) < _FEW_BODIES * len(agents)):
            slots = physics.shapes.bodies
        elif poses == PERCEIVED:
            slots = {*slots, *chain.from_iterable(map(agent.world.perception.memory.followed, agents))}
        physics.read_poses(slots)
    return agent.world


def _check_agents(agents: Sequence[Thing]) -> None:
    world: Any = agents[0].world if type(agents[0]) is Thing else None
    for agent in agents:
        if type(agent) is not Thing or agent.world is not world or world.physics.departing or agent.slot < 0:
            check_member("agent", agent, world, present=True)


def check_has_shapes(agents: Sequence[Thing], remedy: str) -> None:
    sizes = agents[0].world.physics.shapes.sizes
    for agent in agents:
        if not sizes.item(agent.slot) and not agent.removed and not agent.size:
            raise ValueError(f"{remedy}, as the agent {agent!r} has no solid shape of its own")


class Tabled(Value):
    """A built-in anchor or generator, which makes its table itself. A `Param` may stand for any of its numbers."""

    def __init_subclass__(cls) -> None:
        _TABLED.add(cls)

    @abstractmethod
    def _make(self, batch: Batch) -> SpotTable:
        """Its table. Called only once numbers have replaced its params."""

    def _source(self) -> Source | None:
        """How the kernel that starts a run can do the work of `_make`, if it can."""
        return None

    def _spots(self, batch: Batch) -> Spots:
        return Spots(batch, with_numbers(self, batch, type(self)._make))

    @cached_property
    def _direct(self) -> bool:
        """Whether `_make` is all that it takes. A user's subclass may have changed `locate` or `generate`."""
        return is_built_in(self) and not unknowns(self)

    @cached_property
    def _key(self) -> Hashable:
        """Lets equal anchors share one table in a run. None where equality is not that simple."""
        given = arguments(self).values()
        simple = self._direct and all(each is None or isinstance(each, bool | str | type) for each in given)
        return (type(self), *given) if simple else None


def source_of(part: object) -> Source | None:
    if type(part) is Thing or (type(part) is tuple and len(part) == 2 and type(part[0]) is float):
        return Source(PASSED, fixed=part)
    return part._source() if isinstance(part, Tabled) and part._direct else None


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


def noted(batch: Batch, table: SpotTable, mark: int = 0) -> SpotTable:
    """Enter the things in a table's slots in their agents' notes. With BELIEVED as `mark`, points get notes too."""
    notes, things = batch.notes, list(map(batch.world.roster.by_slot.get, table["slot"].tolist()))
    starts = np.array([*map(len, notes), 0])
    number_notes(table, mark, starts)
    if len(notes) == 1:
        notes[0] += things
    else:
        for own, (first, end) in zip(notes, pairwise(starts.tolist()), strict=True):
            own += things[first:end]
    return table


def plain_points(given: object) -> SpotTable | None:
    """The table of an array or a long list, if it holds only good points. Those are checked all at once."""
    if type(given) is list and len(given) > _FEW:
        kinds = set(map(type, given))
        if not all(issubclass(kind, tuple | list) for kind in kinds) or set(map(len, given)) != {2}:
            return None
        if not set(map(type, numbers := list(chain.from_iterable(given)))).issubset(_PLAIN):
            return None
        given = np.array(numbers).reshape(-1, 2)
    if type(given) is not np.ndarray or given.shape[1:] != (2,) or given.dtype.kind not in "fi":
        return None
    if not abs(both := given.astype(np.float64)).max(initial=0) < FAR:
        return None
    table = from_points([(0.0, 0.0)]).repeat(len(both))
    table["x"], table["y"] = both[:, 0], both[:, 1]
    return table


def read_entry(batch: Batch, entry: Any, owner: int, source: str) -> list[SpotRow]:
    """The rows for what a user gave as one agent's places."""
    if isinstance(entry, tuple) and len(entry) == 2:  # Spares the commonest entry the checks.
        x, y = entry
        if type(x) in _PLAIN and type(y) in _PLAIN and -FAR < x < FAR and -FAR < y < FAR:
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
        if entry.believed and thing is not None:
            known = batch.world.perception.memory.percept_of(batch.agents[owner], thing)
            lost = known or Percept(thing, entry.position, False, False, math.inf, 0.0, TOLD)
            return read_entry(batch, replace(lost, position=entry.position), owner, source)
        return _row(batch, entry.position, 0.0 if thing is None else thing.facing, thing, owner)
    if isinstance(entry, Iterable) and not isinstance(entry, str | bytes):
        members = entry.tolist() if isinstance(entry, np.ndarray) and entry.ndim else list(entry)
        if members and isinstance(members[0], Real):
            return _row(batch, checks.point(source, entry), 0.0, None, owner)
        return [row for member in members for row in read_entry(batch, member, owner, source)]
    if hasattr(entry, "locate"):  # An anchor, for this agent alone.
        batch.refresh()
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
    notes, number = batch.notes[owner], len(batch.notes[owner])
    notes.append(thing := note.thing if isinstance(note, Percept) else note)
    if isinstance(note, Percept):
        batch.beliefs.add(batch.agents[owner], number := number + BELIEVED, note)
    slot = thing.slot if thing is not None and thing.world is batch.world else -1
    return [(x, y, facing, owner, slot, number, 0)]
