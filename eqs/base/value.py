"""Parts as values: immutable, compared by their arguments, and printed as the code that builds them."""

import functools
import hashlib
import inspect
import math
from abc import ABCMeta
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any, ClassVar


class _PlainABC(ABCMeta):
    """Abstract methods without virtual subclasses, which make every `isinstance` several times slower."""

    __instancecheck__ = type.__instancecheck__


class Part(metaclass=_PlainABC):
    """Anything that a query is built from, a user's subclass included."""

    _built_in: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._built_in = cls.__module__.startswith(("eqs.", "physics_bridge."))

    def _arguments(self) -> dict[str, Any]:
        """The constructor's arguments, where they are kept in attributes of the same names."""
        kept = vars(self)
        return {name: kept[name] for name in _parameters(type(self)) if name in kept}

    def __repr__(self) -> str:
        parameters = _parameters(type(self))
        shown: list[str] = []
        for name, value in self._arguments().items():
            default = parameters[name].default
            if default is inspect.Parameter.empty and not shown:
                shown.append(source(value))
            elif default is inspect.Parameter.empty or source(value) != source(default):
                shown.append(f"{name}={source(value)}")
        return f"{type(self).__name__}({', '.join(shown)})"


class _FreezeAfterInit(_PlainABC):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        value = super().__call__(*args, **kwargs)
        vars(value)["_frozen"] = True
        return value


class Value(Part, metaclass=_FreezeAfterInit):
    """A built-in part. It cannot change once built, and equals another with the same arguments."""

    _frozen = False

    def __setattr__(self, name: str, value: object) -> None:
        # A user's subclass of a built-in part may keep state of its own, but not change the arguments.
        if self._frozen and (self._built_in or name in self._arguments()):
            raise AttributeError(f"{type(self).__name__} is immutable: build another to change {name}")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: {name} cannot be deleted")

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        ours = type(self) is type(other) and self._built_in
        return ours and isinstance(other, Value) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        plain = (
            value for value in self._arguments().values() if isinstance(value, int | float | str | Value)
        )
        return hash((type(self), *plain))


def source(value: object) -> str:
    """A value as one would write it in a query."""
    if isinstance(value, float):
        if math.isinf(value):
            return "math.inf" if value > 0 else "-math.inf"
        return repr(value).removesuffix(".0")
    if isinstance(value, tuple):
        return f"({', '.join(map(source, value))}{',' * (len(value) == 1)})"
    if inspect.isclass(value) or inspect.isroutine(value):
        return value.__qualname__.rpartition("<locals>.")[2]
    return repr(value)


def fingerprint(function: FunctionType) -> str:
    """Tells apart functions of one name, by their code and the plain values that they hold, in any process."""
    code = function.__code__
    held = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # A variable that is not yet assigned.
            held.append(cell.cell_contents)
    values = walk((*code.co_consts, *code.co_names, *(function.__defaults__ or ()), *held))
    plain = [repr(value) for value in values if isinstance(value, int | float | str)]
    return hashlib.sha256(code.co_code + repr(plain).encode()).hexdigest()[:12]


def same(part: object, other: object) -> bool:
    # A user's unhashable part may compare arrays, which gives no plain yes or no.
    return part is other or (type(part) is type(other) and type(part).__hash__ is not None and part == other)


def walk(value: object) -> Iterator[object]:
    """A part and everything that it was built from."""
    yield value
    if isinstance(value, Part):
        value = tuple(value._arguments().values())
    if isinstance(value, tuple):
        for member in value:
            yield from walk(member)


@functools.cache
def _parameters(kind: type[Any]) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(kind.__init__).parameters.items())[1:])
