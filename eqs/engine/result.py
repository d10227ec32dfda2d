"""What one agent's run picked."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from math import trunc
from typing import TYPE_CHECKING, Any

from eqs.base.checks import Point
from eqs.engine import explain, recheck
from eqs.engine.record import (
    AGENT,
    HEAD,
    HEADING,
    MEMO,
    NOTES,
    PICK,
    PLAN,
    ROWS,
    Fields,
    Record,
    Standpoint,
    named,
)
from eqs.engine.scoring import NOTE, TOTAL
from eqs.engine.trace import Trace, trace_of
from eqs.parts.notes import Picked, thing_of
from eqs.parts.params import Params
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.query import EnvQuery

_POINT = struct.Struct("2d").unpack_from


class Result:
    """What a run gives one agent. It is false when nothing was picked; iterating gives the picks, best first.

    Attributes:
        query: What was asked.
        earlier: After a fallback, the empty result of the option before.
        record: All that is kept of the run.
        fields: The same for the library, maybe as a plain tuple.

    >>> from eqs import EnvQuery, Percepts
    >>> from physics_bridge.testing import scene
    >>> result = EnvQuery(Percepts()).run(scene("A.E").agent)
    >>> result.position, result.thing.name, result.score
    ((2.5, 0.5), 'E', 1.0)
    """

    __slots__ = ("__weakref__", "_trace", "earlier", "fields", "query")

    def __init__(self, query: EnvQuery, record: Fields) -> None:
        self.query = query
        self.fields = record
        self.earlier: Result | None = None
        self._trace: Trace | None = None

    @property
    def record(self) -> Record:
        """All that is kept of the run. The other members read it."""
        if type(fields := self.fields) is not Record:
            self.fields = fields = named(fields)
        return fields

    @property
    def position(self) -> Point | None:
        """The first pick's."""
        fields = self.fields
        return (
            None if fields[PICK] < 0 else _POINT(fields[ROWS], fields[PICK] * fields[HEADING][PLAN].row_bytes)
        )

    @property
    def thing(self) -> Thing | None:
        """The first pick's; None for a point."""
        if (fields := self.fields)[PICK] < 0:
            return None
        note = HEAD(fields[ROWS], fields[PICK] * fields[HEADING][PLAN].row_bytes)[NOTE]
        return thing_of(fields[NOTES], trunc(note))

    @property
    def score(self) -> float | None:
        """The first pick's."""
        if (fields := self.fields)[PICK] < 0:
            return None
        total: float = HEAD(fields[ROWS], fields[PICK] * fields[HEADING][PLAN].row_bytes)[TOTAL]
        return total

    @property
    def option(self) -> int:
        """Which option answered, from 0; the last one if none did."""
        return self.record.heading.plan.number

    @property
    def agent(self) -> Thing:
        """Who asked."""
        return self.record.agent

    @property
    def params(self) -> Params:
        """What the caller passed."""
        return self.record.params

    @property
    def standpoint(self) -> Standpoint | None:
        """The agent's x, y and facing when the query ran."""
        return self.record.standpoint

    @property
    def items(self) -> int:
        """How many items were generated, without building the trace."""
        return len(self.record.cells)

    @property
    def trace(self) -> Trace:
        """Every generated item, and what each step made of it."""
        if self._trace is None:
            self._trace = trace_of(self.record)
        return self._trace

    def explain(self, point: Point | Thing | None = None) -> str:
        """The run as text; or, given a `point` or a thing, what became of the nearest item."""
        return (
            explain.run(self._traces(), self.agent) if point is None else explain.nearest(self.trace, point)
        )

    def why_empty(self) -> str:
        """One line: which filter or absent anchor left nothing to pick. Empty if something was picked."""
        return "" if self else explain.why_empty(self.trace)

    def still_valid(self) -> bool:
        """Whether the first pick would pass its generator's condition and the filters now.

        `Agent` is where it stood when it asked, and filters on `Random` are left out.
        """
        return still_valid([self])[0]

    def release(self) -> None:
        """Free the claim that this run made, unless a later run has replaced it."""
        if claim := self.fields[MEMO].claim:
            claim.holder.world.claims.drop(claim)

    def _traces(self) -> list[Trace]:
        return [*([] if self.earlier is None else self.earlier._traces()), self.trace]

    def __bool__(self) -> bool:
        return bool(self.fields[PICK] >= 0)

    def __len__(self) -> int:
        return len(self.record.picks)

    def __iter__(self) -> Iterator[Picked]:
        return map(self.record.picked, self.record.picks)

    def __repr__(self) -> str:
        if self.position is None:
            return f"<Result of {self.query.label}: nothing>"
        more = f" and {len(self) - 1} more" if len(self) > 1 else ""
        where = explain.place(self.position, self.thing)
        return f"<Result of {self.query.label}: {where}, score {self.score:.3f}{more}>"


def still_valid(results: Iterable[Result]) -> list[bool]:
    """`result.still_valid()` for many `results`, batched by query.

    >>> from eqs import Clearance, EnvQuery, Filter, Places
    >>> from physics_bridge.testing import scene
    >>> room = scene("A.a.E")
    >>> spot = EnvQuery(Places(room["a"])).filter(Clearance(), Filter.is_(True)).run(room.agent)
    >>> room.enemies[0].body.position = room["a"]
    >>> still_valid([spot])
    [False]
    """
    return [not fault for fault in faults(results)]


def faults(results: Iterable[Result]) -> list[recheck.Fault | None]:
    """Why each result is no longer valid; None for one that still is."""
    records = [result.fields for result in results]
    groups: dict[tuple[Any, object], list[int]] = {}
    for number, fields in enumerate(records):
        if fields[PICK] >= 0:
            groups.setdefault((fields[AGENT].world, fields[HEADING][PLAN]), []).append(number)
    found: list[recheck.Fault | None] = [recheck.Fault("it has no pick, or its agent is gone")] * len(records)
    for (world, _), picked in groups.items():
        world.refresh()
        if numbers := [number for number in picked if records[number][AGENT].slot >= 0]:
            for number, fault in zip(
                numbers, recheck.faults([records[each] for each in numbers]), strict=True
            ):
                found[number] = fault
    return found
