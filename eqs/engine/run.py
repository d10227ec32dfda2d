"""A query's run for a batch of agents. Lone, batched, sliced and previewed runs are all this one."""

import math
import sys
from collections.abc import Sequence
from itertools import compress, repeat
from operator import gt
from time import perf_counter
from typing import Any

from eqs.base import checks
from eqs.base.callbacks import Errors, raise_first
from eqs.base.compiled import Ints
from eqs.base.tables import MOST_PER_AGENT, refuse_excess
from eqs.engine.best_first import FIRST_ROUND, BestFirst
from eqs.engine.picking import choose, claimed
from eqs.engine.plan import Plan
from eqs.engine.recheck import LastPick, confirm, frozen, with_last_picks
from eqs.engine.record import Memo, Record, new, records
from eqs.engine.result import Result
from eqs.engine.sheet import Sheet
from eqs.engine.stretch import FATE, NOTE, SKIPPED, TOTAL, X, Y
from eqs.geometry.geometry import MANY
from eqs.navigation.allowance import Allowance, Unfinished
from eqs.parts.batch import fresh_batch
from eqs.parts.notes import BELIEVED, thing_of
from eqs.parts.params import Params, number, param_value
from eqs.things.claims import Claim
from eqs.things.thing import Thing

WHOLE = sys.maxsize


class Run:
    """A run that fails, or is only a preview, leaves the world as it was."""

    __slots__ = (
        *("query", "plan", "results", "sheet", "_batch", "_preview", "_huge", "_asking", "_counts"),
        *("_items", "_origins", "_last_picks", "_best_first", "_sliced", "_replaced", "_seconds"),
    )

    def __init__(
        self,
        query: Any,
        agents: Sequence[Thing],
        params: Sequence[Params],
        preview: bool = False,
        huge: int = WHOLE,
        allowance: Allowance | None = None,
    ) -> None:
        """An option with over `huge` items for one agent is measured only in slices.

        Past the `allowance`, a search raises `Unfinished`. That ends a slice, and undoes any other run.
        """
        plan: Plan = query.plan
        self.query, self.plan = query, plan
        self.results: list[Result] = []
        self.sheet: Sheet | None = None
        """That of the option in progress."""
        self._batch = batch = fresh_batch(agents, params, plan.reads)
        batch.allowance = allowance
        for name in plan.param_names:
            for each in params:
                if name not in each:
                    param_value(each, name)
        if batch.world.before_run and not preview:
            errors: Errors = []
            batch.refresh()
            batch.world.before_run.call(errors, query, agents, params)
            raise_first(errors)
        self._preview, self._huge, self._sliced = preview, huge, False
        self._asking: Sequence[int] = range(len(agents))
        self._counts: list[list[int]] = []  # For each option that has been tried.
        self._replaced: list[tuple[Thing, Claim | None]] = []
        self._seconds, self._items = 0.0, 0

    def advance(self, errors: Errors, most: int | None = None) -> bool:
        """Try the options in turn. With `most`, measure only that many of a lone agent's items.

        Returns whether it is finished. `errors` gets those of the world's observers, which spoil no answer.
        """
        began = perf_counter()
        self._sliced = most is not None
        try:
            while self._asking:
                sheet = self.sheet or self._generate()
                if not self._execute(sheet, most):
                    return False
                self._record(sheet)
        except BaseException as error:
            if most and isinstance(error, Unfinished):
                return False
            self.undo()
            raise
        finally:
            self._seconds += perf_counter() - began
        if self._preview:
            self.undo()
        else:
            self._commit(errors)
        return True

    def undo(self) -> None:
        if not self._sliced:  # Between slices, the agent may have drawn again.
            self._batch.rewind()
        for agent, claim in reversed(self._replaced):
            self._batch.world.claims.put(agent, self.plan.key, claim)

    def _generate(self) -> Sheet:
        plan, batch = self.plan.options[len(self._counts)], self._batch
        if self.plan.is_random:
            batch.seeds  # noqa: B018 - drawn now, so that an agent's stream does not depend on its items
        batch = batch.subset(self._asking) if plan.number else batch
        items, origins = plan.generate(batch)
        last_picks = None
        if plan.option.sticky_margin is not None:
            lasts = list(map(self._last_pick, batch.agents, batch.params, repeat(plan.number)))
            items, origins, last_picks = with_last_picks(plan, batch, items, origins, lasts)
        self._origins: Ints | None = origins
        self._last_picks = last_picks
        self._best_first: BestFirst | None = None
        self.sheet = sheet = Sheet(plan, batch, items)
        if sheet.largest > MOST_PER_AGENT + 1:  # A last pick may come on top.
            refuse_excess(plan.option.generators[0], sheet.largest)
        # Step by step, a preview can time each, slices can pause, and threads can share a large table.
        if self._preview or self._sliced or sheet.largest > self._huge or len(items) >= MANY:
            sheet.queue(plan.stepwise, items)
        return sheet

    def _last_pick(self, agent: Thing, params: Params, option: int) -> LastPick | None:
        lasts = agent.world.last_picks.get(agent)
        last = lasts and lasts.get(self.plan.key)
        return last if last and last.answers(self.plan, option, params and frozen(params)) else None

    def _execute(self, sheet: Sheet, most: int | None) -> bool:
        if most:  # Slices cannot afford a sort, nor trust a leader found frames ago.
            last_pick = self._last_picks[0] if self._last_picks else -1
            return sheet.advance(most) and confirm(sheet, self._origins, last_pick, most)
        if sheet.largest > self._huge:
            return False
        if not sheet.plan.costly or sheet.largest <= FIRST_ROUND or self._preview:
            return sheet.advance()
        self._best_first = BestFirst(sheet, self._last_picks)
        for owner in range(len(self._asking)) if sheet.plan.option.claim_radius is not None else ():
            self._best_first.bar(owner, claimed(sheet, owner))
        self._best_first.settle(0, len(self._asking))
        return True

    def _record(self, sheet: Sheet) -> None:
        """Pick, and make the results. The agents that found nothing go on to the next option."""
        plan, results, count, memos = sheet.plan, self.results, len(self._asking), None
        if not plan.plain or self.plan.remembers or self._sliced or self._best_first:
            memos = [self._pick(sheet, owner) for owner in range(count)]
        tally = sheet.tally.tolist()
        picks = list(map(_first_pick, memos)) if memos else tally[count + 1 : 2 * count + 1]
        counts = tally[2 * count + 1 :]
        made = records(sheet, counts, self._origins, picks, memos)
        if plan.number:
            for agent, record in zip(self._asking, made, strict=True):
                results[agent] = Result(self.query, record, results[agent])
        else:
            results += map(Result, repeat(self.query), made)
        self._counts.append(counts)
        self._asking = list(compress(self._asking, map(gt, repeat(0), picks))) if plan.has_next else ()
        self._items += tally[count]
        self.sheet = None

    def _pick(self, sheet: Sheet, owner: int) -> Memo:
        """A claim is made at once, so that later agents respect it."""
        batch, radius, key = sheet.batch, sheet.plan.option.claim_radius, self.plan.key
        agent, last_pick = batch.agents[owner], self._last_picks[owner] if self._last_picks else -1
        barred, claim, claims = {} if radius is None else claimed(sheet, owner), None, batch.world.claims
        if self._best_first and owner and radius is not None:  # The earlier agents' claims have changed.
            self._best_first.bar(owner, barred)
            self._best_first.settle(owner, owner + 1)
        picks = choose(sheet, owner, last_pick, barred)
        if self.plan.remembers and not self._preview:
            if picks and radius is not None:
                row = sheet.cells[sheet.tally.item(owner) + picks[0]].tolist()
                radius = number(checks.not_negative, radius, batch.params[owner])
                thing = thing_of(batch.notes[owner], int(row[NOTE]))
                claim = Claim(agent, key, (row[X], row[Y]), radius, thing, row[NOTE] >= BELIEVED)
            if (old := claims.get(agent, key)) or claim:
                self._replaced.append((agent, old))
                claims.put(agent, key, claim)
        return Memo(picks, barred and _holders(sheet, owner, barred), last_pick, claim)

    def _commit(self, errors: Errors) -> None:
        world = self._batch.world
        if self.plan.remembers:
            for result in self.results:
                self._remember(result.record)
        stats = world.stats.by_label[self.plan.label]
        stats.runs += len(self.results)
        stats.seconds += self._seconds
        stats.items += self._items
        for option, counts in enumerate(self._counts):
            for step in self.plan.options[option].dropping:
                if count := counts[2 * step.number + 1]:
                    stats.dropped[step.label] += count
        if world.observers:
            for result in self.results:
                world.observers.call(errors, result)

    def _remember(self, record: Record) -> None:
        agent, plan, whole = record.agent, record.heading.plan, self.plan
        if agent.slot < 0:
            return
        lasts = agent.world.last_picks.setdefault(agent, {})
        lasts.pop(whole.key, None)
        if record.pick >= 0 and plan.option.sticky_margin is not None:
            x, y, note, _ = record.head(record.pick)
            asked = whole.signature, plan.number, frozen(record.params) if record.params else {}
            answer = (x, y), thing_of(record.notes, int(note)), record.origin(record.pick), whole.wording
            lasts[whole.key] = new(LastPick, asked + answer)


def _holders(sheet: Sheet, owner: int, barred: dict[int, Thing]) -> dict[int, Thing]:
    """Leaves out the items that a filter dropped."""
    cell, first = sheet.cells.item, sheet.tally.item(owner)
    return {
        row: holder
        for row, holder in barred.items()
        if not math.isnan(cell(first + row, TOTAL)) or cell(first + row, FATE) == SKIPPED
    }


def _first_pick(memo: Memo) -> int:
    return memo.picks[0] if memo.picks else -1
