"""A result as plain data, and the result that comes back from that."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from eqs import EnvQuery, Picked, Result, Score, Thing, Trace
from eqs.base.checks import Point
from eqs.engine.record import Standpoint
from eqs.engine.trace import AnchorTrace, StepTrace
from eqs.parts.params import Params, given
from physics_bridge.recording.archive import Packed
from physics_bridge.recording.values import Decoder, Encoder


def describe(result: Result, encode: Encoder) -> list[dict[str, Any]]:
    """One entry for each option that was tried."""
    trace, steps = result.trace, result.trace.steps
    places: dict[int, list[int]] = {}
    for number, (measure, _) in enumerate((*trace.option.filters, *trace.option.scores)):
        places.setdefault(id(measure), []).append(number)
    flags = [
        trace.skipped,
        trace.lapsed,
        *(step.reached for step in steps),
        *(step.dropped for step in steps),
    ]
    numbers = [*trace.positions.T, trace.scores, *(step.raw for step in steps)]
    numbers += [step.normalised for step in steps if isinstance(step.rule, Score)]
    told = {
        "numbers": Packed.of(np.array(numbers)),
        "flags": Packed.of(np.array(flags)),
        "things": _orders(trace.things),
        "held_by": _orders(trace.held_by),
        "picks": list(map(int, trace.picks)),
        "last_pick": None if trace.last_pick is None else int(trace.last_pick),
        "steps": [[places[id(step.measure)].pop(0), step.seconds, step.passed_by] for step in steps],
        "anchors": [
            [encode(each.anchor), each.positions.tolist(), each.facings.tolist(), _orders(each.things)]
            for each in trace.anchors
        ],
        "standpoint": result.standpoint,
    }
    return [*([] if result.earlier is None else describe(result.earlier, encode)), told]


def _orders(things: list[Thing | None]) -> list[int | None] | None:
    return [thing.order if thing else None for thing in things] if any(things) else None


def rebuild(
    tried: list[dict[str, Any]],
    query: EnvQuery,
    agent: Thing,
    params: Params,
    things: Mapping[Any, Thing],
    decode: Decoder,
) -> Result:
    def named(orders: list[int | None] | None, count: int) -> list[Thing | None]:
        return [None] * count if orders is None else list(map(things.get, orders))

    result = None
    for option, told in zip(query.options, tried, strict=False):
        pairs, count = (*option.filters, *option.scores), len(told["steps"])
        x, y, scores, *columns = told["numbers"].array()
        skipped, lapsed, *flags = told["flags"].array()
        shares, nothing = iter(columns[count:]), np.full(len(x), math.nan)
        steps, dropped_by = [], [None] * len(x)
        for (place, seconds, passed_by), raw, reached, dropped in zip(
            told["steps"], columns[:count], flags[:count], flags[count:], strict=True
        ):
            measure, rule = pairs[place][0], given(pairs[place][1], params)
            normalised = weighted = nothing
            if isinstance(rule, Score):
                normalised = next(shares)
                weighted = normalised * rule.weight if option.total == "sum" else normalised**rule.weight
            steps.append(
                StepTrace(measure, rule, reached, raw, normalised, weighted, dropped, seconds, passed_by)
            )
            dropped_by = [
                measure if out else by for out, by in zip(dropped.tolist(), dropped_by, strict=True)
            ]
        anchors = [
            AnchorTrace(decode(anchor), np.reshape(at, (-1, 2)), np.array(facings), named(orders, len(at)))
            for anchor, at, facings, orders in told["anchors"]
        ]
        trace = Trace(
            positions=np.column_stack([x, y]),
            things=named(told["things"], len(x)),
            scores=scores,
            dropped_by=list(dropped_by),
            skipped=skipped,
            lapsed=lapsed,
            held_by=named(told["held_by"], len(x)),
            last_pick=told["last_pick"],
            picks=told["picks"],
            steps=steps,
            anchors=anchors,
            option=option,
        )
        result = _RecordedResult(query, trace, result, agent, params, told["standpoint"])
    assert result is not None
    return result


class _RecordedResult(Result):
    """It has a trace in place of a record."""

    def __init__(
        self, query: EnvQuery, trace: Trace, earlier: Result | None, agent: Thing, params: Params, stood: Any
    ) -> None:
        self.query, self.earlier = query, earlier
        self._told, self._agent, self._params, self._stood = trace, agent, params, stood and tuple(stood)

    @property
    def trace(self) -> Trace:
        return self._told

    @property
    def position(self) -> Point | None:
        return next((pick.position for pick in self), None)

    @property
    def thing(self) -> Thing | None:
        return next((pick.thing for pick in self), None)

    @property
    def score(self) -> float | None:
        return next((pick.score for pick in self), None)

    @property
    def option(self) -> int:
        return 0 if self.earlier is None else self.earlier.option + 1

    @property
    def agent(self) -> Thing:
        return self._agent

    @property
    def params(self) -> Params:
        return self._params

    @property
    def standpoint(self) -> Standpoint | None:
        return self._stood

    @property
    def items(self) -> int:
        return len(self.trace.scores)

    def still_valid(self) -> NoReturn:
        raise TypeError("a recorded result is only to be read: run its query on run.restore()")

    release = still_valid

    def __bool__(self) -> bool:
        return bool(self.trace.picks)

    def __len__(self) -> int:
        return len(self.trace.picks)

    def __iter__(self) -> Iterator[Picked]:
        trace = self.trace
        for item in trace.picks:
            yield Picked(tuple(trace.positions[item].tolist()), trace.things[item], trace.scores.item(item))
