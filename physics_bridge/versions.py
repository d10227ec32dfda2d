"""All that differs for us between pymunk 6.9, which arcade pins, and pymunk 7."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import pymunk
from pymunk import Arbiter, Body, Shape, Space

SIX = pymunk.version.startswith("6.")

Handler = Callable[[Arbiter, Space, Any], bool | None]
"""A collision handler, which returns False to let the two shapes pass through each other."""


def shapes_of(body: Body) -> Iterable[Shape]:
    """In the order in which they were made. pymunk 6 gives a set, whose order would differ between replays."""
    return sorted(body.shapes, key=operator.attrgetter("_id")) if SIX else body.shapes


def may_have_handlers(space: Space) -> bool:
    """pymunk has no public way to ask. A version that keeps them elsewhere is taken to have some."""
    return bool(getattr(space, "_handlers", True))


def on_collision(space: Space, a: int | None = None, b: int | None = None, **handlers: Handler) -> None:
    """Set the `begin` and `pre_solve` handlers of two collision types, of one with any other, or of all."""
    if not SIX:
        space.on_collision(a, b, **{name: functools.partial(_tell, each) for name, each in handlers.items()})
        return
    old: Any = space
    if a is None:
        pair = old.add_default_collision_handler()
    else:
        pair = old.add_wildcard_collision_handler(a) if b is None else old.add_collision_handler(a, b)
    for name, handler in handlers.items():
        setattr(pair, name, functools.partial(_collides, handler))


def _collides(handler: Handler, arbiter: Arbiter, space: Space, data: Any) -> bool:
    return handler(arbiter, space, data) is not False


def _tell(handler: Handler, arbiter: Arbiter, space: Space, data: Any) -> None:
    if not _collides(handler, arbiter, space, data):
        arbiter.process_collision = False


def watch_passes(note: Callable[[Arbiter], None]) -> None:
    """From now on, call `note` whenever any space's handler lets two shapes pass through each other."""
    if SIX:
        kind = vars(pymunk)["CollisionHandler"]
        for name in ("begin", "pre_solve"):
            setattr(kind, name, _watching(getattr(kind, name), note))
        return
    verdict = vars(Arbiter)["process_collision"]

    def decide(arbiter: Arbiter, collide: bool) -> None:
        verdict.fset(arbiter, collide)
        if not collide:
            note(arbiter)

    Arbiter.process_collision = verdict.setter(decide)  # type: ignore[method-assign]


def _watching(slot: Any, note: Callable[[Arbiter], None]) -> property:
    """In pymunk 6 a handler returns its verdict, so each is wrapped as it is set."""
    return property(
        lambda pair: watched.handler if isinstance(watched := slot.fget(pair), _Watched) else watched,
        lambda pair, handler: slot.fset(pair, _Watched(handler, note)),
        doc=slot.__doc__,
    )


class _Watched:
    def __init__(self, handler: Handler, note: Callable[[Arbiter], None]) -> None:
        self.handler, self._note = handler, note

    def __call__(self, arbiter: Arbiter, space: Space, data: Any) -> bool | None:
        if (verdict := self.handler(arbiter, space, data)) is False:
            self._note(arbiter)
        return verdict

    @property
    def __code__(self) -> Any:
        """pymunk reads it to warn of a handler that returns nothing."""
        return self.handler.__code__

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the space gets the handler itself, and wraps it as it sets it."""
        return operator.getitem, ([self.handler], 0)
