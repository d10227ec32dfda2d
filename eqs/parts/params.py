"""Numbers that a run's params give: a part that holds one is built anew once they are known."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.value import PLAIN, Value, arguments, parameters, walk

T = TypeVar("T")
Params = Mapping[str, Any]


class Named(Value):
    """Stands for what the caller passes under a name."""

    is_param = True  # For the layers below, which cannot name this class.

    def __init__(self, name: str) -> None:
        checks.instance("name", name, str, '"target"')
        self.name = name

    def __repr__(self) -> str:
        return f"Param({self.name!r})"


class Unknown(Named):
    """A `Param` in the place of a number."""


def or_param(check: Callable[[str, Any], T], name: str, value: object) -> T:
    """A checked number. A `Param` passes for now, and is checked when its value is known."""
    if type(value) not in PLAIN and isinstance(value, Named):
        return cast(T, Unknown(value.name))
    return check(name, value)


def optional_or_param(check: Callable[[str, Any], T], name: str, value: object) -> T | None:
    return None if value is None else or_param(check, name, value)


def point_or_params(name: str, value: object) -> Point:
    """A point, for which or for either of whose numbers a `Param` may stand."""
    if isinstance(value, tuple | list) and any(isinstance(each, Named) for each in value):
        x, y = checks.pair(name, value)
        return or_param(checks.number, name, x), or_param(checks.number, name, y)
    return or_param(checks.point, name, value)


def unknowns(part: object) -> tuple[str, ...]:
    """The names of the params among a part's own numbers. The parts inside it see to theirs."""
    names: tuple[str, ...] | None = getattr(part, "_unknowns", None)
    if names is None and isinstance(part, Value):
        names = vars(part)["_unknowns"] = tuple(_names(tuple(arguments(part).values())))
    return names or ()


def missing(name: str) -> ValueError:
    return ValueError(f"the query needs the param {name!r}: pass it as {name}=...")


def param_value(params: Params, name: str) -> Any:
    if name not in params:
        raise missing(name)
    return params[name]


def given(part: T, params: Params) -> T:
    """The part with numbers in place of its `unknowns`."""
    if not unknowns(part):
        return part
    kind: Any = type(part)
    starred = [name for name, each in parameters(kind).items() if each.kind is each.VAR_POSITIONAL]

    def build(filled: dict[str, Any]) -> Any:
        return kind(*(filled.pop(starred[0]) if starred else ()), **filled)

    built: T = with_params(part, build, arguments(part), params)
    return built


def with_params(part: object, check: Callable[[Any], T], values: object, params: Params) -> T:
    """`check` some of a part's `values`, with numbers in place of its `unknowns`."""
    for name in unknowns(part):
        if type(value := param_value(params, name)) not in PLAIN and any(
            isinstance(each, Named) for each in walk(tuple(value) if type(value) is list else value)
        ):
            raise TypeError(f"the params of {part!r} must be numbers, not other params")
    try:
        return check(_filled(values, params))
    except (TypeError, ValueError) as error:
        names = " and ".join(map(repr, unknowns(part)))
        raise type(error)(f"{error} (in {part!r}, with the param {names})") from None


def number(check: Callable[[str, Any], T], value: T, params: Params) -> T:
    """A number that `or_param` let pass, now that the params are known."""
    if type(value) is not Unknown:
        return value
    name = cast(Unknown, value).name
    return check(f"the param {name!r}", param_value(params, name))


def binding(part: object, params: Params) -> Hashable:
    """Equal for the params that make the same of a part."""
    return tuple(_hashable(param_value(params, name)) for name in unknowns(part))


def _names(value: object) -> Iterator[str]:
    if type(value) in PLAIN:
        return
    if isinstance(value, Unknown):
        yield value.name
    elif isinstance(value, tuple | Mapping):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from _names(member)


def _filled(value: Any, params: Params) -> Any:
    if type(value) in PLAIN:
        return value
    if type(value) is tuple:
        return tuple([_filled(member, params) for member in value])
    if type(value) is Unknown:
        return params[value.name]
    return (
        {key: _filled(each, params) for key, each in value.items()} if isinstance(value, Mapping) else value
    )


def _hashable(value: Any) -> Hashable:
    """1 and True make different parts."""
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_hashable, np.atleast_1d(np.asarray(value, object))))
    return (type(value), value) if isinstance(value, Hashable) else id(value)
