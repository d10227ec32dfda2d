"""Telling queries apart, in a way that outlasts building one again and copying the world."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from numbers import Number
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Self
from weakref import WeakValueDictionary

from eqs.base.value import PLAIN, Part, Value
from eqs.parts.notes import Picked
from eqs.things.thing import Thing


@dataclass(frozen=True, order=True)
class Signature:
    """Equal for queries that are written alike and hold the very same arrays, shapes and other objects."""

    digest: str
    variant: int
    """Of the queries with this digest, how many were built before with other objects. Unlike the objects'
    ids, that is the same in another run of the program."""
    objects: tuple[object, ...] = field(default=(), compare=False, repr=False)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Signature, (self.digest, self.variant)


_in_use: WeakValueDictionary[object, Signature] = WeakValueDictionary()
_variants: Counter[str] = Counter()


def signature_of(written: object) -> Signature:
    objects: list[object] = []
    digest = hashlib.sha256(repr(list(_plain(written, objects, set()))).encode()).hexdigest()[:24]
    if not objects:
        return Signature(digest, 0)
    key = digest, *map(id, objects)
    if (signature := _in_use.get(key)) is None:
        _in_use[key] = signature = Signature(digest, _variants[digest], tuple(objects))
        _variants[digest] += 1
    return signature


def fingerprint(*values: object) -> str:
    """Of how values print, which unlike a signature outlasts this version of Python and of the library."""
    return hashlib.sha256(re.sub(" at 0x[0-9a-fA-F]+", "", repr(values)).encode()).hexdigest()[:16]


def _plain(value: Any, objects: list[object], open_ids: set[int]) -> Iterator[object]:
    """What a value is made of, as far as that is plain. The rest goes into `objects`."""
    if type(value) in PLAIN or isinstance(value, Number | str | bytes | range | Enum | Thing | Picked):
        yield value
    elif isinstance(value, type | ModuleType):
        yield value.__name__
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif (members := _members(value)) is None:
        objects.append(value)
    elif id(value) not in open_ids:
        yield type(value).__name__, len(members)
        for member in members:
            yield from _plain(member, objects, open_ids | {id(value)})


def _members(value: Any) -> tuple[object, ...] | None:
    match value:
        case tuple():
            return value
        case Part():
            derived = "_" if isinstance(value, Value) else ()  # Such names hold only what the arguments give.
            return tuple(each for each in vars(value).items() if not each[0].startswith(derived))
        case FunctionType():
            held = []
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # A variable that is not yet assigned.
                    held.append(cell.cell_contents)
            return value.__code__, value.__defaults__, *(value.__kwdefaults__ or {}).values(), *held
        case CodeType():
            return value.co_name, value.co_code, value.co_consts, value.co_names
        case MethodType() | BuiltinFunctionType():
            return value.__name__, value.__self__
        case partial():
            return value.func, value.args, *value.keywords.items()
    return None
