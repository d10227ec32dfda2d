"""Ladders, lifts and teleporters: ways that the game provides between two points."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from eqs.base.checks import Point


@dataclass(frozen=True, eq=False)
class Link:
    """A way between two points, for the gaits that use its tag. Made by `world.link`.

    Attributes:
        a: Where it starts.
        b: Where it ends.
        tag: What a gait's `uses` must hold.
        length: What taking it costs.
        both_ways: Whether it also leads from `b` to `a`.

    >>> from physics_bridge.testing import scene
    >>> ladder = scene("A#.").world.link((0.5, 0.5), (2.5, 0.5), "ladder")
    >>> ladder.length
    2.0
    >>> ladder.remove()
    """

    _links: Links
    a: Point
    b: Point
    tag: Hashable
    length: float
    both_ways: bool

    @property
    def removed(self) -> bool:
        """Whether `remove` has been called."""
        return self not in self._links.all

    def remove(self) -> None:
        """Take it out of the world. Doing so twice does no harm."""
        self._links.remove(self)

    def __repr__(self) -> str:
        return f"<Link {self.tag!r} from {self.a} to {self.b}>"


class Links:
    """A world's links, oldest first."""

    def __init__(self) -> None:
        self.all: dict[Link, None] = {}
        self.revision = 0
        self._tagged: dict[tuple[Hashable, ...], tuple[Link, ...]] = {}

    def add(self, a: Point, b: Point, tag: Hashable, length: float, both_ways: bool) -> Link:
        link = Link(self, a, b, tag, length, both_ways)
        self.all[link] = None
        self.revision, self._tagged = self.revision + 1, {}
        return link

    def remove(self, link: Link) -> None:
        if link in self.all:
            del self.all[link]
            self.revision, self._tagged = self.revision + 1, {}

    def tagged(self, tags: tuple[Hashable, ...]) -> tuple[Link, ...]:
        if tags not in self._tagged:
            self._tagged[tags] = tuple(link for link in self.all if link.tag in tags)
        return self._tagged[tags]
