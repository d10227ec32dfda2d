"""Which agent, query, run and item the inspector shows."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE
from eqs.engine.result import Result
from eqs.engine.trace import Trace
from eqs.query import EnvQuery
from eqs.things.thing import Thing
from eqs.view.inspector import tuning
from eqs.view.inspector.history import History, PastRun
from eqs.view.inspector.setup import Setup
from eqs.view.layers.shading import Shading, dropping_steps

T = TypeVar("T")
Pin = Point | Thing | None


def _after(choices: Sequence[T], present: T, way: int) -> T:
    return choices[(choices.index(present) + way) % len(choices)] if present in choices else choices[0]


def _with_advice(error: Exception, missing: list[str]) -> Exception:
    """The query's own advice for a missing param is about `run`, which the user does not call here."""
    if not any(f"param {name!r}" in str(error) for name in missing):
        return error
    names, entries = ", ".join(map(repr, missing)), ", ".join(f"{name!r}: ..." for name in missing)
    return ValueError(
        f"the query needs the param{'s' * (len(missing) > 1)} {names}: give params = {{{entries}}}"
    )


class Selection:
    def __init__(self, setup: Setup, agent: Thing | None = None) -> None:
        self.setup = setup
        self.history = History()
        setup.world.observe(self.history.record)
        self.agent = agent
        self.query: EnvQuery | None = None
        self.past: PastRun | None = None
        self.result: Result | None = None
        """What is shown: a past run or a preview, or one of its earlier options."""
        self.answer: Result | None = None
        """The same, but always of the last option that was tried."""
        self.error: Exception | None = None
        """Why there is no preview."""
        self.colour_by: int | None = None
        self.filters: int | None = None
        self.pin: Pin = None
        self._option: int | None = None
        self._asked: object = None
        self._agent_is_a_guess = agent is None
        self._numbers: dict[object, dict[tuning.Path, float]] = {}  # What the sliders say, by entry.
        self.tuned: EnvQuery | None = None
        """The chosen query, as the sliders have it."""
        self._settle()

    def agents(self) -> list[Thing]:
        """The things that might ask a query, those with senses first."""
        things = self.setup.world.things
        likely = [
            thing
            for thing in things
            if thing.team is not None or thing.senses or thing is self.agent or self.history.of(thing)
        ]
        return sorted(likely or things, key=lambda thing: not thing.senses)

    def queries(self) -> list[EnvQuery]:
        """Those given, then those that the agent has been seen to run."""
        return [*self.setup.queries, *sorted(self._seen(), key=lambda query: (query.label, query.signature))]

    def _seen(self) -> list[EnvQuery]:
        return [query for query in self.history.queries(self.agent) if not self._is_given(query)]

    def _is_given(self, query: EnvQuery) -> bool:
        return any(each.signature == query.signature for each in self.setup.queries)

    def _entry(self, query: EnvQuery) -> object:
        """What stays the same when a game builds its query again."""
        return query.signature if self._is_given(query) else query.label

    def is_chosen(self, query: EnvQuery) -> bool:
        return self.query is not None and self._entry(query) == self._entry(self.query)

    def name_of(self, query: EnvQuery) -> str:
        return next(
            (name for each, name in self.setup.queries.items() if each.signature == query.signature),
            query.label,
        )

    def update(self, world_state: object) -> None:
        """Bring `result` up to date. The query runs again only if it, or `world_state`, has changed."""
        self._settle()
        asked = (self.agent, self.past, world_state)
        if asked != self._asked:
            self._asked, self.answer, self.error = asked, self.past and self.past.result, None
            if self.past is None:
                self.answer = self._ask(preview=True)
        before, self.result = self.result, self.answer
        while self.result is not None and self.result.earlier is not None and self._option is not None:
            if self.result.option <= self._option:
                break
            self.result = self.result.earlier
        if self.pin is not None and before is not None:
            self._carry_pin(before, self.result)

    def _carry_pin(self, before: Result, now: Result | None) -> None:
        """To another agent, query or option it goes only if its very place is an item there too."""
        if now is None:
            self.pin = None
        elif (before.agent, before.option) != (now.agent, now.option) or not self.is_chosen(before.query):
            place = pin_on(before.trace, self.pinned(before.trace))
            twin = None if place is None else pin_on(now.trace, now.trace.item_at(place))
            is_near = (
                isinstance(place, tuple)
                and isinstance(twin, tuple)
                and np.allclose(place, twin, ALIKE, ALIKE)
            )
            self.pin = place if is_near or twin is place else None

    def run(self) -> None:
        """Run the query in earnest, so that it claims, sticks and is recorded."""
        self.past = self._asked = None
        self._ask(preview=False)

    def _ask(self, preview: bool) -> Result | None:
        query = self.tuned
        if query is None or self.agent is None:
            return None
        params = self.params(query)
        try:
            return (query.preview if preview else query.run)(self.agent, **params)
        except Exception as error:  # A user's measure or a missing param must not end the game.
            self.error = _with_advice(error, [name for name in query.plan.param_names if name not in params])
            return None

    def params(self, query: EnvQuery) -> Mapping[str, Any]:
        """Those of the agent's latest run of it, or else of one of its name."""
        runs = [run.result for run in self.history.of(self.agent) if run.result.query.label == query.label]
        own = [run for run in runs if run.query.signature == query.signature]
        return own[-1].params if own else {**self.setup.params, **(runs[-1].params if runs else {})}

    def _settle(self) -> None:
        if self.agent is None or self.agent.removed:
            self.choose_agent(next(iter(self.history.agents() or self.agents()), None))
            self._agent_is_a_guess = True
        shows_nothing = (self.query is None or self.error) and not self.history.of(self.agent)
        if self._agent_is_a_guess and shows_nothing:
            self.agent = next(iter(self.history.agents()), self.agent)
        if self.query is None:
            self._take(next(iter(self.queries()), None))
        elif self.past is None and not self._is_given(self.query):
            kin = [query for query in self._seen() if self.is_chosen(query)]
            same = [query for query in kin if query.signature == self.query.signature]
            # A tuned query that has been run for real has its original's key, and must not replace it.
            if kin and not (same and self.tuned is not self.query):
                self._take((same or kin)[-1])

    def _take(self, query: EnvQuery | None) -> None:
        if query is not self.tuned:
            self._asked = None
        self.query = query
        self.tuned = query and self.tuning_of(query)

    def tuning_of(self, query: EnvQuery) -> EnvQuery:
        """A query as the sliders have it."""
        return tuning.tuned(query, self._numbers.get(self._entry(query), {}))

    def is_tuned(self, query: EnvQuery) -> bool:
        return self._entry(query) in self._numbers

    def choose_agent(self, agent: Thing | None) -> None:
        self.agent, self.past, self._agent_is_a_guess = agent, None, False

    def choose_query(self, query: EnvQuery) -> None:
        if not self.is_chosen(query):
            self.colour_by = self.filters = self._option = None
        if self.query is None or query.signature != self.query.signature:
            self._take(
                next((each for each in self.setup.queries if each.signature == query.signature), query)
            )
        self.past = None

    def next_agent(self, way: int = 1) -> None:
        self.choose_agent(_after([*self.agents()] or [None], self.agent, way))

    def next_query(self, way: int = 1) -> None:
        if queries := {query.signature: query for query in self.queries()}:
            now: Any = self.query.signature if self.query else None
            self.choose_query(queries[_after(list(queries), now, way)])

    def next_option(self, way: int = 1) -> None:
        if self.answer is not None:
            self._option = _after([None, *range(self.answer.option)], self._option, way)

    def next_colouring(self, way: int = 1) -> None:
        if self.result is not None:
            self.colour(_after([None, *range(len(self.result.trace.option.scores))], self.colour_by, way))

    def colour(self, by: int | None) -> None:
        self.colour_by, self.filters = by, None

    def next_filter(self, way: int = 1) -> None:
        if self.result is not None:
            self.filters = _after(
                [None, *range(len(dropping_steps(self.result.trace)) + 1)], self.filters, way
            )

    def next_run(self, way: int) -> None:
        """Through the agent's past runs; after the latest comes the present."""
        runs = [*self.history.of(self.agent), None]
        now = runs.index(self.past) if self.past in runs else -1
        self.recall(runs[min(max(now + way, 0), len(runs) - 1)])

    def recall(self, run: PastRun | None) -> None:
        if run is not None:
            self.choose_query(run.result.query)
        self.past = run

    def tune(self, path: tuning.Path, number: float) -> None:
        """A number that the query refuses, such as a low bound above the high one, changes nothing."""
        if self.query is None or self.tuned is None or tuning.tuned(self.tuned, {path: number}) is self.tuned:
            return
        numbers = self._numbers.setdefault(self._entry(self.query), {})
        numbers.pop(path, None)  # It goes last, as it may be valid only after the others.
        numbers[path] = number
        self._take(self.query)
        self.past = self._asked = None

    def reset(self) -> None:
        if self.query is not None:
            self._numbers.pop(self._entry(self.query), None)
            self._take(self.query)

    def pinned_now(self) -> Pin:
        """The pinned item, if the world is still as it was when the query ran."""
        if self.result is None or (self.past is not None and self.past.time != self.setup.world.time):
            return None
        return pin_on(self.result.trace, self.pinned(self.result.trace))

    def fit(self) -> str:
        """Set the weights so that the item `pinned_now` wins. Returns what came of it."""
        query, place = self.tuned, self.pinned_now()
        assert query is not None and self.agent is not None and place is not None
        try:
            fitted = query.fit([(self.agent, place)], **self.params(query))
        except ValueError as error:
            return f"{str(error)[:1].upper()}{str(error)[1:]}."
        for number, (old, new) in enumerate(zip(query.options, fitted.options, strict=True)):
            for score, (_, rule) in enumerate(new.scores):
                if rule.weight != old.scores[score][1].weight:
                    self.tune(tuning.weight_path(number, score), rule.weight)
        return "It wins already." if fitted is query else "These weights pick it. P prints the query."

    def shading(self, trace: Trace) -> Shading:
        by = dict(enumerate(trace.scoring)).get(-1 if self.colour_by is None else self.colour_by)
        return Shading(trace, by, self.filters)

    def pinned(self, trace: Trace) -> int | None:
        """A pin stays on its spot while the items move, and takes the nearest, unless they have all left it."""
        return None if self.pin is None else trace.item_at(self.pin)


def pin_on(trace: Trace, index: int | None) -> Pin:
    return None if index is None else trace.things[index] or tuple(trace.positions[index].tolist())
