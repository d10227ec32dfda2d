"""What the marks mean, and how the run went."""

import math

import numpy as np
import pygame

from eqs.engine import explain
from eqs.engine.result import Result
from eqs.engine.trace import StepTrace
from eqs.view.layers import ground
from eqs.view.layers.overlay import PICK, marked_anchors
from eqs.view.layers.shading import CLAIMED, LAPSED, SKIPPED, Shading
from eqs.view.paint import colours, text
from eqs.view.paint.column import INDENT, Column
from eqs.view.paint.marks import Mark

WIDTH = 320


def legend(column: Column, result: Result, shading: Shading) -> None:
    column.row(f"{result.query.name or 'query'} for {explain.name(result.agent)}", size=text.TITLE, lines=1)
    outcome(column, result)
    scale(column, shading)
    column.y += 6
    for step, mark in shading.dropping:
        dropped_by(column, step, mark)
    passed_over(column, shading)
    anchors(column, result)
    field(column, result, shading)


def outcome(column: Column, result: Result) -> None:
    """Why each earlier option failed; then the pick, or why there is none."""
    options = [result]
    while options[0].earlier is not None:
        options.insert(0, options[0].earlier)
    for each in options:
        title = f"option {each.option}" + (f" ({each.trace.option.name})" if each.trace.option.name else "")
        if not each:
            column.row(
                f"{title} found nothing" if len(options) > 1 else "Nothing picked", colour=colours.ALERT
            )
            column.note(each.why_empty())
        elif len(options) > 1:
            column.row(f"{title} answered")
    if result.position is not None:
        more = f" and {len(result) - 1:,} more" if len(result) > 1 else ""
        column.row(
            f"pick {explain.place(result.position, result.thing)}{more}", f"{result.score:.3f}", mark=PICK
        )


def scale(column: Column, shading: Shading) -> None:
    if math.isnan(shading.low):
        return
    column.y += 3
    track = column.bar(height=8)
    for i, colour in enumerate(colours.SCALE):
        left, right = (track.left + track.width * end // colours.SHADES for end in (i, i + 1))
        column.canvas.box(pygame.Rect(left, track.top, right - left, track.height), colour, 0)
    scores = shading.trace.scores
    kept = f"{np.count_nonzero(~np.isnan(scores)):,} of {len(scores):,} kept"
    if shading.alike:
        column.note(f"{kept}, all alike", f"{shading.high:.2f}")
        return
    title = f"score, {kept}" if shading.by is None else repr(shading.by.measure)
    fits = text.width(title, text.SMALL) <= track.width - 80
    if fits:
        column.canvas.write(title, colours.SOFT, text.SMALL, midtop=(track.centerx, column.y - 1))
    column.note(f"{shading.low:.2f}", f"{shading.high:.2f}")
    if not fits:
        column.note(title)


def dropped_by(column: Column, step: StepTrace, mark: Mark) -> None:
    column.row(repr(step.measure), mark=mark, size=text.SMALL)
    count = f"dropped {np.count_nonzero(step.dropped):,} of {np.count_nonzero(step.reached):,}"
    column.note(repr(step.rule), count, indent=INDENT)
    if unanswered := np.count_nonzero(np.isnan(step.raw[step.dropped])):
        column.note("", f"{unanswered:,} with no answer", indent=INDENT)
    column.y += 2


def passed_over(column: Column, shading: Shading) -> None:
    if count := shading.count(CLAIMED):
        holders = ", ".join(map(explain.name, filter(None, dict.fromkeys(shading.trace.held_by))))
        column.row(f"claimed by {holders}", f"{count:,}", mark=CLAIMED, size=text.SMALL)
    if count := shading.count(LAPSED):
        column.row("dropped: gone by the end of the run", f"{count:,}", mark=LAPSED, size=text.SMALL)
    if count := shading.count(SKIPPED):
        column.row("skipped: could not beat the pick", f"{count:,}", mark=SKIPPED, size=text.SMALL)


def anchors(column: Column, result: Result) -> None:
    for each, mark in marked_anchors(result.trace):
        count = len(each.positions)
        places = f"{count:,} place{'s' * (count > 1)}" if count else "nowhere"
        colour = colours.SOFT if count else colours.ALERT
        column.row(
            repr(each.anchor), places, aside_colour=colour, mark=mark._replace(bold=False), size=text.SMALL
        )


def field(column: Column, result: Result, shading: Shading) -> None:
    if drawn := ground.field_of(result, shading):
        ends = " to ".join(map(explain.number, ground.range_of(drawn)))
        column.row("Field, faint to deep", ends, mark=Mark("disc", colours.FIELD), size=text.SMALL)
