"""What an option's run may need round its sheet: Python's generators, last picks, slices, best-first and claims."""

import sys
from collections.abc import Sequence
from time import perf_counter
from typing import Any

from eqs.base import checks
from eqs.base.compiled import Ints
from eqs.base.tables import MOST_PER_AGENT, refuse_excess
from eqs.engine.best_first import BestFirst
from eqs.engine.executor import execute
from eqs.engine.picking import choose, choose_best, claimed
from eqs.engine.plan import FIRST_ROUND, OptionPlan, Plan
from eqs.engine.recheck import LastPick, confirm, frozen, with_last_picks
from eqs.engine.record import HEAD, Memo, new, sticky_memo
from eqs.engine.result import Result
from eqs.engine.sheet import Sheet
from eqs.engine.write_up import write_up
from eqs.geometry.geometry import MANY
from eqs.navigation.allowance import Allowance
from eqs.parts.notes import BELIEVED, thing_of
from eqs.parts.params import number
from eqs.things.claims import Claim
from eqs.things.thing import Thing

WHOLE = sys.maxsize


class Manner:
    """How a run is made, and the attempts that it goes on with after a pause."""

    def __init__(self, preview: bool = False, huge: int = WHOLE, allowance: Allowance | None = None) -> None:
        self.preview, self.huge, self.allowance = preview, huge, allowance
        self.most: int | None = None
        """How many items a slice measures."""
        self.attempts: dict[OptionPlan, Attempt] = {}


AT_ONCE = Manner()


class Attempt:
    __slots__ = (
        *("sheet", "seeds", "seconds", "_whole", "_manner", "_origins", "_last_picks", "_best_first"),
        *("_replaced", "_made", "_has_lapsed"),
    )

    def __init__(self, whole: Plan, sheet: Sheet, manner: Manner) -> None:
        self.sheet, self._whole, self._manner = sheet, whole, manner
        self.seeds: Ints | None = None
        self.seconds = 0.0
        self._origins: Ints | None = None
        self._last_picks: Ints | None = None
        self._best_first: BestFirst | None = None
        self._replaced: list[tuple[Thing, Claim | None]] = []
        self._made: list[Result] = []
        self._has_lapsed = False

    def prepare(self, seeds: Ints | None) -> None:
        """Complete the sheet's items. The `seeds` are those that an earlier option drew."""
        sheet, manner, plan = self.sheet, self._manner, self.sheet.plan
        sheet.measured = 0
        if manner.allowance:
            sheet.batch.allowance = manner.allowance
        if (
            self._whole.is_random
        ):  # Drawn now and once, so that an agent's stream does not depend on its items.
            self.seeds = sheet.batch.seeds = sheet.batch.seeds if seeds is None else seeds
        if not sheet.program.sources.generator:
            items, self._origins = plan.generate(sheet.batch)
            sheet.take(items)
        if plan.option.sticky_margin is not None:
            self._origins, self._last_picks = with_last_picks(sheet, self._origins, self._lasts())
        if sheet.largest > MOST_PER_AGENT + 1:  # A last pick may come on top.
            refuse_excess(plan.option.generators[0], sheet.largest)
        # Step by step, a preview can time each, slices can pause, and threads can share one agent's items.
        if manner.preview or manner.most or sheet.largest > manner.huge or sheet.largest >= MANY:
            sheet.batch.here  # noqa: B018 - where the agent stood when it asked
            if any(sheet.world.physics.gravity) and any(step.may_pause for step in plan.steps):
                for agent in sheet.agents:  # And how it was moving.
                    sheet.batch.flight(agent, agent.position)
            sheet.queue(plan.stepwise, sheet.items)
        if manner is not AT_ONCE:
            manner.attempts[plan] = self
        self.seconds = perf_counter() - sheet.laps[1]

    def advance(self, query: Any) -> list[Result]:
        """Measure, pick and record. Empty if it has to pause."""
        sheet = self.sheet
        sheet.laps += None, (began := perf_counter())
        try:
            if not self._made and self._execute():
                self._made = write_up(query, sheet, self._origins, self._pick())
        finally:
            self.seconds += perf_counter() - began
        return self._made[:]

    def finish(self, results: Sequence[Result]) -> bool:
        """Let the run take effect, once the later options have answered too. A preview takes none, and gives False."""
        self._manner.attempts.pop(self.sheet.plan, None)
        if self._manner.preview:
            self.undo()
            self.sheet.close()
            return False
        if self._whole.remembers and not self.sheet.plan.number:
            self._remember(results)
        return True

    def undo(self) -> None:
        if self.sheet.made_batch and not self._manner.most:  # Between slices, the agent may have drawn again.
            self.sheet.made_batch.rewind()
        while self._replaced:
            agent, claim = self._replaced.pop()
            agent.world.claims.put(agent, self._whole.key, claim)

    def _lasts(self) -> list[LastPick | None]:
        """Each agent's last pick, if it answered the same question."""
        sheet, whole, lasts = self.sheet, self._whole, []
        of_agent, key, option = sheet.world.last_picks.get, whole.key, sheet.plan.number
        for agent, params in zip(sheet.agents, sheet.params, strict=False):
            last = (own := of_agent(agent)) and own.get(key)
            lasts.append(last if last and last.answers(whole, option, params and frozen(params)) else None)
        return lasts

    def _last_pick(self, owner: int) -> int:
        return -1 if self._last_picks is None else self._last_picks.item(owner)

    def _execute(self) -> bool:
        sheet, manner, plan = self.sheet, self._manner, self.sheet.plan
        if most := manner.most:  # Slices cannot afford a sort, nor trust a leader found frames ago.
            return execute(sheet, most) and self._confirm(most)
        if sheet.largest > manner.huge:
            return False
        if not plan.costly or sheet.largest <= FIRST_ROUND or manner.preview:
            return execute(sheet)
        self._best_first = BestFirst(sheet, self._last_picks)
        for owner in range(len(sheet.agents)) if plan.option.claim_radius is not None else ():
            self._best_first.bar(owner, claimed(sheet, owner))
        self._best_first.settle(0, len(sheet.agents))
        return True

    def _confirm(self, most: int) -> bool:
        """The pick nearly always holds, so it is tried alone at first."""
        holds = confirm(self.sheet, self._origins, self._last_pick(0), most if self._has_lapsed else 1)
        self._has_lapsed = not holds
        return holds

    def _pick(self) -> list[Memo] | None:
        sheet, lasts = self.sheet, self._last_picks
        if not sheet.plan.independent:
            memos = list(map(self._pick_for, range(len(sheet.agents))))
            for owner, memo in enumerate(memos):
                sheet.room.work.best[owner] = sheet.best = memo.picks[0] if memo.picks else -1
            return memos
        if lasts is not None or self._manner.most or self._best_first:
            choose_best(sheet, lasts)
        if self._whole.remembers and not self._manner.preview:
            for agent in sheet.world.claims.holders(sheet.agents):
                self._claim(agent, None)
        return None if lasts is None else list(map(sticky_memo, lasts.tolist()))

    def _pick_for(self, owner: int) -> Memo:
        """A claim is made at once, so that later agents respect it."""
        sheet, key = self.sheet, self._whole.key
        radius, agent, last_pick = sheet.plan.option.claim_radius, sheet.agents[owner], self._last_pick(owner)
        barred, claim = {} if radius is None else claimed(sheet, owner), None
        if self._best_first and owner and radius is not None:  # The earlier agents' claims have changed.
            self._best_first.bar(owner, barred)
            self._best_first.settle(owner, owner + 1)
        picks = choose(sheet, owner, last_pick, barred)
        if self._whole.remembers and not self._manner.preview:
            if picks and radius is not None:
                x, y, _, _, _, note, _ = sheet.items.item(sheet.room.tables.starts.item(owner) + picks[0])
                radius = number(checks.not_negative, radius, sheet.params[owner])
                thing = thing_of(sheet.notes[owner] if sheet.notes else [agent], note)
                claim = Claim(agent, key, (x, y), radius, thing, note >= BELIEVED)
            self._claim(agent, claim)
        return new(Memo, (picks, barred, last_pick, claim, None))  # type: ignore[no-any-return]

    def _claim(self, agent: Thing, claim: Claim | None) -> None:
        claims, key = self.sheet.world.claims, self._whole.key
        if (old := claims.get(agent, key)) or claim:
            self._replaced.append((agent, old))
            claims.put(agent, key, claim)

    def _remember(self, results: Sequence[Result]) -> None:
        all_lasts, key = self.sheet.world.last_picks, self._whole.key
        signature, wording = self._whole.signature, self._whole.wording
        for result in results:
            heading, agent, params, rows, origins, notes, _, _, pick, _ = result.fields
            lasts, plan = all_lasts.get(agent), heading[0]
            if lasts:
                lasts.pop(key, None)
            if pick >= 0 and plan.option.sticky_margin is not None and agent.slot >= 0:
                x, y, note, _ = HEAD(rows, pick * plan.row_bytes)
                asked, origin = frozen(params) if params else {}, 0 if origins is None else origins.item(pick)
                last = signature, plan.number, asked, (x, y), thing_of(notes, int(note)), origin, wording
                (lasts or all_lasts.setdefault(agent, {}))[key] = new(LastPick, last)
