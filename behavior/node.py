"""A tree as a value: immutable, compared by its arguments, and printed as the code that builds it.

This repeats part of `eqs.base.value` on purpose: only the query and movement leaves may know `eqs`.
"""

from __future__ import annotations

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from behavior.task import Task


class Node(ABC):
    """Any node of a tree. All that changes as it runs is in the `Task` that each brain makes of it."""

    children: tuple[Node, ...] = ()

    def __init__(self, **attributes: object) -> None:
        vars(self).update(attributes)

    @abstractmethod
    def task(self, parent: Task | None) -> Task:
        """Fresh state for one brain's run of this node."""

    @functools.cached_property
    def label(self) -> str:
        """The node without its children: `Timeout(2)`."""
        shown = ", ".join(text for name, text in self._written() if name not in _BRANCHES)
        return f"{type(self).__name__}({shown})" if shown else type(self).__name__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(text for _, text in self._written())})"

    def _written(self) -> Iterator[tuple[str, str]]:
        for name, parameter in _parameters(type(self)).items():
            value = getattr(self, name)
            if parameter.kind is parameter.VAR_POSITIONAL:
                yield from ((name, written(member)) for member in value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                yield from ((name, f"{key}={written(member)}") for key, member in value)
            elif parameter.default is parameter.empty:
                yield name, written(value)
            elif value != parameter.default:
                yield name, f"{name}={written(value)}"

    def __eq__(self, other: object) -> bool:
        names = _parameters(type(self))
        return type(self) is type(other) and all(getattr(self, n) == getattr(other, n) for n in names)

    def __hash__(self) -> int:
        return hash((type(self), self.children))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a tree is immutable: build another {type(self).__name__} to change {name}")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)


_BRANCHES = ("child", "children", "options")


def written(value: object) -> str:
    """An argument as one would write it in a tree."""
    match value:
        case float():
            return repr(value).removesuffix(".0")
        case (first, Node() as child):
            return f"({written(first)}, {child!r})"
        case functools.partial():
            return written(value.func)
    return value.__name__ if inspect.isroutine(value) else repr(value)


@functools.cache
def _parameters(kind: type[Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(kind).parameters
