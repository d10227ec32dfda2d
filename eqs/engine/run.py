"""A query's run for a batch of agents: its options in turn, then what the world must remember of it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from eqs.batch.batch import Batch, Params
from eqs.engine.attempt import Attempt
from eqs.engine.outcome import Outcome
from eqs.engine.recheck import confirm
from eqs.engine.sticky import LastPick, frozen, last_picks
from eqs.results.result import Result
from eqs.world.claims import Claim
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.query import EnvQuery

WHOLE = sys.maxsize


class Run:
    """Making one generates the first option's items. A run that fails leaves the world as it was."""

    def __init__(
        self, query: EnvQuery, agents: Sequence[Thing], params: Sequence[Params], preview: bool = False
    ) -> None:
        self.query = query
        self.results: list[Result] = []
        self.done = False
        self.spans_updates = False
        self.items = 0
        self._preview = preview
        self._seconds = 0.0
        self._undo: list[tuple[Thing, Claim | None]] = []
        self._attempts: list[Attempt] = []
        self._asking: Sequence[int] = range(len(agents))
        self._batch = batch = Batch.fresh(agents, params)
        began = perf_counter()
        for name in query.param_names:
            batch.param(name)
        if query.is_random:
            batch.seeds  # noqa: B018 - drawn now, so that an agent's stream does not depend on its items
        try:
            self._begin(batch)
        except BaseException:
            self.abandon()
            raise
        self._seconds = perf_counter() - began

    def finish(self) -> list[Result]:
        self.advance(WHOLE, WHOLE)
        return self.results

    def advance(self, most: int, calls: int, huge: int = WHOLE) -> None:
        """Do up to `calls` pieces of work, each on up to `most` items; stop at an option with over `huge`."""
        began = perf_counter()
        try:
            while calls and not self.done and self.attempt.largest <= huge:
                calls -= 1
                if self.attempt.advance(most):
                    continue
                if not self.spans_updates or confirm(self.attempt, most):
                    self._conclude()
        except BaseException:
            self.abandon()
            raise
        self._seconds += perf_counter() - began
        if self.done:
            (self.abandon if self._preview else self._commit)()

    def abandon(self) -> None:
        if not self.spans_updates:  # The agent may have drawn again since.
            self._batch.return_seeds()
        for agent, claim in reversed(self._undo):
            self._batch.world.claims.put(agent, self.query.key, claim)

    def _begin(self, batch: Batch) -> None:
        number = len(self._attempts)
        option = self.query.options[number]
        batch.here()  # `still_valid` needs to know where the agents stood.
        lasts = None if option.sticky_margin is None else last_picks(batch, self.query.key, number)
        self.attempt = Attempt(option, batch, lasts, thorough=self._preview)
        self._attempts.append(self.attempt)
        self.items += len(self.attempt.items)

    def _conclude(self) -> None:
        query, number = self.query, len(self._attempts) - 1
        outcome = Outcome(self.attempt, query.key if query.remembers else "", self._undo)
        if number == 0:
            self.results = [Result(query, 0, outcome, owner, None) for owner in self._asking]
        else:
            for owner, asker in enumerate(self._asking):
                self.results[asker] = Result(query, number, outcome, owner, self.results[asker])
        more = number + 1 < len(query.options)
        self._asking = [asker for asker in self._asking if not self.results[asker]] if more else ()
        if self._asking:
            self._begin(self._batch.subset(self._asking))
        else:
            self.done = True

    def _commit(self) -> None:
        world, query = self._batch.world, self.query
        if query.remembers:
            for result in self.results:
                self._remember(result)
        stats = world.stats.entry(query)
        stats.runs += len(self.results)
        stats.items += self.items
        stats.seconds += self._seconds
        for attempt in self._attempts:
            for entry in attempt.entries:
                if entry.kept is not None:
                    stats.dropped[entry.step.label] += len(entry.items) - len(entry.kept)
        world.publish(self.results)

    def _remember(self, result: Result) -> None:
        agent, key = result.agent, self.query.key
        if agent._removed:
            return
        lasts = agent.world.last_picks.setdefault(agent, {})
        lasts.pop(key, None)
        if result.position is not None and self.query.options[result.option].sticky_margin is not None:
            lasts[key] = LastPick(result.option, result.position, result.thing, frozen(result.params))
