"""The query's panel: who asks what, each step's count and time, the sliders, and the past runs."""

import math
from functools import partial

import pygame

from eqs.engine import explain
from eqs.engine.result import Result
from eqs.parts.rules import Score
from eqs.query import EnvQuery
from eqs.view.inspector import tuning
from eqs.view.inspector.history import MOST_SHOWN, PastRun
from eqs.view.inspector.selection import Selection
from eqs.view.layers import legend
from eqs.view.layers.shading import UNDECIDED, Shading
from eqs.view.paint import colours, text
from eqs.view.paint.column import INDENT, Column
from eqs.view.paint.marks import Mark

_KNOB = Mark("disc", colours.INK)


def panel(
    column: Column, selection: Selection, shading: Shading | None, folded: bool, recorded: bool
) -> None:
    _choices(column, selection)
    if folded:
        return
    if selection.result is not None and shading is not None:
        age = selection.setup.world.time - selection.past.time if selection.past else 0
        past = ("as recorded" + f", {age:.2f} s ago" * bool(age)) if recorded else "past run"
        column.heading("result", "preview" if selection.past is None else past)
        legend.outcome(column, selection.result)
        legend.scale(column, shading)
        legend.passed_over(column, shading)
        legend.anchors(column, selection.result)
        legend.field(column, selection.result, shading)
        _filters(column, selection, shading, selection.result.option)
        _scores(column, selection, selection.result)
    if not recorded:
        _history(column, selection)


def _choices(column: Column, selection: Selection) -> None:
    query, agent = selection.query, selection.agent
    with column.button(selection.next_query):
        keys = [each.signature for each in selection.queries()]
        count = f"{keys.index(query.signature) + 1}/{len(keys)}" if query and query.signature in keys else ""
        column.row(selection.name_of(query) if query else "No query yet", count, size=text.TITLE, lines=1)
    with column.button(selection.next_agent):
        column.row(f"for {explain.name(agent)}" if agent else "The world has no things", colour=colours.AGENT)
    if query is None:
        column.note("Give the inspector a query, or let this agent run one.")


def _filters(column: Column, selection: Selection, shading: Shading, option: int) -> None:
    trace, query = shading.trace, _adjustable(selection)
    whole = sum(step.seconds for step in trace.steps)
    column.heading("items", f"all steps {_time(whole)}" if whole else "")
    with column.button(partial(_stop_after, selection, 0), selection.filters == 0):
        made = " + ".join(map(repr, trace.option.generators))
        column.row(made, f"{len(trace.scores):,}", mark=UNDECIDED, size=text.SMALL)
    for slider in tuning.size_sliders(query, option) if query else ():
        _slider(column, selection, slider)
    if shading.dropping:
        column.heading("filters")
    for count, (step, mark) in enumerate(shading.dropping, 1):
        column.y += 3
        with column.button(partial(_stop_after, selection, count), selection.filters == count):
            legend.dropped_by(column, step, mark)
            if whole:  # A recording keeps no times.
                column.y -= 3
                column.meter(None, step.seconds / (whole or 1), _time(step.seconds), indent=INDENT)
        for slider in tuning.bound_sliders(query, option, trace, step) if query else ():
            _slider(column, selection, slider)
    if selection.filters is not None:
        column.y += 3
        left = f"{shading.count(UNDECIDED):,} left"
        column.row(
            f"after {selection.filters} of {len(shading.dropping)} filters",
            left,
            colours.AGENT,
            colours.AGENT,
        )


def _stop_after(selection: Selection, filters: int) -> None:
    selection.filters = None if selection.filters == filters else filters


def _scores(column: Column, selection: Selection, result: Result) -> None:
    steps, query = result.trace.scoring, _adjustable(selection)
    if steps:
        column.heading("scores", f"coloured by {'the total' if selection.colour_by is None else 'one'}")
    for number, step in enumerate(steps):
        assert isinstance(step.rule, Score)
        chosen, weight = selection.colour_by == number, step.rule.weight
        slider = tuning.weight_slider(query, result.option, number) if query else None
        with column.button(partial(selection.colour, None if chosen else number), chosen):
            column.row(repr(step.measure), size=text.SMALL)
            was = "" if slider is None or weight == slider.written else f" (was {slider.written:g})"
            column.note(
                f"{step.rule.kind}, weight {weight:g}{was}", _time(step.seconds) if step.seconds else ""
            )
        if slider is not None:
            column.y += 4
            _track(column, selection, slider, weight)
            column.y += 7


def _adjustable(selection: Selection) -> EnvQuery | None:
    """The chosen query as it was written, if what is shown is a run of it."""
    query, result = selection.query, selection.result
    return query if query and result is not None and query.signature == result.query.signature else None


def _slider(column: Column, selection: Selection, slider: tuning.Slider) -> None:
    """In one line: its name, its track and its number."""
    assert selection.result is not None
    value = tuning.read(selection.result.query.options, slider.path)
    _track(
        Column(column.canvas, column.left + 110, column.y + 4, column.width - 160), selection, slider, value
    )
    tone = colours.SOFT if value == slider.written else colours.GOLD
    column.row(slider.name, f"{value:.4g}", colours.SOFT, tone, indent=INDENT, size=text.SMALL, lines=1)


def _track(column: Column, selection: Selection, slider: tuning.Slider, value: float) -> None:
    track = column.bar((slider.share(value), colours.AGENT), height=4)
    column.canvas.mark(_KNOB, (track.left + track.width * slider.share(value), track.centery), 5.5)
    column.canvas.control(
        track.inflate(12, 14), lambda share: selection.tune(slider.path, slider.value(share)), slides=True
    )


def _history(column: Column, selection: Selection) -> None:
    runs, world = selection.history.of(selection.agent), selection.setup.world
    when = "now" if selection.past is None else f"{world.time - selection.past.time:.2f} s ago"
    column.heading(f"past runs: {len(runs)}", f"showing {when}")
    if runs:
        pitch = min(column.width / len(runs), 3 * column.width / MOST_SHOWN)
        for number, run in enumerate(runs):
            slot = pygame.Rect(column.left + number * pitch, column.y, math.ceil(pitch), 18)
            height = 18 if run.result else 6
            colour = colours.ALERT if not run.result else colours.AGENT
            if not selection.is_chosen(run.result.query):
                colour = colours.FAINT
            tick = pygame.Rect(slot.left, slot.bottom - height, max(slot.width - 2, 1), height)
            column.canvas.box(tick, colours.GOLD if run is selection.past else colour, 1)
            column.canvas.control(slot, partial(_recall, selection, run))
        column.y += 26
    if selection.query is not None and (stats := world.stats.get(selection.query.label)) and stats.runs:
        column.note(
            f"all agents: {stats.runs:,} x {_time(stats.seconds / stats.runs)}",
            f"worst wait {stats.worst_wait:.2f} s",
        )


def _recall(selection: Selection, run: PastRun, _: float) -> None:
    selection.recall(None if run is selection.past else run)


def _time(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms"
