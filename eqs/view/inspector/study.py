"""Which run is being looked at, and through which lens."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from eqs.base.checks import Point
from eqs.query import EnvQuery
from eqs.results.result import Result
from eqs.results.trace import StepTrace, Trace
from eqs.view.inspector.history import History, PastRun
from eqs.view.inspector.scene import Scene
from eqs.view.layers.shading import Shading, dropping_steps
from eqs.world.thing import Thing

T = TypeVar("T")


def score_steps(trace: Trace) -> list[StepTrace]:
    """In written order, as `trace.option.scores` has them."""
    return [
        next(step for step in trace.steps if step.measure is measure and step.rule is score)
        for measure, score in trace.option.scores
    ]


def _after(choices: Sequence[T], present: T, way: int) -> T:
    return choices[(choices.index(present) + way) % len(choices)] if present in choices else choices[0]


class Study:
    def __init__(self, scene: Scene, agent: Thing | None = None) -> None:
        self.scene = scene
        self.history = History()
        scene.world.observe(self.history.record)
        self.agent = agent
        self.query: EnvQuery | None = None
        self.past: PastRun | None = None
        self.result: Result | None = None
        """What is shown: a past run or a preview, or one of its earlier options."""
        self.error: Exception | None = None
        """Why there is no preview."""
        self.colour_by: int | None = None
        self.filters: int | None = None
        self.pin: Point | Thing | None = None
        self._option: int | None = None
        self._answer: Result | None = None
        self._asked: object = None
        self._tuned: dict[EnvQuery, EnvQuery] = {}
        self._settle()

    def agents(self) -> list[Thing]:
        """The things that might ask a query, those with senses first."""
        things = self.scene.world.things
        likely = [
            thing
            for thing in things
            if thing.team is not None or thing.senses or thing is self.agent or self.history.of(thing)
        ]
        return sorted(likely or things, key=lambda thing: not thing.senses)

    def queries(self) -> list[EnvQuery]:
        """Those given, then those that the agent has been seen to run."""
        seen = {run.result.query.key: run.result.query for run in self.history.of(self.agent)}
        given = {query.key for query in self.scene.queries}
        return [*self.scene.queries, *(seen[key] for key in sorted(seen.keys() - given))]

    def name_of(self, query: EnvQuery) -> str:
        return next((name for each, name in self.scene.queries.items() if each.key == query.key), query.label)

    def update(self, world_state: object) -> None:
        """Bring `result` up to date. The query runs again only if it, or `world_state`, has changed."""
        self._settle()
        asked = (self.agent, id(self.tuned()), self.past, world_state)
        if asked != self._asked:
            self._asked, self._answer, self.error = asked, self.past and self.past.result, None
            if self.past is None:
                self._answer = self._ask(preview=True)
        self.result = self._answer
        while self.result is not None and self.result.earlier is not None and self._option is not None:
            if self.result.option <= self._option:
                break
            self.result = self.result.earlier

    def run(self) -> None:
        """Run the query in earnest, so that it claims, sticks and is recorded."""
        self.past = self._asked = None
        self._ask(preview=False)

    def _ask(self, preview: bool) -> Result | None:
        query = self.tuned()
        if query is None or self.agent is None:
            return None
        try:
            return (query.preview if preview else query.run)(self.agent, **self._params(query))
        except Exception as error:  # A user's measure or a missing param must not end the game.
            self.error = error
            return None

    def _params(self, query: EnvQuery) -> Mapping[str, Any]:
        runs = [run.result for run in self.history.of(self.agent) if run.result.query.key == query.key]
        return runs[-1].params if runs else self.scene.params

    def _settle(self) -> None:
        if self.agent is None or self.agent.removed:
            self.choose_agent(next(iter(self.agents()), None))
        if self.query is None:
            self.query = next(iter(self.queries()), None)

    def choose_agent(self, agent: Thing | None) -> None:
        self.agent, self.past = agent, None

    def choose_query(self, query: EnvQuery) -> None:
        if self.query is None or query.key != self.query.key:
            self.query = next((each for each in self.scene.queries if each.key == query.key), query)
            self.colour_by = self.filters = self._option = self.pin = None
        self.past = None

    def next_agent(self, way: int = 1) -> None:
        self.choose_agent(_after([*self.agents()] or [None], self.agent, way))

    def next_query(self, way: int = 1) -> None:
        if queries := {query.key: query for query in self.queries()}:
            self.choose_query(queries[_after(list(queries), self.query.key if self.query else "", way)])

    def next_option(self, way: int = 1) -> None:
        if self._answer is not None:
            self._option = _after([None, *range(self._answer.option)], self._option, way)

    def next_colouring(self, way: int = 1) -> None:
        if self.result is not None:
            self.colour(_after([None, *range(len(self.result.trace.option.scores))], self.colour_by, way))

    def colour(self, by: int | None) -> None:
        self.colour_by, self.filters = by, None

    def next_filter(self, way: int = 1) -> None:
        if self.result is not None:
            self.stop_after(
                _after([None, *range(len(dropping_steps(self.result.trace)) + 1)], self.filters, way)
            )

    def stop_after(self, filters: int | None) -> None:
        self.filters = filters

    def next_run(self, way: int) -> None:
        """Through the agent's past runs; after the latest comes the present."""
        runs = [*self.history.of(self.agent), None]
        now = runs.index(self.past) if self.past in runs else -1
        self.recall(runs[min(max(now + way, 0), len(runs) - 1)])

    def recall(self, run: PastRun | None) -> None:
        if run is not None:
            self.choose_query(run.result.query)
        self.past = run

    def tuned(self) -> EnvQuery | None:
        return None if self.query is None else self._tuned.get(self.query, self.query)

    def weigh(self, option: int, score: int, weight: float) -> None:
        if self.query is not None:
            self._tuned[self.query] = self._tuned.get(self.query, self.query).weighing(option, score, weight)
            self.past = self._asked = None

    def reset_weights(self) -> None:
        if self.query is not None:
            self._tuned.pop(self.query, None)

    def shading(self, trace: Trace) -> Shading:
        by = dict(enumerate(score_steps(trace))).get(-1 if self.colour_by is None else self.colour_by)
        return Shading(trace, by, self.filters)

    def pinned(self, trace: Trace) -> int | None:
        """A pin stays on its spot while the items move, and takes the nearest of them."""
        if isinstance(self.pin, Thing):
            return trace.things.index(self.pin) if self.pin in trace.things else None
        if self.pin is None or not len(trace.positions):
            return None
        return int(np.hypot(*(trace.positions - self.pin).T).argmin())
