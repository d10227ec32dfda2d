"""Noticing changes to a space.

pymunk has no change events, and asking every shape for its filter takes milliseconds. So importing this
module wraps the few public setters and methods below. Each does what it did, and also makes a note in
the journals of the object's space, if there are any. Nothing here keeps a space or a world alive.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakKeyDictionary, ref

from pymunk import Body, Circle, Poly, Segment, Shape, Space

_journals: WeakKeyDictionary[Space, list[ref["Journal"]]] = WeakKeyDictionary()


class Journal:
    """What has happened to one space since one mirror last looked. Dicts serve as ordered sets."""

    def __init__(self, space: Space) -> None:
        self.changed: dict[Body | Shape, None] = {}
        self.leaving: dict[Body | Shape, None] = {}  # During a step, pymunk puts a removal off until its end.
        self.departed: dict[Body, None] = {}
        self.departures = False  # Whether a body is leaving or has departed.
        self._space = space
        _journals[space] = [*(held for held in _journals.get(space, ()) if held()), ref(self)]

    def settle(self) -> None:
        """Take note of the removals that have happened by now."""
        for member in [member for member in self.leaving if member.space is not self._space]:
            del self.leaving[member]
            self.changed[member] = None
            if isinstance(member, Body):
                self.departed[member] = None

    def take_departed(self) -> list[Body]:
        self.settle()
        bodies, self.departed = list(self.departed), {}
        self.departures = any(isinstance(member, Body) for member in self.leaving)
        return bodies


def _journals_of(space: Space | None) -> list[Journal]:
    held = () if space is None else _journals.get(space, ())
    return [journal for each in held if (journal := each())]


def _members(objects: Iterable[object]) -> dict[Body | Shape, None]:
    return {each: None for each in objects if isinstance(each, Body | Shape)}


def _noting_add(add: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(add)
    def wrapper(space: Space, *objects: Any) -> None:
        journals = _journals_of(space) if objects else []
        for journal in journals:
            journal.settle()  # Before a body that left can come back unnoticed.
            journal.changed.update(_members(objects))
        add(space, *objects)

    return wrapper


def _noting_remove(remove: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(remove)
    def wrapper(space: Space, *objects: Any) -> None:
        for journal in _journals_of(space):
            journal.leaving.update((each, None) for each in _members(objects) if each.space is space)
            journal.departures |= any(isinstance(each, Body) for each in objects)
        remove(space, *objects)

    return wrapper


def _noting_change(change: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(change)
    def wrapper(member: Body | Shape, *args: Any, **kwargs: Any) -> None:
        change(member, *args, **kwargs)
        for journal in _journals_of(member.space):
            journal.changed[member] = None

    return wrapper


def _wrap(kind: type, name: str, noting: Callable[[Callable[..., None]], Callable[..., None]]) -> None:
    member = getattr(kind, name)
    is_property = isinstance(member, property)
    setattr(kind, name, member.setter(noting(member.fset)) if is_property else noting(member))


_wrap(Space, "add", _noting_add)
_wrap(Space, "remove", _noting_remove)
_wrap(Body, "body_type", _noting_change)
for _name in ("sensor", "filter", "body"):
    _wrap(Shape, _name, _noting_change)
for _kind in (Circle, Segment, Poly):
    for _name in [name for name in vars(_kind) if name.startswith("unsafe_set_")]:
        _wrap(_kind, _name, _noting_change)
