"""Calling the game's code for many agents, so that an error in one call costs no other its turn."""

import weakref
from collections.abc import Callable
from types import MethodType
from typing import Any

from eqs.base import checks

Errors = list[Exception]
"""What the game's code has raised so far, kept until the work is done."""


def raise_first(errors: Errors) -> None:
    """Raise the first error, with a note of any others."""
    if others := [error for error in errors[1:] if error is not errors[0]]:
        errors[0].add_note(f"then {len(others)} more, the last of them {others[-1]!r}")
    if errors:
        raise errors[0]


class Listeners(list[tuple[weakref.ref[Any], Callable[..., object]]]):
    """Bound methods to call. Their objects are not kept alive for that, nor copied with the list."""

    def add(self, method: Any) -> None:
        checks.instance("method", method, MethodType, "brain.stop")
        self.discard(None)
        self.append((weakref.ref(method.__self__), method.__func__))

    def discard(self, owner: object) -> None:
        """Drop the methods of one object; with None, those whose objects are gone."""
        self[:] = [(held, function) for held, function in self if held() is not owner]

    def call(self, errors: Errors, *arguments: object) -> None:
        for held, function in self[:]:
            if (owner := held()) is None:
                self.discard(None)
                continue
            try:
                function(owner, *arguments)
            except Exception as error:
                errors.append(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return Listeners, ()
