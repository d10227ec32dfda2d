"""Serving queued requests, oldest first and batched by query, within a budget."""

import math
from collections.abc import Iterable
from itertools import islice
from time import perf_counter

from eqs.base.callbacks import Errors
from eqs.base.tables import starts_of
from eqs.engine.run import WHOLE, Run
from eqs.engine.signature import Signature
from eqs.navigation.trip import UNLIMITED
from eqs.parts.batch import Batch
from eqs.parts.params import Params
from eqs.query import EnvQuery
from eqs.scheduling.orders import RouteOrder
from eqs.scheduling.pace import Pace
from eqs.scheduling.request import Budget, Request
from eqs.things.thing import Thing

HUGE = 4096
"""A request with more items is served in slices, over as many updates as its budget needs."""

SLICE = 512
EFFORT_PER_ITEM = 1
_STINT = 200
_KNOWN_QUERIES = 256
_CAUTION = 0.85  # The share of the time left that one round of batches is planned to take.


class Scheduler:
    def __init__(self) -> None:
        self._queue: dict[Request, None] = {}
        self._sliced: dict[Request, Run] = {}
        self._by_agent: dict[Thing, dict[Request, None]] = {}
        self._paces: dict[Signature, Pace] = {}  # The last used last.
        self._errors: Errors = []
        self._orders: dict[RouteOrder, None] = {}
        self._planned: list[RouteOrder] = []

    @property
    def has_work(self) -> bool:
        return bool(self._queue or self._sliced or self._orders)

    def order(self, order: RouteOrder) -> None:
        """Queue the planning of a route."""
        self._orders[order] = None

    def withdraw(self, order: RouteOrder) -> None:
        """Take an order out of the queue, if it is there."""
        self._orders.pop(order, None)

    def take_planned(self) -> list[RouteOrder]:
        """The orders that have been served since the last call."""
        planned, self._planned = self._planned, []
        return planned

    def _plan(self, effort: int) -> int:
        """Work on the oldest order, and return the effort spent."""
        order = next(iter(self._orders))
        spent = 0 if order.agent.slot < 0 else order.advance(effort)
        if order.done or order.agent.slot < 0:
            self.withdraw(order)
            self._planned += [order] * order.done
        return spent

    def add(self, query: EnvQuery, agent: Thing, params: Params) -> Request:
        request = Request(query, agent, params, self._drop)
        self._queue[request] = self._by_agent.setdefault(agent, {})[request] = None
        return request

    def forget(self, agent: Thing) -> None:
        for request in self._by_agent.pop(agent, ()):
            request.cancel()

    def _drop(self, request: Request) -> None:
        self._queue.pop(request, None)
        self._sliced.pop(request, None)
        self._by_agent.get(request.agent, {}).pop(request, None)

    def serve(self, budget: Budget | None, errors: Errors) -> None:
        """A query's error goes to its request, and an observer's to `errors`."""
        if budget is None:
            while self._orders:
                self._plan(UNLIMITED)
            self._serve(list(self._queue), WHOLE)
            while self._sliced:
                self._slice()
        elif budget.items is not None:
            share = budget.items // 2 if self._queue or self._sliced else budget.items
            spent = 0
            while self._orders and spent <= share * EFFORT_PER_ITEM:
                spent += self._plan(_STINT)
            self._serve_items(budget.items - min(spent // EFFORT_PER_ITEM, share))
        elif budget.ms is not None:
            began, seconds = perf_counter(), budget.ms / 1e3
            deadline = began + (seconds / 2 if self._queue or self._sliced else seconds)
            while self._orders:
                self._plan(_STINT)
                if perf_counter() >= deadline:
                    break
            self._serve_until(now := perf_counter(), began + seconds - now)
        errors += self._errors
        self._errors = []

    def _serve_items(self, allowance: int) -> None:
        """A huge request gets what the others leave of the allowance, and at least half."""
        left = allowance // 2 if self._sliced else allowance
        taken: list[Request] = []
        waiting = iter(self._queue)
        full = False
        while not full and (chunk := list(islice(waiting, len(taken) + 2))):
            counts = {
                request: n
                for group in _by_query(chunk)
                for request, n in zip(group, _counts(group), strict=True)
            }
            for request in chunk:
                if full := bool(taken) and counts[request] > left:
                    break
                taken.append(request)
                left -= counts[request]
        left = max(left, 0) + (allowance - allowance // 2 if self._sliced else 0)
        self._serve(taken, max(HUGE, allowance))
        if self._sliced:
            sheet = next(iter(self._sliced.values())).sheet
            steps = len(sheet.plan.steps) if sheet else 1
            for _ in range(math.ceil(max(left, SLICE) * max(steps, 1) / SLICE)):
                self._slice()

    def _serve_until(self, began: float, seconds: float) -> None:
        """A huge request gets what the others leave of the time, and at least half."""
        deadline = began + (seconds / 2 if self._sliced else seconds)
        first = True
        while self._queue and (taken := self._affordable(deadline - perf_counter(), first)):
            for group in _by_query(taken):
                self._answer_timed(group)
            first = False
        self._slice()
        while self._sliced and perf_counter() < began + seconds:
            self._slice()

    def _affordable(self, seconds: float, at_least_one: bool) -> list[Request]:
        """The oldest requests that should fit. A query that has never been timed ends the list."""
        taken: list[Request] = []
        counts: dict[Signature, int] = {}
        seconds *= _CAUTION
        for request in self._queue:
            key = request.query.signature
            pace = self._paces.get(key) or Pace()
            counts[key] = count = counts.get(key, 0) + 1
            seconds -= pace.each + pace.fixed * (count == 1)
            if (seconds <= 0 or count > pace.most) and (taken or not at_least_one):
                break
            taken.append(request)
            if key not in self._paces:
                break
        return taken

    def _serve(self, requests: list[Request], huge: int) -> None:
        for group in _by_query(requests):
            self._answer(group, huge)

    def _answer_timed(self, group: list[Request]) -> None:
        began = perf_counter()
        self._answer(group, HUGE)
        key = group[0].query.signature
        self._paces[key] = pace = self._paces.pop(key, None) or Pace()
        pace.note(len(group), max(perf_counter() - began, 1e-6))
        if len(self._paces) > _KNOWN_QUERIES:
            del self._paces[next(iter(self._paces))]

    def _answer(self, requests: list[Request], huge: int) -> None:
        """If a batch fails, or holds a huge request, it is halved until that request stands alone."""
        requests = [request for request in requests if request in self._queue]
        if not requests:
            return
        try:
            agents, params = [each.agent for each in requests], [each.params for each in requests]
            run = Run(requests[0].query, agents, params, huge=huge)
            done = run.advance(self._errors)
        except Exception as error:
            if len(requests) == 1:
                return requests[0].settle(error)
        else:
            if done:
                return self._deliver(requests, run)
            if len(requests) == 1:
                if self._queue.pop(requests[0], False) is None:  # Unless its generator has cancelled it.
                    self._sliced[requests[0]] = run
                return None
            run.undo()
        self._answer(requests[: len(requests) // 2], huge)
        return self._answer(requests[len(requests) // 2 :], huge)

    def _slice(self) -> None:
        """One slice of the oldest huge request, if there is one."""
        if not self._sliced:
            return
        request, run = next(iter(self._sliced.items()))
        try:
            if run.advance(self._errors, SLICE):
                self._deliver([request], run)
        except Exception as error:
            request.settle(error)

    def _deliver(self, requests: list[Request], run: Run) -> None:
        world = requests[0].agent.world
        stats = world.stats.by_label[run.plan.label]
        stats.worst_wait = max(stats.worst_wait, world.time - requests[0].asked_at)
        for request, result in zip(requests, run.results, strict=True):
            request.settle(result)


def _by_query(requests: Iterable[Request]) -> Iterable[list[Request]]:
    groups: dict[int, list[Request]] = {}
    for request in requests:
        groups.setdefault(id(request.query), []).append(request)
    return groups.values()


def _counts(requests: list[Request]) -> list[int]:
    """How many items each of one query's requests makes. One that makes none, or fails, counts as 1."""
    batch = Batch([each.agent for each in requests], [each.params for each in requests])
    try:
        starts = starts_of(requests[0].query.plan.options[0].generate(batch)[0], len(requests))
    except Exception:  # Serving the request will report it.
        return [1] if len(requests) == 1 else [count for each in requests for count in _counts([each])]
    finally:
        batch.rewind()
    return [max(int(count), 1) for count in starts[1:] - starts[:-1]]
