"""Serving queued requests, batched by query, and planning routes, all within a budget."""

import math
from collections.abc import Iterable
from itertools import islice
from time import perf_counter

from eqs.base.callbacks import Errors
from eqs.engine.attempt import WHOLE
from eqs.engine.run import Run
from eqs.navigation.allowance import STINT, Allowance, Unfinished, finish
from eqs.navigation.trip import UNLIMITED
from eqs.parts.params import Params
from eqs.query import EnvQuery
from eqs.scheduling.orders import Lane, RouteOrder
from eqs.scheduling.pace import Pace
from eqs.scheduling.request import Budget, Request
from eqs.things.thing import Thing

HUGE = 4096
"""A request with more items is served in slices, over as many updates as its budget needs."""

SLICE = 512
_SHORT_ROUTE = 300  # The effort after which a route lets the others go first.
_SEARCHING, _LEAST_SEARCHING = 8, 1024
"""Under an item budget: the effort for each item, and at least, that an update's unsliced requests may search."""

_KNOWN_QUERIES = 256
_MOST_SHARING = 16  # Queries in one round of batches.
_OVERRUN = 1.25  # The share of the budget after which a batch's searches are given up.
_CAUTION = 0.85  # The share of the time left that one round of batches is planned to take.


class Scheduler:
    def __init__(self) -> None:
        self._queue: dict[Request, None] = {}
        self._lines: dict[str, dict[Request, None]] = {}  # The same, by `_line_of`.
        self._sliced: dict[Request, tuple[Run, Allowance] | None] = {}  # None until its first slice.
        self._untried: dict[Request, None] = {}  # Of those, the ones that may yet prove short. They go first.
        self._by_agent: dict[Thing, dict[Request, None]] = {}
        self._paces: dict[str, Pace] = {}  # By `_line_of`, the last used last.
        self._errors: Errors = []
        self._searching = Allowance()  # What is left for the searches of this update's whole runs.
        self._fitted = 8  # How many requests an item budget is expected to have room for.
        self._planned: list[RouteOrder] = []
        self._slow = Lane(self._planned)
        self._fast = Lane(self._planned, _SHORT_ROUTE, self._slow)

    @property
    def has_work(self) -> bool:
        return bool(self._queue or self._sliced or not (self._fast.done and self._slow.done))

    def order(self, order: RouteOrder) -> None:
        """Queue the planning of a route."""
        self._fast.add(order)

    def withdraw(self, order: RouteOrder) -> None:
        """Take an order out of the queue, if it is there."""
        self._fast.remove(order)
        self._slow.remove(order)

    def take_planned(self) -> list[RouteOrder]:
        """The orders that have been served since the last call."""
        planned, self._planned[:] = self._planned[:], []
        return planned

    def add(self, query: EnvQuery, agent: Thing, params: Params) -> Request:
        request = Request(query, agent, params, self._drop)
        self._queue[request] = self._by_agent.setdefault(agent, {})[request] = None
        self._lines.setdefault(_line_of(request), {})[request] = None
        return request

    def forget(self, agent: Thing) -> None:
        for request in self._by_agent.pop(agent, ()):
            request.cancel()
        self._fast.forget(agent)
        self._slow.forget(agent)

    def _dequeue(self, request: Request) -> bool:
        """Returns whether it was in the queue."""
        if queued := request in self._queue:
            line = self._lines[key := _line_of(request)]
            del self._queue[request], line[request]
            if not line:
                del self._lines[key]
        return queued

    def _drop(self, request: Request) -> None:
        self._dequeue(request)
        self._sliced.pop(request, None)
        self._untried.pop(request, None)
        self._by_agent.get(request.agent, {}).pop(request, None)

    def serve(self, budget: Budget | None, errors: Errors) -> None:
        """A query's error goes to its request, and an observer's to `errors`."""
        asked = bool(self._queue or self._sliced)
        if budget is None:
            finish(self._fast)
            finish(self._slow)
            self._serve(list(self._queue), WHOLE)
            while self._sliced:
                self._slice(UNLIMITED)
        elif budget.items is not None:
            share = max(budget.items // 2, 1) if asked else budget.items
            self._searching = Allowance(max(_SEARCHING * budget.items, _LEAST_SEARCHING))
            self._serve_items(budget.items - min(self._plan(share, 0.0), share))
        elif budget.ms is not None:
            began, seconds = perf_counter(), budget.ms / 1e3
            self._plan(1, seconds / 2 if asked else _CAUTION * seconds)
            if asked:
                self._searching = Allowance(STINT // 2, began + _OVERRUN * seconds)
                self._serve_until(now := perf_counter(), began + seconds - now)
                self._plan(0, began + seconds - perf_counter())
        errors += self._errors
        self._errors = []

    def _plan(self, effort: int, seconds: float) -> int:
        """Plan routes with an effort, and for a time. Short ones come first, but leave long ones a quarter of each.

        Returns the effort spent.
        """
        if self._fast.done and self._slow.done:
            return 0
        began, kept = perf_counter(), 0.0 if self._slow.done else 0.25
        allowance = Allowance(effort - int(kept * effort), seconds and began + (1 - kept) * seconds)
        allowance.spend_on(self._fast)
        allowance.effort = max(allowance.effort, 0) + int(kept * effort) or int(effort and kept > 0)
        allowance.deadline += kept * seconds
        allowance.spend_on(self._slow)
        allowance.spend_on(self._fast)
        return effort - allowance.effort

    def _serve_items(self, allowance: int) -> None:
        """A huge request gets what the others leave of the allowance, and at least half."""
        left = allowance // 2 if self._sliced else allowance
        huge = max(HUGE, allowance)
        taken, left, run = self._fitting(left, huge)
        left = max(left, 0) + (allowance - allowance // 2 if self._sliced else 0)
        for group in _by_query(taken):
            self._answer(group, huge, run)
            run = None
        if self._sliced:
            steps = max(len(next(iter(self._sliced)).query.plan.options[0].steps), 1)
            for _ in range(math.ceil(max(left, SLICE) * steps / SLICE)):
                self._slice(SLICE // steps + 1)

    def _fitting(self, left: int, huge: int) -> tuple[list[Request], int, Run | None]:
        """The oldest requests whose items fit, and at least one; what they leave; and maybe the first batch's run.

        Items are counted by making them. Only the first batch can go on with those, as it may change the world.
        """
        taken: list[Request] = []
        first: list[Request] = []
        waiting, size, full, run = iter(self._queue), self._fitted, False, None
        while not full and (chunk := list(islice(waiting, max(size, 1)))):
            counts: dict[Request, int] = {}
            for group in _by_query(chunk):
                if first:
                    _give_up(_count(group, counts, None))
                else:
                    first, run = group, _count(group, counts, huge)
            for request in chunk:
                if full := bool(taken) and counts[request] > left:
                    break
                taken.append(request)
                left -= counts[request]
            size, full = len(taken) - self._fitted + 1, full or left <= 0
        self._fitted = len(taken) if full else max(self._fitted, len(taken))
        if first == next(iter(_by_query(taken)), None):
            return taken, left, run
        _give_up(run)
        return taken, left, None

    def _serve_until(self, began: float, seconds: float) -> None:
        """A huge request gets what the others leave of the time, and at least half."""
        deadline = began + (seconds / 2 if self._sliced else seconds)
        first = True
        while self._queue and (taken := self._affordable(deadline - perf_counter(), first)):
            for group in _by_query(taken):
                self._answer_timed(group)
            first = False
        self._slice(STINT // 4, began + seconds)  # With less, taking it up again would be all the work.
        while self._sliced and perf_counter() < began + seconds:
            self._slice(1, began + seconds)

    def _affordable(self, seconds: float, at_least_one: bool) -> list[Request]:
        """The requests that should fit, each query's oldest first.

        Queries share the time evenly, so that a crowd's errands do not hold up a choice of target. What one does not
        need goes to the others. Of those that have never been timed, only one is tried.
        """
        oldest, lines, paces = _line_of(next(iter(self._queue))), self._lines, self._paces
        counts = dict.fromkeys([oldest, *islice(lines, _MOST_SHARING)], 0)
        needs = sorted([(paces[key].seconds(len(lines[key])), key) for key in counts if key in paces])
        if len(needs) < len(counts):
            counts[next(key for key in counts if key not in paces)] = int(seconds > 0)
        seconds *= _CAUTION
        for served, (_, key) in enumerate(needs):
            counts[key] = min(paces[key].fitting(seconds / (len(needs) - served)), len(lines[key]))
            seconds -= paces[key].seconds(counts[key])
        counts[oldest] = max(counts[oldest], at_least_one)
        return [request for key, count in counts.items() for request in islice(lines[key], count)]

    def _serve(self, requests: list[Request], huge: int) -> None:
        for group in _by_query(requests):
            self._answer(group, huge)

    def _answer_timed(self, group: list[Request]) -> None:
        began = perf_counter()
        self._answer(group, HUGE)
        key = _line_of(group[0])
        self._paces[key] = pace = self._paces.pop(key, None) or Pace()
        pace.note(len(group), max(perf_counter() - began, 1e-6))
        if len(self._paces) > _KNOWN_QUERIES:
            del self._paces[next(iter(self._paces))]

    def _answer(self, requests: list[Request], huge: int, run: Run | None = None) -> None:
        """If a batch fails, or holds a huge request, it is halved until that request stands alone.

        If its searches take too long, each of its requests begins again in slices. A `run` has made their items.
        """
        waiting = [request for request in requests if request in self._queue]
        run, requests = run if len(waiting) == len(requests) else None, waiting
        if not requests:
            return
        try:
            run = run or _run_for(requests, huge)
            allowance = run.allowance or Allowance()
            allowance.effort, allowance.deadline = self._searching.effort, self._searching.deadline
            done = run.advance(self._errors)
        except Unfinished:
            self._searching.effort = 0
            for request in requests:
                self._put_in_slices(request, None)
            return None
        except Exception as error:
            if len(requests) == 1:
                return requests[0].settle(error)
        else:
            self._searching.effort = allowance.effort
            if done:
                return self._deliver(requests, run)
            if len(requests) == 1:
                return self._put_in_slices(requests[0], (run, allowance))
            run.undo()
        self._answer(requests[: len(requests) // 2], huge)
        return self._answer(requests[len(requests) // 2 :], huge)

    def _put_in_slices(self, request: Request, begun: tuple[Run, Allowance] | None) -> None:
        if self._dequeue(request):  # Unless its generator has cancelled it.
            self._sliced[request], self._untried[request] = begun, None

    def _slice(self, effort: int, deadline: float = 0.0) -> None:
        """One slice of the oldest sliced request, if there is one. Its searches get an effort, and time."""
        if not self._sliced:
            return
        request = next(iter(self._untried or self._sliced))
        try:
            if (begun := self._sliced[request]) is None:
                allowance = Allowance()
                begun = Run(request.query, [request.agent], [request.params], allowance=allowance), allowance
                self._sliced[request] = begun
            run, allowance = begun
            allowance.effort, allowance.deadline = effort, deadline
            if run.advance(self._errors, SLICE):
                if request not in self._untried:
                    self._pass_turn(request.query)
                self._deliver([request], run)
            elif allowance.spent > _SHORT_ROUTE or (run.sheet and run.sheet.largest > HUGE):
                self._untried.pop(request, None)
        except Exception as error:
            request.settle(error)

    def _pass_turn(self, query: EnvQuery) -> None:
        """Queries take turns at long requests, so that a crowd's errands do not hold up one agent's flight."""
        for request in [request for request in self._sliced if request.query is query]:
            self._sliced[request] = self._sliced.pop(request)

    def _deliver(self, requests: list[Request], run: Run) -> None:
        world = requests[0].agent.world
        stats = world.stats.by_label[run.plan.label]
        stats.worst_wait = max(stats.worst_wait, world.time - requests[0].asked_at)
        for request, result in zip(requests, run.results, strict=True):
            request.settle(result)


def _line_of(request: Request) -> str:
    """The same for queries that are written alike."""
    return request.query.signature.digest


def _by_query(requests: Iterable[Request]) -> Iterable[list[Request]]:
    groups: dict[int, list[Request]] = {}
    for request in requests:
        groups.setdefault(id(request.query), []).append(request)
    return groups.values()


def _run_for(requests: list[Request], huge: int | None) -> Run:
    """With no size that is `huge`, it is only a preview."""
    query, agents, params = (
        requests[0].query,
        [each.agent for each in requests],
        [each.params for each in requests],
    )
    if huge is None:
        return Run(query, agents, params, preview=True)
    return Run(query, agents, params, huge=huge, allowance=Allowance() if huge < WHOLE else None)


def _count(requests: list[Request], counts: dict[Request, int], huge: int | None) -> Run | None:
    """Note how many items each of one query's requests makes, and return the run that made them, unless it failed.

    One that makes none, or fails, counts as 1.
    """
    try:
        run = _run_for(requests, huge)
        counts.update(zip(requests, (max(count, 1) for count in run.counts()), strict=True))
    except Exception:  # Serving the request will report it.
        counts.update(dict.fromkeys(requests, 1))
        for request in requests if len(requests) > 1 else ():
            _give_up(_count([request], counts, None))
        return None
    return run


def _give_up(run: Run | None) -> None:
    if run and run.sheet:
        run.undo()
        run.sheet.close()
