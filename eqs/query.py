"""A query: where to look, what to rule out, what to prefer, and how many to pick."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from types import FunctionType
from typing import Any

from eqs.anchors import Param
from eqs.base import checks
from eqs.base.value import fingerprint, walk
from eqs.engine.option import Option, Total
from eqs.engine.run import Run
from eqs.generators.generator import Generator
from eqs.measures.measure import Measure
from eqs.measures.things import Random
from eqs.results.result import Result
from eqs.rules.filters import Filter
from eqs.rules.picks import Pick
from eqs.rules.scores import Score
from eqs.world.thing import Thing


class EnvQuery:
    """An immutable value: each method returns a new query. After `otherwise`, a method applies to every option."""

    options: tuple[Option, ...]

    def __init__(self, generator: Generator, name: str | None = None, *, total: Total = "sum") -> None:
        checks.instance("generator", generator, Generator, "Donut(Agent, 5) or Places(anchor)")
        if name is not None:
            checks.instance("name", name, str, '"cover"')
        if total not in ("sum", "product"):
            raise ValueError(f'total must be "sum" or "product", not {total!r}')
        vars(self)["options"] = (Option((generator,), name, total),)

    @staticmethod
    def of(options: Iterable[Option]) -> EnvQuery:
        """The query that tries these options in order."""
        query = object.__new__(EnvQuery)
        vars(query)["options"] = tuple(options)
        return query

    def _with(self, change: Callable[[Option], Option]) -> EnvQuery:
        return EnvQuery.of(map(change, self.options))

    def generate(self, other: Generator) -> EnvQuery:
        """Add more items, to be weighed together with the rest."""
        checks.instance("other", other, Generator, "Places(Agent)")
        return self._with(lambda option: replace(option, generators=(*option.generators, other)))

    def filter(self, measure: Measure, filter: Filter) -> EnvQuery:
        checks.instance("measure", measure, Measure, "Distance(to=Agent) or Measure.each(fn)")
        checks.instance("filter", filter, Filter, "Filter.at_most(5)")
        return self._with(lambda option: replace(option, filters=(*option.filters, (measure, filter))))

    def score(self, measure: Measure, score: Score) -> EnvQuery:
        checks.instance("measure", measure, Measure, "Distance(to=Agent) or Measure.each(fn)")
        checks.instance("score", score, Score, "Score.lower()")
        return self._with(lambda option: replace(option, scores=(*option.scores, (measure, score))))

    def pick(self, pick: Pick) -> EnvQuery:
        checks.instance("pick", pick, Pick, "Pick.all()")
        return self._with(lambda option: replace(option, pick=pick))

    def otherwise(self, other: EnvQuery) -> EnvQuery:
        """Try another query where this one finds nothing."""
        checks.instance("other", other, EnvQuery, "EnvQuery(Places(Agent))")
        return EnvQuery.of(self.options + other.options)

    def claiming(self, radius: float) -> EnvQuery:
        """Hold the first pick: other agents' claiming queries pass over what lies within `radius` of it."""
        radius = checks.not_negative("radius", radius)
        return self._with(lambda option: replace(option, claim_radius=radius))

    def sticky(self, margin: float) -> EnvQuery:
        """Keep the agent's last pick unless it fails a filter or is beaten by more than `margin`."""
        margin = checks.not_negative("margin", margin, infinite=True)
        return self._with(lambda option: replace(option, sticky_margin=margin))

    def named(self, name: str) -> EnvQuery:
        """The same query under another name, for one that is built from another."""
        checks.instance("name", name, str, '"cover"')
        return EnvQuery.of((replace(self.options[0], name=name), *self.options[1:]))

    def weighing(self, option: int, score: int, weight: float) -> EnvQuery:
        """With another weight for one score, counted as written. Claims and last picks carry over."""
        options, scores = list(self.options), list(self.options[option].scores)
        scores[score] = scores[score][0], scores[score][1].weighing(weight)
        options[option] = replace(options[option], scores=tuple(scores))
        tuned = EnvQuery.of(options)
        vars(tuned)["key"] = self.key
        return tuned

    def run(self, agent: Thing, /, **params: Any) -> Result:
        return Run(self, [agent], [params]).finish()[0]

    def run_many(self, agents: Iterable[Thing], /, **params: Any) -> list[Result]:
        """One result for each agent, all of one world, in one batch."""
        checks.instance("agents", agents, Iterable, "[guard, other_guard]")
        agents = list(agents)
        return Run(self, agents, [params] * len(agents)).finish() if agents else []

    def preview(self, agent: Thing, /, **params: Any) -> Result:
        """What `run` would answer, with every item measured, leaving claims, streams and stats as they are."""
        return Run(self, [agent], [params], preview=True).finish()[0]

    @property
    def name(self) -> str | None:
        return self.options[0].name

    @cached_property
    def label(self) -> str:
        """Its name, or else the kinds of its parts."""
        first = self.options[0]
        parts = [*first.generators, *(step.measure for step in first.steps)]
        return self.name or " > ".join(repr(part).partition("(")[0] for part in parts)

    @cached_property
    def key(self) -> str:
        """What a world files claims and last picks under. A copy in another process makes the same one."""
        return f"{self!r} {[fingerprint(part) for part in self._parts() if isinstance(part, FunctionType)]}"

    @cached_property
    def param_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.name for part in self._parts() if isinstance(part, Param)))

    @cached_property
    def is_random(self) -> bool:
        return any(
            isinstance(part, Random) or (isinstance(part, Pick) and part.is_random) for part in self._parts()
        )

    @cached_property
    def remembers(self) -> bool:
        return any(
            option.claim_radius is not None or option.sticky_margin is not None for option in self.options
        )

    def _parts(self) -> Iterator[object]:
        for option in self.options:
            yield from walk((option.generators, option.filters, option.scores, option.pick))

    def source(self) -> str:
        """The query as Python, a call to a line."""
        lines = self.options[0].calls()
        for option in self.options[1:]:
            lines += [".otherwise(", *(f"    {call}" for call in option.calls()), ")"]
        return "(\n" + "".join(f"    {line}\n" for line in lines) + ")"

    def __repr__(self) -> str:
        first, *others = ("".join(option.calls()) for option in self.options)
        return first + "".join(f".otherwise({other})" for other in others)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnvQuery) and self.options == other.options

    def __hash__(self) -> int:
        return hash(self.label)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"EnvQuery is immutable: build another to change {name}")
