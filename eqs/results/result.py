"""What one agent's run picked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eqs.base.checks import Point
from eqs.base.spot_table import own_rows
from eqs.batch.batch import Params, Standpoint
from eqs.batch.entries import table_of
from eqs.engine.outcome import Outcome
from eqs.engine.recheck import batch_as_asked, refilter
from eqs.results import explain
from eqs.results.trace import Trace, trace_of
from eqs.senses.memory import Percept
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.query import EnvQuery


@dataclass(frozen=True, slots=True)
class Picked:
    position: Point
    thing: Thing | None
    score: float


class Result:
    """False when nothing was picked. Iterating gives the picks, best first."""

    __slots__ = ("__weakref__", "_outcome", "_owner", "_picks", "_trace", "earlier", "option", "query")

    def __init__(
        self, query: EnvQuery, option: int, outcome: Outcome, owner: int, earlier: Result | None
    ) -> None:
        self.query = query
        self.option = option
        """Which option answered, from 0; the last one if none did."""
        self.earlier = earlier
        """The empty result of the option before, if there was one."""
        self._outcome = outcome
        self._owner = owner
        self._picks = outcome.picks[owner]
        self._trace: Trace | None = None

    @property
    def position(self) -> Point | None:
        return self._outcome.place(self._picks[0])[0] if self._picks else None

    @property
    def thing(self) -> Thing | None:
        return self._outcome.place(self._picks[0])[1] if self._picks else None

    @property
    def score(self) -> float | None:
        return self._outcome.totals.item(self._picks[0]) if self._picks else None

    @property
    def agent(self) -> Thing:
        return self._outcome.attempt.batch.agents[self._owner]

    @property
    def params(self) -> Params:
        return self._outcome.attempt.batch.params[self._owner]

    @property
    def standpoint(self) -> Standpoint | None:
        """The agent's x, y and facing when the query ran."""
        return self._outcome.attempt.batch.standpoint(self._owner)

    @property
    def items(self) -> int:
        """How many items were generated, without building the trace."""
        rows = own_rows(self._outcome.attempt.items, self._owner)
        return int(rows.stop - rows.start)

    @property
    def trace(self) -> Trace:
        """Every generated item, and what each step made of it."""
        if self._trace is None:
            self._trace = trace_of(self._outcome, self._owner)
        return self._trace

    def explain(self, point: Point | Thing | None = None) -> str:
        """The run as text; or, given a point or a thing, what became of the nearest item."""
        return explain.run(self) if point is None else explain.nearest(self, point)

    def why_empty(self) -> str:
        """One line: which filter or absent anchor left nothing to pick. Empty if something was picked."""
        return "" if self else explain.why_empty(self.trace)

    def still_valid(self) -> bool:
        """Whether the first pick would pass the filters now, with `Agent` where it stood and without `Random`."""
        return still_valid([self])[0]

    def release(self) -> None:
        """Free the claim that this run made, unless a later run has replaced it."""
        claim, book = self._outcome.claims.get(self._owner), self.agent.world.claims
        if claim is not None and book.get(self.agent, self.query.key) == claim:
            book.put(self.agent, self.query.key, None)

    def _pick_now(self) -> Point | Thing | Percept | None:
        """A picked thing has moved on: to where it is, or to where the agent believes it to be."""
        attempt = self._outcome.attempt
        position, thing = self._outcome.place(self._picks[0])
        if thing is None:
            return position
        noted = attempt.batch.notes[attempt.alive[self._picks[0]]["note"]]
        if not isinstance(noted, Percept):
            return thing
        return next((percept for percept in self.agent.percepts() if percept.thing is thing), None)

    def __len__(self) -> int:
        return len(self._picks)

    def __iter__(self) -> Iterator[Picked]:
        outcome = self._outcome
        return (Picked(*outcome.place(row), outcome.totals.item(row)) for row in self._picks)

    def __repr__(self) -> str:
        if self.position is None:
            return f"<Result of {self.query.label}: nothing>"
        more = f" and {len(self) - 1} more" if len(self) > 1 else ""
        where = explain.place(self.position, self.thing)
        return f"<Result of {self.query.label}: {where}, score {self.score:.3f}{more}>"


def still_valid(results: Iterable[Result]) -> list[bool]:
    """`result.still_valid()` for many results, batched by query."""
    results = list(results)
    groups: dict[tuple[int, int], list[int]] = {}
    for world in dict.fromkeys(result.agent.world for result in results):
        world.refresh()
    for i, result in enumerate(results):
        if result and not result.agent._removed:
            groups.setdefault((id(result._outcome.attempt.option), id(result.agent.world)), []).append(i)
    valid = [False] * len(results)
    for group in groups.values():
        members = [results[i] for i in group]
        batch = batch_as_asked([(result._outcome.attempt, result._owner) for result in members])
        items = table_of(batch, (result._pick_now() for result in members))
        passed, _ = refilter(members[0]._outcome.attempt.option, batch, items)
        batch.return_seeds()
        for owner in passed["owner"].tolist():
            valid[group[owner]] = True
    return valid
