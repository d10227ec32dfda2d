"""A tile map's walls as few boxes."""

from collections.abc import Container, Iterable
from itertools import groupby
from typing import Any

from pymunk import Poly, ShapeFilter, Space

from eqs.base import checks
from eqs.base.streams import stagger


def tiles(
    space: Space,
    rows: Iterable[Iterable[Any]],
    size: float = 1.0,
    solid: Container[Any] = "#",
    filter: ShapeFilter | None = None,
) -> list[Poly]:
    """Add a tile map's walls, merged, and return the boxes.

    Args:
        space: The space to whose static body they are added.
        rows: The cells. Row r, column c covers x from `c * size` and y from `r * size`. Rows may be ragged.
        size: The side of a cell.
        solid: The cells that are wall: characters, or a set such as `{1}` for rows of numbers.
        filter: The boxes' collision filter.

    >>> [tuple(box.bb) for box in tiles(Space(), ["##.", "##."])]
    [(0.0, 0.0, 2.0, 2.0)]
    """
    checks.instance("space", space, Space, "pymunk.Space()")
    size = checks.positive("size", size)
    if isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
        raise TypeError(f"rows must be a list of rows, such as text.splitlines(), not {rows!r}")
    checks.instance("solid", solid, Container, '"#" or {1, 2}')
    if filter is not None:
        checks.instance("filter", filter, ShapeFilter, "ShapeFilter(categories=1)")
    boxes = []
    for left, top, right, bottom in _merged([_runs(row, solid) for row in rows]):
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        boxes.append(Poly(space.static_body, [(x * size, y * size) for x, y in corners]))
        if filter is not None:
            boxes[-1].filter = filter
    # Row by row, they would make pymunk's tree of shapes lopsided, and a crowd's steps half as slow again.
    space.add(*(boxes[i] for i in sorted(range(len(boxes)), key=stagger)))
    return boxes


def _runs(row: Iterable[Any], solid: Container[Any]) -> list[tuple[int, int]]:
    """The first and end columns of each run of wall."""
    cells = list(row)
    if isinstance(solid, str) and cells and not isinstance(cells[0], str):
        raise TypeError(
            f"solid must hold what the rows do, such as {{1}}: it is {solid!r}, and a cell is {cells[0]!r}"
        )
    walls = set(solid) if isinstance(solid, str) else solid
    runs, column = [], 0
    for wall, run in groupby(cell in walls for cell in cells):
        end = column + len(list(run))
        if wall:
            runs.append((column, end))
        column = end
    return runs


def _merged(rows: list[list[tuple[int, int]]]) -> list[tuple[int, int, int, int]]:
    """A run that the next row repeats carries on down."""
    boxes = []
    began: dict[tuple[int, int], int] = {}
    for r, runs in enumerate([*rows, []]):
        going_on = {run: began.pop(run, r) for run in runs}
        boxes += [(left, top, right, r) for (left, right), top in began.items()]
        began = going_on
    return boxes
