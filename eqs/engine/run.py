"""A query's run for a batch of agents: its options in turn, then what the world must remember of it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from eqs.batch.batch import Batch, Params, fresh_batch, missing_param
from eqs.engine.attempt import Attempt
from eqs.engine.outcome import Outcome
from eqs.engine.recheck import confirm
from eqs.engine.slices import SLICE, Slicer
from eqs.engine.sticky import LastPick, frozen, last_picks
from eqs.results.result import Result
from eqs.world.claims import Claim
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.query import EnvQuery

WHOLE = sys.maxsize


class Run:
    """Making one generates the first option's items. A run that fails leaves the world as it was."""

    __slots__ = (
        "_asking",
        "_attempts",
        "_batch",
        "_huge",
        "_preview",
        "_seconds",
        "_slicer",
        "_undo",
        "attempt",
        "done",
        "query",
        "results",
    )

    def __init__(
        self,
        query: EnvQuery,
        agents: Sequence[Thing],
        params: Sequence[Params],
        preview: bool = False,
        huge: int = WHOLE,
    ) -> None:
        """`finish` stops short of an option with over `huge` items for one agent, and leaves it to `slice`."""
        self.query = query
        self.results: list[Result] = []
        self.done = False
        self._slicer: Slicer | None = None
        self._preview = preview
        self._huge = huge
        self._undo: list[tuple[Thing, Claim | None]] = []
        self._attempts: list[Attempt] = []
        self._asking: Sequence[int] = range(len(agents))
        self._batch = batch = fresh_batch(agents, params)
        began = perf_counter()
        for name in query.param_names:
            for given in params:
                if name not in given:
                    raise missing_param(name)
        if query.is_random:
            batch.seeds  # noqa: B018 - drawn now, so that an agent's stream does not depend on its items
        try:
            self._begin(batch)
        except BaseException:
            self.abandon()
            raise
        self._seconds = perf_counter() - began

    def finish(self) -> list[Result]:
        began = perf_counter()
        try:
            while not self.done and (self._slicer or self.attempt.largest <= self._huge):
                if not self.attempt.advance(self._slicer):
                    break
                if self._slicer and not confirm(self.attempt, SLICE):
                    break
                self._conclude()
        except BaseException:
            self.abandon()
            raise
        self._seconds += perf_counter() - began
        if self.done and self._preview:
            self.abandon()
        elif self.done:
            self._commit()
        return self.results

    def slice(self) -> None:
        """Measure one more slice of a lone agent's items. The world may move on before the next."""
        self._slicer = self._slicer or Slicer()
        self._slicer.allow()
        self.finish()

    def abandon(self) -> None:
        if not self._slicer:  # Between slices, the agent may have drawn again.
            self._batch.return_seeds()
        for agent, claim in reversed(self._undo):
            self._batch.world.claims.put(agent, self.query.key, claim)

    def _begin(self, batch: Batch) -> None:
        number = len(self._attempts)
        option = self.query.options[number]
        lasts = None if option.sticky_margin is None else last_picks(batch, self.query.key, number)
        # A preview shows every item. Slices cannot afford a sort, nor trust a leader found frames ago.
        self.attempt = Attempt(option, batch, lasts, 0 if self._preview or self._slicer else self._huge)
        self._attempts.append(self.attempt)

    def _conclude(self) -> None:
        query, number, results = self.query, len(self._attempts) - 1, self.results
        outcome = Outcome(self.attempt, query.key if query.remembers else "", self._undo)
        for owner, asker in enumerate(self._asking):
            if number:
                results[asker] = Result(query, number, outcome, owner, results[asker])
            else:
                results.append(Result(query, 0, outcome, owner, None))
        if number + 1 < len(query.options) and (
            left := [asker for asker in self._asking if not results[asker]]
        ):
            self._asking = left
            self._begin(self._batch.subset(left))
        else:
            self.done = True

    def _commit(self) -> None:
        world, query = self._batch.world, self.query
        if query.remembers:
            for result in self.results:
                self._remember(result)
        stats = world.stats.by_label[query.label]
        stats.runs += len(self.results)
        stats.seconds += self._seconds
        for attempt in self._attempts:
            stats.items += len(attempt.items)
            for label, count in attempt.drops:
                stats.dropped[label] += count
        if world.observers:
            world.publish(self.results)

    def _remember(self, result: Result) -> None:
        agent, key = result.agent, self.query.key
        if agent._removed:
            return
        lasts = agent.world.last_picks.setdefault(agent, {})
        lasts.pop(key, None)
        if result.position is not None and self.query.options[result.option].sticky_margin is not None:
            lasts[key] = LastPick(result.option, result.position, result.thing, frozen(result.params))
