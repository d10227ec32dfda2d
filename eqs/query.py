"""A query: where to look, what to rule out, what to prefer, and how many to pick."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.value import Value
from eqs.engine import fitting
from eqs.engine.plan import Option, Plan, Total
from eqs.engine.result import Result
from eqs.engine.run import Run, run
from eqs.engine.signature import Signature, signature_of
from eqs.parts.anchors import Param
from eqs.parts.generators.generator import Generator
from eqs.parts.measures.measure import Measure
from eqs.parts.params import or_param
from eqs.parts.picks import Pick
from eqs.parts.rules import Filter, Score
from eqs.things.thing import Thing


class EnvQuery(Value):
    """Generates items, filters and scores them, and picks. Build one once, and share it among agents and worlds.

    It is immutable: each method returns a new query. After `otherwise`, a method applies to every option.

    Args:
        generator: Makes the items.
        name: Shown in `explain`, stats and the inspector. An agent has one claim and one last pick for each.
        total: "sum" adds an item's scores. "product" multiplies them, with the weights as exponents.

    >>> from eqs import Agent, Distance, Hostiles, LineOfSight, Row
    >>> from physics_bridge.testing import scene
    >>> hide = EnvQuery(Row(Agent, extent=5, spacing=1)).filter(LineOfSight(Hostiles.active()), Filter.is_(False))
    >>> hide.score(Distance(to=Agent), Score.lower()).run(scene("...#.A..E").agent).position
    (2.5, 0.5)
    """

    def __init__(self, generator: Generator, name: str | None = None, *, total: Total = "sum") -> None:
        checks.instance("generator", generator, Generator, "Donut(Agent, 5) or Places(anchor)")
        if name is not None:
            checks.instance("name", name, str, '"cover"')
        if total not in ("sum", "product"):
            raise ValueError(f'total must be "sum" or "product", not {total!r}')
        self._options: tuple[Option, ...] = (Option((generator,), name, total),)

    def generate(self, other: Generator) -> EnvQuery:
        """Add the items of an `other` generator, to be weighed together with the rest."""
        checks.instance("other", other, Generator, "Places(Agent)")
        return self._with(lambda option: replace(option, generators=(*option.generators, other)))

    def filter(self, measure: Measure, filter: Filter) -> EnvQuery:
        """Drop the items whose `measure` fails the `filter`. Filters run before scores, cheapest first."""
        checks.instance("measure", measure, Measure, "Distance(to=Agent) or Measure.each(fn)")
        checks.instance("filter", filter, Filter, "Filter.at_most(5)")
        return self._with(lambda option: replace(option, filters=(*option.filters, (measure, filter))))

    def score(self, measure: Measure, score: Score) -> EnvQuery:
        """Rank the kept items by a `measure`. The `score` says which numbers are better, and by how much."""
        checks.instance("measure", measure, Measure, "Distance(to=Agent) or Measure.each(fn)")
        checks.instance("score", score, Score, "Score.lower()")
        return self._with(lambda option: replace(option, scores=(*option.scores, (measure, score))))

    def pick(self, pick: Pick) -> EnvQuery:
        """Choose by this `pick`, in place of `Pick.best()`."""
        checks.instance("pick", pick, Pick, "Pick.all()")
        return self._with(lambda option: replace(option, pick=pick))

    def otherwise(self, other: EnvQuery) -> EnvQuery:
        """Try an `other` query where this one finds nothing."""
        checks.instance("other", other, EnvQuery, "EnvQuery(Places(Agent))")
        return _of(self.options + other.options)

    def claiming(self, radius: float | Param, limit: int | Param = 1) -> EnvQuery:
        """Hold the first pick, so that other agents' claiming queries pass over it.

        Args:
            radius: How far round a point the claim reaches. A claim on a thing covers that thing alone.
            limit: How many may hold one place or thing: the agent passes over what that many others hold.
        """
        reach, most = or_param(checks.not_negative, "radius", radius), or_param(checks.count, "limit", limit)
        return self._with(lambda option: replace(option, claim_radius=reach, claim_limit=most))

    def sticky(self, margin: float | Param) -> EnvQuery:
        """Keep the agent's last pick unless it is no longer valid, or is beaten by more than `margin`."""
        lead = or_param(checks.reach, "margin", margin)
        return self._with(lambda option: replace(option, sticky_margin=lead))

    def named(self, name: str) -> EnvQuery:
        """The same query under another `name`, for one that is built from another."""
        checks.instance("name", name, str, '"cover"')
        return _of((replace(self.options[0], name=name), *self.options[1:]))

    def weighing(self, option: int, score: int, weight: float) -> EnvQuery:
        """With another `weight` for one `score` of one `option`, counted from 0. Claims and last picks carry over."""
        options, scores = list(self.options), list(self.options[option].scores)
        scores[score] = scores[score][0], scores[score][1].weighing(weight)
        options[option] = replace(options[option], scores=tuple(scores))
        return self.retuned(options)

    def retuned(self, options: Iterable[Option]) -> EnvQuery:
        """With `options` that differ from its own only in their numbers. Claims and last picks carry over."""
        return _of(options, self.signature)

    def fit(self, marks: Iterable[tuple[Thing, Point | Thing]], /, **params: Any) -> EnvQuery:
        """The query with the weights nearest to its own that pick each marked place.

        Args:
            marks: Pairs of an agent and a place. A point stands for the item nearest to it.
            params: A value for each `Param` in the query.

        Raises:
            ValueError: If no weights do. It names the mark, and what beats or drops it.
        """
        return fitting.fit(self, marks, params)

    def run(self, agent: Thing, /, **params: Any) -> Result:
        """Answer at once, from the space as it is now.

        Args:
            agent: The thing that asks.
            params: A value for each `Param` in the query.
        """
        return run(self, (agent,), (params,))[0]

    def run_many(self, agents: Iterable[Thing], /, **params: Any) -> list[Result]:
        """`run` for several `agents` of one world, with the same `params`. One batch is several times faster."""
        checks.instance("agents", agents, Iterable, "[guard, other_guard]")
        agents = list(agents)
        return run(self, agents, [params] * len(agents)) if agents else []

    def preview(self, agent: Thing, /, **params: Any) -> Result:
        """What `run` would answer the `agent` with these `params`, but with no item skipped.

        It leaves claims, last picks, random streams and stats as they are.
        """
        (previewed := Run(self, [agent], [params], preview=True)).advance([])
        return previewed.results[0]

    @property
    def options(self) -> tuple[Option, ...]:
        """What was written, for each alternative that `otherwise` chains."""
        return self._options

    @property
    def name(self) -> str | None:
        """That of its first option."""
        return self.options[0].name

    @property
    def label(self) -> str:
        """Its name, or else the kinds of its parts."""
        return self.plan.label

    @cached_property
    def signature(self) -> Signature:
        """Equal for the same query built twice, and for no other."""
        return signature_of(tuple(tuple(vars(option).values()) for option in self.options))

    @cached_property
    def plan(self) -> Plan:
        """How it is run. It is made once, on first use."""
        return Plan(self.options, self.signature)

    def source(self) -> str:
        """The query as Python, a call to a line."""
        lines = self.options[0].calls()
        for option in self.options[1:]:
            lines += [".otherwise(", *(f"    {call}" for call in option.calls()), ")"]
        return "(\n" + "".join(f"    {line}\n" for line in lines) + ")"

    def _with(self, change: Callable[[Option], Option]) -> EnvQuery:
        return _of(map(change, self.options))

    def __repr__(self) -> str:
        first, *others = ("".join(option.calls()) for option in self.options)
        return first + "".join(f".otherwise({other})" for other in others)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnvQuery) and self.options == other.options

    def __hash__(self) -> int:
        return hash((self.name, len(self.options)))


def _of(options: Iterable[Option], signature: Signature | None = None) -> EnvQuery:
    query = EnvQuery.__new__(EnvQuery)
    query._options = tuple(options)
    if signature or any(option.remembers for option in query.options):
        # Now and not on first use, so that a program's queries get their signatures in one order.
        vars(query)["signature"] = signature or query.signature
    return query
