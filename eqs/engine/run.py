"""A query's run for a batch of agents. Lone, batched, sliced and previewed runs are all this one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from eqs.base.callbacks import Errors, raise_first
from eqs.base.compiled import Ints
from eqs.engine.attempt import AT_ONCE, WHOLE, Attempt, Manner
from eqs.engine.executor import execute
from eqs.engine.opening import open_sheet
from eqs.engine.plan import OptionPlan, Plan
from eqs.engine.result import Result
from eqs.engine.sheet import Sheet
from eqs.engine.write_up import write_up
from eqs.navigation.allowance import Allowance, Unfinished
from eqs.parts.batch import catch_up
from eqs.parts.params import Params, param_value
from eqs.things.thing import Thing


def run(query: Any, agents: Sequence[Thing], params: Sequence[Params]) -> list[Result]:
    """Answer at once. A run that fails leaves the world as it was."""
    world = catch_up(agents, (plan := query.plan).reads)
    if plan.checks_params or world.before_run:
        _begin(world, query, plan, agents, params)
    results = _answer(world, query, plan.first, agents, params)
    if world.observers:
        errors: Errors = []
        _show(results, errors)
        raise_first(errors)
    return results


class Run(Manner):
    """A run that is only a preview, or that may have to pause."""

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
        self.query, self.plan, self._agents, self._params = query, query.plan, agents, params
        super().__init__(preview, huge, allowance)
        self.results: list[Result] = []
        _begin(catch_up(agents, self.plan.reads), query, self.plan, agents, params, not preview)

    @property
    def sheet(self) -> Sheet | None:
        """That of the option in progress."""
        return next((attempt.sheet for attempt in reversed(self.attempts.values())), None)

    def counts(self) -> list[int]:
        """Make the first option's items, which `advance` then goes on with. Returns how many each agent has."""
        sheet = open_sheet(self._agents[0].world, self.plan.first.program, self._agents, self._params)
        attempt = Attempt(self.plan, sheet, self)
        try:
            attempt.prepare(None)
        except BaseException:
            attempt.undo()
            raise
        return [end - first for first, end in pairwise(sheet.starts.tolist())]

    def advance(self, errors: Errors, most: int | None = None) -> bool:
        """With `most`, measure only that many of a lone agent's items. Returns whether it is finished.

        `errors` gets those of the world's observers, which spoil no answer.
        """
        self.most, agents = most, self._agents
        try:
            self.results = _answer(agents[0].world, self.query, self.plan.first, agents, self._params, self)
        except Unfinished:
            if not most:
                raise
        if agents[0].world.observers and not self.preview:
            _show(self.results, errors)
        return bool(self.results)

    def undo(self) -> None:
        for attempt in reversed(self.attempts.values()):
            attempt.undo()


def _begin(
    world: Any,
    query: Any,
    plan: Plan,
    agents: Sequence[Thing],
    params: Sequence[Params],
    announce: bool = True,
) -> None:
    """Check the params, and tell those who listen for runs."""
    for name in plan.param_names:
        for each in params:
            if name not in each:
                param_value(each, name)
    if world.before_run and announce:
        errors: Errors = []
        world.physics.refresh()
        world.before_run.call(errors, query, agents, params)
        raise_first(errors)


def _answer(
    world: Any,
    query: Any,
    plan: OptionPlan,
    agents: Sequence[Thing],
    params: Sequence[Params],
    run: Run | None = None,
    seeds: Ints | None = None,
) -> list[Result]:
    """Execute an option and record it, and then the later ones for those that found nothing. Empty if it paused."""
    attempt = run.attempts.get(plan) if run else None
    sheet = attempt.sheet if attempt else open_sheet(world, plan.program, agents, params, not run)
    try:
        if not run and sheet.largest < sheet.program.most_at_once:
            if sheet.stretches:
                execute(sheet)
            results, seconds = write_up(query, sheet), sheet.laps[-1] - sheet.laps[1]
        else:
            if not attempt:
                attempt = Attempt(query.plan, sheet, run or AT_ONCE)
                attempt.prepare(seeds)
            results, seconds = attempt.advance(query), attempt.seconds
        if plan.next and not all(results):
            results = _fall_back(results, plan.next, run, attempt.seeds if attempt else None)
    except BaseException:
        (attempt or Attempt(query.plan, sheet, AT_ONCE)).undo()
        raise
    if attempt and not (results and attempt.finish(results)):
        return results
    stats = world.stats.by_label[plan.label]
    stats.runs += 0 if plan.number else len(agents)
    stats.seconds += seconds
    stats.items += sheet.count
    for number, label in plan.dropping:
        if count := sheet.room.dropped[number]:
            stats.dropped[label] += count
    sheet.close()
    return results


def _fall_back(results: list[Result], plan: OptionPlan, run: Run | None, seeds: Ints | None) -> list[Result]:
    asking = [number for number, result in enumerate(results) if not result]
    agents, params = [results[each].agent for each in asking], [results[each].params for each in asking]
    seeds = None if seeds is None else seeds[asking]
    later = _answer(agents[0].world, results[0].query, plan, agents, params, run, seeds)
    for number, result in zip(asking, later, strict=False):
        result.earlier, results[number] = results[number], result
    return later and results


def _show(results: list[Result], errors: Errors) -> None:
    for result in results:
        result.agent.world.observers.call(errors, result)
