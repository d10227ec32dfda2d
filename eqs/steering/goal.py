"""Where a walk leads."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.engine.result import Result
from eqs.parts.notes import Picked
from eqs.query import EnvQuery
from eqs.scheduling.request import Request
from eqs.things.thing import Percept, Thing, check_member

_BELIEFS = Result, Percept, Picked


class Goal(NamedTuple):
    """What the game gave, read for one agent."""

    given: Any
    position: Point
    waypoints: tuple[Point, ...] = ()
    """The points to pass on the way."""
    thing: Thing | None = None
    """What is at the goal, or was thought to be: to be met, not side-stepped."""
    follows: bool = False
    """The goal is the thing itself. A percept or a pick is only the place where the agent believes it is."""
    moves: bool = False
    """What was given has a position of its own, which may change."""


def read_goal(name: str, given: Any, agent: Thing) -> Goal:
    if isinstance(given, tuple) and not _is_list_of_points(given):
        return Goal(given, checks.point(name, given))
    if isinstance(given, Thing):
        check_member(name, given, agent.world)
        return Goal(given, given.position, (), *((None, False) if given is agent else (given, True)))
    if isinstance(given, _BELIEFS):
        if (position := given.position) is None:
            raise ValueError(f"{name} has no place, as its query found nothing: {given!r}")
        position, thing = checks.point(name, position), given.thing
        if thing is None or thing is agent or thing.world is not agent.world or thing.removed:
            return Goal(given, position)
        return Goal(
            given, position, thing=thing if thing.team is not None or thing.position == position else None
        )
    if _is_list_of_points(given):
        *waypoints, last = (
            checks.point(f"each point of {name}", getattr(each, "position", each)) for each in given
        )
        return Goal(given, last, tuple(waypoints))
    if isinstance(given, Sequence | np.ndarray) and not len(given):
        raise ValueError(f"{name} is an empty list of points")
    if isinstance(given, EnvQuery | Request):
        fix = "query.run(agent)" if isinstance(given, EnvQuery) else "request.result, once it is done"
        raise TypeError(f"{name} must be a query's answer, not the question: pass {fix}")
    if thing := _thing_of(given, agent):
        return read_goal(name, thing, agent)
    if hasattr(given, "mass") and getattr(given, "shapes", None):
        raise TypeError(f"{name} is a body that is no thing of this world: add it, or give its position")
    position, thing = (
        checks.point(name, getattr(given, "position", given)),
        _thing_of(getattr(given, "body", None), agent),
    )
    # The game's own object for a thing is met as that thing is, since nobody can get to its middle.
    is_met = thing is not None and thing is not agent and thing.position == position
    return Goal(given, position, thing=thing if is_met else None, moves=True)


def _thing_of(body: object, agent: Thing) -> Thing | None:
    return agent.world.roster.by_body.get(body) if isinstance(body, Hashable) else None


def _is_list_of_points(given: Any) -> bool:
    if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray) or not len(given):
        return False
    return hasattr(given[0], "position") or (hasattr(given[0], "__len__") and not isinstance(given[0], str))


def checked_face(face: object, agent: Thing | None = None) -> bool | Point | Thing:
    if type(face) is bool:
        return face
    if agent and hasattr(face, "mass"):
        face = _thing_of(face, agent) or face
    if isinstance(face, Thing):
        check_member("face", face, agent and agent.world)
        return True if face.removed or face is agent else face
    if isinstance(face, np.bool_):
        return bool(face)
    return checks.point("face, unless it is True, False or a thing,", getattr(face, "position", face))
