"""A run, told as text."""

import math

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.value import same, source, walk
from eqs.engine.trace import StepTrace, Trace
from eqs.parts.rules import Filter
from eqs.things.thing import Thing


def number(value: float) -> str:
    """Short, but never in powers of ten for a game's coordinates."""
    if math.isnan(value):
        return "no answer"
    if abs(value) >= 100:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value + 0.0:.4g}"


def place(position: Point, thing: Thing | None = None) -> str:
    point = f"({number(position[0])}, {number(position[1])})"
    return point if thing is None else f"{name(thing)} at {point}"


def name(thing: Thing) -> str:
    return f"thing {thing.order}" if thing.name is None else str(thing.name)


def run(traces: list[Trace], agent: Thing) -> str:
    """`traces` are those of the options that were tried, in order."""
    *earlier, trace = traces
    lines = [f"option {n}{_named(each)} found nothing: {why_empty(each)}" for n, each in enumerate(earlier)]
    title = f"option {len(earlier)}{_named(trace)}" if earlier else trace.option.name or "query"
    kept = np.count_nonzero(~np.isnan(trace.scores))
    lines.append(f"{title} for {name(agent)}: {_items(len(trace.scores))}, {kept} kept")
    for step in trace.steps:
        if isinstance(step.rule, Filter) or step.dropped.any():
            lines.append(
                f"  {step.label}: dropped {step.dropped.sum()} of {step.reached.sum()}{_unanswered(step)}"
            )
    if skipped := trace.skipped.sum():
        lines.append(
            f"  skipped the costly measures for {_items(skipped)} that could not have beaten the pick"
        )
    if held := sum(holder is not None for holder in trace.held_by):
        lines.append(f"  passed over {_items(held)} claimed by {_holders(trace)}")
    if not trace.picks:
        return "\n".join([*lines, f"picked nothing: {why_empty(trace)}"])
    first = trace.picks[0]
    more = f", and {len(trace.picks) - 1} more" if len(trace.picks) > 1 else ""
    lines.append(
        f"picked {_place_of(trace, first)}, score {trace.scores[first]:.3f}{more}{_sticking(trace, first)}"
    )
    return "\n".join(
        lines
        + _table(
            trace,
            first,
            [step for step in trace.steps if not isinstance(step.rule, Filter) or step.passed_by],
        )
    )


def nearest(trace: Trace, point: Point | Thing) -> str:
    if isinstance(point, Thing) and point in trace.things:
        index = trace.things.index(point)
    else:
        at = checks.point("point", point.position if isinstance(point, Thing) else point)
        if not len(trace.positions):
            return f"no item is near {place(at)}: {why_empty(trace)}"
        index = int(np.hypot(*(trace.positions - at).T).argmin())
    steps = [step for step in trace.steps if step.reached[index]]
    return "\n".join([f"{_place_of(trace, index)}: {verdict(trace, index)}", *_table(trace, index, steps)])


def verdict(trace: Trace, index: int) -> str:
    """What became of one item, in a line."""
    for step in trace.steps:
        if step.dropped[index]:
            return f"dropped by {step.label}, as it gave {number(step.raw[index])}"
    if trace.skipped[index]:
        return "skipped, as it could not have beaten the pick"
    if trace.lapsed[index]:
        return "gone, or no longer what its generator promised, by the end of the run"
    score = f"score {trace.scores[index]:.3f}"
    if (holder := trace.held_by[index]) is not None:
        return f"{score}, but claimed by {name(holder)}"
    if index in trace.picks:
        return f"picked, {score}{_sticking(trace, index)}"
    first = trace.picks[0]
    return f"kept, {score}, against {trace.scores[first]:.3f} for the pick, {_place_of(trace, first)}"


def why_empty(trace: Trace) -> str:
    if not len(trace.scores):
        generators = trace.option.generators
        return f"{' and '.join(map(repr, generators))} made no items{_absent(trace, generators)}"
    if any(trace.held_by):
        return f"every item left is claimed by {_holders(trace)}"
    if trace.lapsed.any():
        return "the last items were gone, or no longer what their generator promised, by the end of the run"
    step = [step for step in trace.steps if step.dropped.any()][-1]
    count = step.dropped.sum()
    share = "all" if count == len(trace.scores) else "the last"
    return f"{step.label} dropped {share} {_items(count)}{_unanswered(step)}{_absent(trace, step.measure)}"


def _table(trace: Trace, index: int, steps: list[StepTrace]) -> list[str]:
    rows = []
    for step in steps:
        if isinstance(step.rule, Filter):
            outcome = "dropped" if step.dropped[index] else "passed"
        else:
            sign = "x" if trace.option.total == "sum" else "^"
            outcome = (
                f"{step.normalised[index]:.3f} {sign} {source(step.rule.weight)} = {step.weighted[index]:.3f}"
            )
        reason = f", by {step.passed_by[index]}" if step.passed_by and step.passed_by[index] else ""
        rows.append((step.label, number(step.raw[index]), outcome + reason))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"  {label:<{widths[0]}}  {raw:>{widths[1]}} -> {outcome}" for label, raw, outcome in rows]


def _absent(trace: Trace, parts: object) -> str:
    used = list(walk(parts))
    unused = list(walk(tuple(step.measure for step in trace.steps if not step.reached.any())))
    nowhere = [each.anchor for each in trace.anchors if not len(each.positions)]
    named = [anchor for anchor in nowhere if any(same(anchor, part) for part in used)]
    others = [anchor for anchor in nowhere if not any(anchor is part for part in unused)]
    return "".join(f"; {anchor!r} is nowhere" for anchor in named or others)


def _unanswered(step: StepTrace) -> str:
    count = np.isnan(step.raw[step.dropped]).sum()
    return f" ({count} with no answer)" if count else ""


def _sticking(trace: Trace, index: int) -> str:
    return ", held from the last run" if index == trace.last_pick else ""


def _holders(trace: Trace) -> str:
    return ", ".join(name(holder) for holder in dict.fromkeys(trace.held_by) if holder is not None)


def _named(trace: Trace) -> str:
    own = trace.option.name
    return "" if own is None else f" ({own})"


def _place_of(trace: Trace, index: int) -> str:
    return place(trace.positions[index], trace.things[index])


def _items(count: int | np.integer) -> str:
    return f"{count} item{'s' * (int(count) != 1)}"
