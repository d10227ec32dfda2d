"""The small cards: one item's numbers, alone or beside the winner's, and a brain's tree."""

import math
import reprlib
from typing import Any

from eqs.engine import explain
from eqs.engine.result import Result
from eqs.engine.trace import StepTrace, Trace
from eqs.parts.notes import Picked
from eqs.parts.rules import Filter, Score
from eqs.view.layers.overlay import PICK
from eqs.view.layers.shading import dropping_steps
from eqs.view.paint import colours, text
from eqs.view.paint.column import INDENT, Column
from eqs.view.paint.marks import Mark

HOVERED = Mark("sights", colours.INK, bold=True)
PINNED = Mark("hexagon", colours.GOLD, bold=True)

_SHARE = colours.SCALE[20]
_MARKS = {
    "running": Mark("disc", colours.AGENT),
    "success": Mark("plus", colours.SOFT),
    "failure": Mark("cross", colours.ALERT),
    "stopped": Mark("square", colours.SOFT),
    "idle": Mark("dash", colours.FAINT),
}
_ROW_HEIGHT = 24
_STEP = 11
_MOST_ENTRIES = 6


def hovered(column: Column, trace: Trace, index: int, mark: Mark = HOVERED) -> None:
    _title(column, trace, index, mark)
    column.note(explain.verdict(trace, index), colour=_tone(trace, index))
    if index == trace.last_pick:
        column.note("the agent's last pick", colour=colours.GOLD)
    _filters(column, trace, index)
    steps = [step for step in trace.scoring if step.reached[index]]
    if steps:
        column.heading("scores", "raw value")
    for step in steps:
        column.row(repr(step.measure), explain.number(step.raw[index]), size=text.SMALL)
        column.bar((step.normalised[index], colours.SOFT), height=3)
        column.bar((_share(trace, step, index), _SHARE))
        sign = "x" if trace.option.total == "sum" else "^"
        column.note(
            f"normalised {step.normalised[index]:.2f} {sign} weight {_weight(step):g}",
            f"= {step.weighted[index]:.3f}",
        )
        column.y += 3


def pinned(column: Column, trace: Trace, index: int) -> None:
    if not trace.picks or index == trace.picks[0]:
        hovered(column, trace, index, PINNED)
        return
    winner = trace.picks[0]
    _title(column, trace, index, PINNED)
    _title(column, trace, winner, PICK, "pick ")
    column.row(_where_it_lost(trace, index, winner), colour=colours.ALERT, size=text.SMALL, lines=5)
    steps = [step for step in trace.scoring if step.reached[index]]
    if not steps:
        _filters(column, trace, index)
    for step in steps:
        column.y += 4
        difference = step.weighted[index] - step.weighted[winner]
        column.row(repr(step.measure), f"{round(difference, 3) + 0:+.3f}", size=text.SMALL)
        for item, mark in ((index, PINNED), (winner, PICK)):
            column.meter(mark, _share(trace, step, item), f"raw {explain.number(step.raw[item])}")


def _where_it_lost(trace: Trace, index: int, winner: int) -> str:
    if math.isnan(trace.scores[index]) or trace.held_by[index] is not None:
        return explain.verdict(trace, index)
    if trace.scores[index] >= trace.scores[winner] - 1e-9:
        if winner == trace.last_pick:
            return f"not ahead of the last pick by the sticky margin, {trace.option.sticky_margin:g}"
        if trace.option.pick.is_random:
            return f"lost the draw of {trace.option.pick!r}"
        return "tied, and the earlier item wins"

    def loss(step: StepTrace) -> float:
        own, best = step.weighted[[index, winner]]
        return float(best - own if trace.option.total == "sum" else best / own)

    return f"lost most on {max(trace.scoring, key=loss).measure!r}"


def _title(column: Column, trace: Trace, index: int, mark: Mark, role: str = "") -> None:
    score = trace.scores[index]
    where = explain.place(trace.positions[index], trace.things[index])
    column.row(role + where, "" if math.isnan(score) else f"{score:.3f}", aside_colour=colours.INK, mark=mark)


def _tone(trace: Trace, index: int) -> colours.Colour:
    out = math.isnan(trace.scores[index]) or trace.held_by[index] is not None
    return colours.ALERT if out else colours.SOFT


def _filters(column: Column, trace: Trace, index: int) -> None:
    steps = [
        pair for pair in dropping_steps(trace) if pair[0].reached[index] and isinstance(pair[0].rule, Filter)
    ]
    if steps:
        column.heading("filters", "raw value")
    for step, mark in steps:
        column.row(repr(step.measure), explain.number(step.raw[index]), mark=mark, size=text.SMALL)
        outcome, colour = ("fails", colours.ALERT) if step.dropped[index] else ("passes", colours.SOFT)
        column.note(f"{outcome} {step.rule!r}", colour=colour, indent=INDENT)
        if step.passed_by and step.passed_by[index]:
            column.note(f"by {step.passed_by[index]}", indent=INDENT)


def _weight(step: StepTrace) -> float:
    assert isinstance(step.rule, Score)
    return step.rule.weight


def _share(trace: Trace, step: StepTrace, index: int) -> float:
    """Of the most that any one score can give, so that bars compare across scores."""
    most = max(map(_weight, trace.scoring)) if trace.option.total == "sum" else 1.0
    return float(step.weighted[index] / most) if most else 0.0


def tree(column: Column, brain: Any, height: int) -> None:
    """With its board. If the rows are too many for the height, the branches that are not running fold."""
    column.row("TREE", colour=colours.FAINT, size=text.SMALL)
    rows, board = brain.rows(), list(brain.board.items())[:_MOST_ENTRIES]
    room = height // _ROW_HEIGHT - len(board)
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
    if board:
        column.heading("board")
    for key, value in board:
        column.row(str(key), _brief(value), colours.SOFT, size=text.SMALL, lines=1)


def _brief(value: object) -> str:
    if isinstance(value, Result | list) and all(isinstance(each, Picked) for each in value):
        return next((explain.place(pick.position, pick.thing) for pick in value), "nothing")
    if isinstance(value, tuple) and len(value) == 2 and all(isinstance(each, float) for each in value):
        return explain.place(value)
    return explain.number(value) if isinstance(value, float) else reprlib.repr(value)


def _folded(rows: list[Any]) -> list[Any]:
    """The root, and the children of what is running."""
    shown, open_depth = [], 0
    for row in rows:
        if row.depth <= open_depth:
            shown.append(row)
            open_depth = row.depth + (row.status == "running" or row.depth == 0)
    return shown
