"""Whose poses a part needs, so that a run over many bodies reads only those."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
AGENTS, PERCEIVED, POSES, EVERYTHING = range(4)
"""What a part needs, beside what the parts inside it do: the poses of some bodies or of all, or the shapes too."""

_READS: dict[type, int] = {}


def reads(poses: int) -> Callable[[type[T]], type[T]]:
    """Mark a class of part, but not its subclasses, as needing only those `poses`, and not EVERYTHING."""

    def mark(kind: type[T]) -> type[T]:
        _READS[kind] = poses
        return kind

    return mark


def reads_of(part: object) -> int:
    works = any(hasattr(part, method) for method in ("locate", "generate", "measure"))
    return _READS.get(type(part), EVERYTHING) if works else AGENTS
