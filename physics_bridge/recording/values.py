"""The game's values and the library's parts as plain data, and back.

Only the library's own classes are built from a file. What held the game's code comes back as a stand-in,
which prints as the original did.
"""

import inspect
import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from enum import Enum
from functools import reduce
from typing import Any, NoReturn

import numpy as np
from pymunk import Body, Shape, Vec2d

import eqs
from eqs import (
    Agent,
    Anchor,
    Cost,
    EnvQuery,
    Gait,
    Generator,
    Measure,
    Param,
    Percept,
    Picked,
    Result,
    Score,
    Sense,
    Thing,
    Wish,
)
from eqs.base.compiled import Floats
from eqs.base.value import Part, Value, arguments, parameters, source, walk
from eqs.engine.signature import Signature
from eqs.parts.params import Named
from eqs.parts.rules import BUILT_IN_CURVES
from eqs.saving.format import plain, value_of
from eqs.things.gait import Pairs
from physics_bridge.inside import Inside
from physics_bridge.recording import shapes
from physics_bridge.recording.archive import Packed

_PUBLIC = (getattr(eqs, name) for name in eqs.__all__)
_PARTS: dict[str, Any] = {
    kind.__name__: kind for kind in (*_PUBLIC, Inside) if isinstance(kind, type) and issubclass(kind, Value)
}
_CURVES = {curve.__name__: curve for curve in BUILT_IN_CURVES}
_PLAIN = frozenset({type(None), bool, int, float, str})
MOST_MEMBERS = 10_000
"""Of one of the game's own values. A log that grows for ever would be written again and again."""
_DEEPEST = 40


class StandIn(Value):
    """For what a recording cannot hold. `identity` tells apart those that print alike."""

    def __init__(self, text: str, identity: int = 0) -> None:
        self.text, self.identity = str(text), identity

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(f"a recording holds no code, so it cannot run {self.text}: pass the game's own")

    __call__ = refuse

    def __repr__(self) -> str:
        return self.text


class _AnyPlace(StandIn, Generator, Anchor):
    generate = locate = StandIn.refuse


class _AnyMeasure(StandIn, Measure):
    measure = StandIn.refuse

    def __init__(self, text: str, cost: int, bounds: tuple[float, float] | None) -> None:
        self.text, self.cost, self.bounds = str(text), Cost(cost), bounds


class _AnyCurve(StandIn):
    def __init__(self, text: str, samples: Packed) -> None:
        self.text, self.samples = str(text), samples

    def __call__(self, shares: Floats) -> Floats:  # type: ignore[override]
        curved = self.samples.array()
        return np.asarray(np.interp(shares, np.linspace(0, 1, len(curved)), curved))


class Encoder:
    def __init__(self, bodies: Mapping[Body, int]) -> None:
        self.changeable = False
        """Set on meeting an array or a shape, which the game may change while the part that holds it lives."""
        self._bodies = bodies
        self._room = math.inf

    def __call__(self, value: Any, room: float = math.inf) -> Any:
        """One that holds itself, or more than `room` members, is told as if it were code."""
        self._room = room
        try:
            return self._encode(value, 0)
        except OverflowError:
            return _code(value)

    def _encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is Vec2d:
            return {"point": [float(value[0]), float(value[1])]}
        if kind is Thing:
            return {"thing": value.order}
        self._room -= len(value) if kind in (list, tuple, dict, set, frozenset) else 1
        if depth > _DEEPEST or self._room < 0:
            raise OverflowError
        if kind is list or isinstance(value, tuple | Result):
            members = [self._encode(each, depth + 1) for each in value]
            return {"tuple": members} if isinstance(value, tuple) else members
        return self._other(value, lambda member: self._encode(member, depth + 1))

    def _other(self, value: Any, encode: Callable[[Any], Any]) -> Any:
        match value:
            case Enum():
                return plain(value)
            case str() | int() | float():  # Of a subclass.
                return next(kind(value) for kind in (str, int, float) if isinstance(value, kind))
            case np.number() | np.bool_() if value.dtype.kind in "biuf":
                return float(value) if value.dtype.kind == "f" else value.item()
            case Mapping() if type(value) in (dict, Pairs):
                return {"dict": [[encode(key), encode(member)] for key, member in value.items()]}
            case set() | frozenset():
                return {"set": sorted(map(encode, value), key=repr)}
            case Picked():
                return {"picked": [*value.position, encode(value.thing), value.score, value.believed]}
            case Percept():
                return {"percept": {name: encode(getattr(value, name)) for name in parameters(Percept)}}
            case np.ndarray() if value.dtype.kind in "biuf":
                self.changeable = True
                return {"array": Packed.of(value)}
            case Shape() if told := shapes.describe_shape(value):
                self.changeable, body = True, value.body or Body()
                number = self._bodies.get(body)
                pose = shapes.pose_of(body) if number is None else None
                return {"shape": {**told, "body": number, "pose": pose}}
            case type() if issubclass(value, Sense):
                return {"kind": _lineage(value)}
            case Sense():
                own = {"interval": value.interval, "memory": value.memory, **vars(value)}
                told = {
                    name: Encoder(self._bodies)(each, MOST_MEMBERS)
                    for name, each in own.items()
                    if name[0] != "_"
                }
                return {
                    "sense": _lineage(type(value)),
                    "attributes": {name: each for name, each in told.items() if not is_code(each)},
                }
            case Signature():
                return {"signature": [value.digest, value.variant]}
            case Named():
                return {"param": value.name}
            case Part() if value is Agent:
                return {"agent": None}
            case EnvQuery():
                return {
                    "query": [{key: encode(each) for key, each in vars(o).items()} for o in value.options]
                }
            case Part() if _PARTS.get(type(value).__name__) is type(value):
                given = {name: encode(each) for name, each in arguments(value).items()}
                if isinstance(value, Score) and is_code(given["curve"]):
                    given["curve"] |= {"role": "curve", "samples": _sampled(value)}
                return {"part": type(value).__name__, "arguments": given}
        return {"curve": value.__name__} if any(value is curve for curve in BUILT_IN_CURVES) else _code(value)


def is_code(told: object) -> bool:
    """Whether an encoded value is only a stand-in's text."""
    return type(told) is dict and "code" in told


def _code(value: Any) -> dict[str, Any]:
    if isinstance(value, Measure):
        bounds = value.bounds and [float(end) for end in value.bounds]
        return {"code": repr(value), "role": "measure", "cost": int(value.cost), "bounds": bounds}
    if isinstance(value, Generator | Anchor):
        return {"code": repr(value), "role": "places"}
    if isinstance(value, StandIn):
        return {"code": value.text, "identity": value.identity}
    named = inspect.isroutine(value) or inspect.isclass(value)  # Any other repr may be slow, or raise.
    return {"code": source(value) if named else f"<{type(value).__name__}>", "identity": id(value)}


def _sampled(score: Score) -> Packed:
    """Enough of the game's own curve to explain a run by."""
    shares = np.linspace(0, 1, 2049)
    with np.errstate(all="ignore"):
        return Packed.of(np.nan_to_num(np.asarray(score.curve(shares), np.float64)))


def _lineage(kind: type[Sense]) -> list[str]:
    """Its name, and that of the nearest of the library's senses that it derives from."""
    base = next(each for each in kind.__mro__ if each is Sense or _PARTS.get(each.__name__) is each)
    return [kind.__name__, base.__name__]


class Decoder:
    def __init__(self, things: Mapping[int, Thing], bodies: Mapping[int, Body]) -> None:
        self._things, self._bodies = things, bodies

    def __call__(self, value: Any) -> Any:
        if type(value) is list:
            return list(map(self, value))
        if type(value) is not dict:
            return value
        match value:
            case {"tuple": members}:
                return tuple(map(self, members))
            case {"point": (x, y)}:
                return Vec2d(x, y)
            case {"thing": order}:
                return self._things.get(order) or _AnyPlace(f"<Thing {int(order)}>")
            case {"dict": pairs}:
                return {self(key): self(member) for key, member in pairs}
            case {"set": members}:
                return frozenset(map(self, members))
            case {"enum": _}:
                return enum_member(value)
            case {"object": text}:
                return StandIn(text)
            case {"picked": (x, y, thing, score, believed)}:
                return Picked((x, y), thing and self._things.get(thing["thing"]), score, believed)
            case {"percept": fields}:
                return Percept(**self.attributes(fields))
            case {"array": packed}:
                return packed.array()
            case {"shape": told}:
                if (body := self._bodies.get(told["body"])) is None:
                    shapes.set_pose(body := Body(body_type=Body.STATIC), told["pose"] or [np.nan] * 5)
                shape = shapes.make_shape(told, body)
                shape.recorded_body = body  # A shape does not keep its body alive.
                return shape
            case {"kind": (name, base)}:
                return _sense_kind(name, base)
            case {"sense": (name, base), "attributes": values}:
                return _sense(_sense_kind(name, base), _PARTS.get(base), self.attributes(values))
            case {"signature": (digest, variant)}:
                return Signature(digest, variant)
            case {"param": name}:
                return Param(name)
            case {"agent": _}:
                return Agent
            case {"query": options}:
                return reduce(EnvQuery.otherwise, (_query(**self.attributes(option)) for option in options))
            case {"part": name, "arguments": given}:
                return _part(_PARTS[name], self.attributes(given))
            case {"curve": name}:
                return _CURVES[name]
            case {"code": text, "role": "measure", "cost": cost, "bounds": bounds}:
                return _AnyMeasure(text, cost, bounds and tuple(bounds))
            case {"code": text, "role": "curve", "samples": samples}:
                return _AnyCurve(text, samples)
            case {"code": text, "role": "places"}:
                return _AnyPlace(text)
        return StandIn(value["code"], value["identity"])

    def attributes(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self(value) for name, value in values.items()}


def enum_member(told: dict[str, Any]) -> Hashable:
    try:
        return value_of(told)
    except ValueError:
        return StandIn(f"{told['enum']}.{told['name']}")


def holds_code(part: object) -> bool:
    return any(
        holds_code(tuple(each)) if type(each) is list else isinstance(each, StandIn) for each in walk(part)
    )


def _part(kind: Any, given: dict[str, Any]) -> Any:
    if kind is Gait:
        avoid = {measure: weight for measure, weight in given["avoid"].items() if not holds_code(measure)}
        drive = None if given["drive"] is None else _obey  # From the side, routes allow for there being one.
        given |= {"avoid": avoid, "uses": dict.fromkeys(given["uses"], _do_nothing), "drive": drive}
    starred = [name for name, each in parameters(kind).items() if each.kind is each.VAR_POSITIONAL]
    return kind(*(given.pop(starred[0]) if starred else ()), **given)


def _obey(thing: Thing, wish: Wish) -> None:
    thing.body.velocity = wish.velocity


def _do_nothing(*_: object) -> tuple[()]:
    return ()


def _query(
    generators: Any,
    name: str | None,
    total: Any,
    filters: Any,
    scores: Any,
    pick: Any,
    claim_radius: float | None,
    claim_limit: int,
    sticky_margin: float | None,
) -> EnvQuery:
    query = reduce(EnvQuery.generate, generators[1:], EnvQuery(generators[0], name, total=total)).pick(pick)
    for pair in filters:
        query = query.filter(*pair)
    for pair in scores:
        query = query.score(*pair)
    query = query if claim_radius is None else query.claiming(claim_radius, limit=claim_limit)
    return query if sticky_margin is None else query.sticky(sticky_margin)


def _subclasses(base: type[Any]) -> Iterator[Any]:
    """Those that the program has defined, the newest first. Nothing is imported on a file's word."""
    for kind in reversed(type.__subclasses__(base)):
        yield from _subclasses(kind)
        yield kind


def _sense_kind(name: str, base_name: str) -> type[Sense]:
    """The game's own class, so that its queries find their percepts; if that is not loaded, a namesake."""
    base = Sense if base_name == "Sense" else _PARTS[base_name]
    if not issubclass(base, Sense):
        raise TypeError(f"{base_name} is no sense")
    if name == base_name:
        return base
    known = [kind for kind in _subclasses(base) if kind.__name__ == name and not inspect.isabstract(kind)]
    blind = {"detect": _do_nothing} if base is Sense else {}
    return min(known, key=lambda kind: kind.__module__ == __name__, default=None) or type(
        name, (base,), {"__module__": __name__, **blind}
    )


def _sense(kind: type[Sense], base: Any, values: dict[str, Any]) -> Sense:
    """The game's own constructor is not called, as its arguments are not known."""
    sense = object.__new__(kind)
    if base is not None:
        base.__init__(sense, **{name: values[name] for name in parameters(base) if name in values})
    vars(sense).update({name: value for name, value in values.items() if name not in vars(sense)})
    return sense
