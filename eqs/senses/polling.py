"""Asking senses in Python what they find. An agent whose sense raises an error keeps what it knew."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from eqs.base import checks
from eqs.base.callbacks import Errors
from eqs.senses.memory import finding
from eqs.senses.sight import Sight, rate_of
from eqs.senses.tables import FOLLOWED, FRESH
from eqs.things.thing import Clue, Sense, Thing, check_member


def poll(
    agents: Sequence[Thing], senses: Sequence[Sense], now: float, errors: Errors
) -> list[list[Any] | None]:
    """What some senses of one class find, as rows to learn; None for one that failed."""
    kind = type(senses[0])
    together: Sequence[Any] | None = None
    if _batches(kind):
        try:
            together = list(kind.detect_all(agents, senses))
            if len(together) != len(agents):
                raise ValueError(f"{kind.__name__}.detect_all must return one list for each agent")
        except Exception as error:  # Each alone, then: the error may be one agent's.
            together = None
            errors.append(error)
    found: list[list[Any] | None] = [None] * len(agents)
    for number, (agent, sense) in enumerate(zip(agents, senses, strict=True)):
        try:
            if agent.slot >= 0:
                findings = sense.detect(agent) if together is None else together[number]
                found[number] = (
                    [] if type(findings) is list and not findings else _rows(agent, sense, findings, now)
                )
        except Exception as error:
            errors.append(error)
    return found


def _rows(agent: Thing, sense: Sense, findings: Any, now: float) -> list[Any]:
    things: dict[Thing, Any] = {}
    clues = []
    name = f"what {type(sense).__name__}.detect returns"
    for found in list(findings) if isinstance(findings, Iterable) else [findings] if findings else []:
        if not isinstance(found, Thing | Clue):
            raise TypeError(f"{name} must be things and Clue(position) records, not {found!r}")
        thing = found.thing if isinstance(found, Clue) else found
        if thing is not None:
            check_member(name, thing, agent.world)
        if thing is agent or (thing is not None and thing.removed):
            continue
        if isinstance(found, Clue):
            facing = 0.0 if thing is None else thing.facing
            clues.append(finding(thing, FRESH, checks.point(name, found.position), now, facing=facing))
        else:
            rate = rate_of(sense.notice_of(agent, found)) if isinstance(sense, Sight) else math.inf
            if found.slot >= 0:
                things[found] = finding(found, FOLLOWED, rate=rate)
    return [*things.values(), *clues]


@functools.cache
def _batches(kind: type[Sense]) -> bool:
    """Whether a class has a `detect_all` of its own, and no subclass has replaced the `detect` beside it."""
    nearest = next(each for each in kind.__mro__ if {"detect", "detect_all"} & vars(each).keys())
    return "detect_all" in vars(nearest)
