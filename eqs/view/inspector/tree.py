"""A brain's tree, with its running branch."""

from typing import Any

from eqs.view.paint import colours, text
from eqs.view.paint.column import INDENT, Column
from eqs.view.paint.marks import Mark

_MARKS = {
    "running": Mark("disc", colours.AGENT),
    "success": Mark("plus", colours.SOFT),
    "failure": Mark("cross", colours.ALERT),
    "stopped": Mark("square", colours.SOFT),
    "idle": Mark("dash", colours.FAINT),
}
_ROW_HEIGHT = 24
_STEP = 11


def tree(column: Column, rows: list[Any], height: int) -> None:
    """`rows` are a brain's. If they are too many for the height, the branches that are not running fold."""
    column.row("TREE", colour=colours.FAINT, size=text.SMALL)
    room = height // _ROW_HEIGHT
    if len(rows) > room:
        rows = _folded(rows)
    if len(rows) > room:
        rows = [row for row in rows if row.status == "running"] or rows
    for row in rows:
        running, indent = row.status == "running", min(row.depth, 10) * _STEP
        colour = colours.INK if running else colours.FAINT if row.status == "idle" else colours.SOFT
        tone = colours.AGENT if running else colours.FAINT
        status = "" if row.status == "idle" else row.status
        column.row(
            row.label, status, colour, tone, mark=_MARKS[row.status], indent=indent, size=text.SMALL, lines=1
        )
        if row.reason:
            column.note(row.reason, colour=colours.FAINT, indent=indent + INDENT)


def _folded(rows: list[Any]) -> list[Any]:
    """The root, and the children of what is running."""
    shown, open_depth = [], 0
    for row in rows:
        if row.depth <= open_depth:
            shown.append(row)
            open_depth = row.depth + (row.status == "running" or row.depth == 0)
    return shown
