"""The numbers of a query that sliders change: weights, filters' bounds and generators' sizes."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eqs.base.value import arguments, is_built_in
from eqs.engine.plan import Option
from eqs.engine.trace import StepTrace, Trace
from eqs.parts.generators.generator import Generator
from eqs.query import EnvQuery

Path = tuple[Any, ...]
"""The indices and attributes that lead from a query's options to one number."""

_SIZES = (
    *("radius", "extent", "range", "spacing", "offset", "drop", "height", "arc", "angle"),
    *("rings", "points", "rays", "steps"),
)


class Slider(NamedTuple):
    name: str
    path: Path
    written: float
    low: float
    high: float

    def share(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def value(self, share: float) -> float:
        """In round steps, 40 to 100 of them."""
        span = self.high - self.low
        if isinstance(self.written, int):
            return max(round(self.low + share * span), 1)
        digits = 1 - math.floor(math.log10(span / 4))
        unit = 10.0**-digits * (5 if span * 10**digits > 100 else 1)
        return round(round((self.low + share * span) / unit) * unit, digits)


def weight_path(option: int, score: int) -> Path:
    return option, "scores", score, 1, "weight"


def weight_slider(query: EnvQuery, option: int, score: int) -> Slider | None:
    """None where a `Param` stands for the number."""
    weights = [rule.weight for _, rule in query.options[option].scores]
    most = 2 * max(filter(_is_number, weights), default=0) or 1.0
    return (
        Slider("weight", weight_path(option, score), weights[score], 0, most)
        if _is_number(weights[score])
        else None
    )


def bound_sliders(query: EnvQuery, option: int, trace: Trace, step: StepTrace) -> Iterator[Slider]:
    """They span the numbers that reached the filter."""
    steps = [each for each in trace.steps if each.measure is step.measure]
    numbers = [number for number, pair in enumerate(trace.option.filters) if pair[0] is step.measure]
    for number in numbers[steps.index(step) :][:1]:
        rule, seen = query.options[option].filters[number][1], step.raw[np.isfinite(step.raw)]
        names = ("from", "to") if rule.kind == "range" else (rule.kind.replace("_", " "),)
        for end, (name, bound) in enumerate(zip(names, rule.bounds, strict=True)):
            if isinstance(bound, float) and math.isfinite(bound):
                low, high = float(seen.min(initial=min(bound, 0))), float(seen.max(initial=2 * abs(bound)))
                yield Slider(
                    name,
                    (option, "filters", number, 1, "bounds", end),
                    bound,
                    low,
                    high if high > low else low + 1,
                )


def size_sliders(query: EnvQuery, option: int) -> Iterator[Slider]:
    for number, generator in enumerate(query.options[option].generators):
        yield from _sizes(generator, (option, "generators", number))


def _sizes(generator: Generator, path: Path) -> Iterator[Slider]:
    for name, value in arguments(generator).items() if is_built_in(generator) else ():
        if isinstance(value, Generator) and name == "generator":
            yield from _sizes(value, (*path, name))
        elif name in _SIZES:
            ends = {f"{name} from": (0,), f"{name} to": (1,)} if isinstance(value, tuple) else {name: ()}
            for label, rest in ends.items():
                if _is_number(size := read(value, rest)) and size > 0:
                    yield Slider(
                        label, (*path, name, *rest), size, size / 4, max(2 * size, 4 * (type(size) is int))
                    )


def read(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step] if isinstance(step, int) else getattr(value, step)
    return value


def tuned(query: EnvQuery, numbers: Mapping[Path, float]) -> EnvQuery:
    """A number is passed over if the query has no place for it, or would refuse it."""
    for path, number in numbers.items():
        with suppress(AttributeError, IndexError, TypeError, ValueError):
            changed = query.retuned(_replaced(query.options, path, number))
            query = changed if changed.plan else query
    return query


def _replaced(value: Any, path: Path, number: float) -> Any:
    if not path:
        return number
    step, part = path[0], _replaced(read(value, path[:1]), path[1:], number)
    if isinstance(value, tuple):
        return (*value[:step], part, *value[step + 1 :])
    return (
        replace(value, **{step: part})
        if isinstance(value, Option)
        else type(value)(**arguments(value) | {step: part})
    )


def _is_number(value: object) -> bool:
    return type(value) in (int, float) and math.isfinite(value)  # type: ignore[arg-type]
