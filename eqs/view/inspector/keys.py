"""The keys: one table says what they do and how they are listed. Over a game, none is one that steers."""

import functools
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import pygame

from eqs.view.inspector.state import State
from eqs.view.inspector.timeline import Timeline
from eqs.view.paint import colours, text
from eqs.view.paint.canvas import Canvas


class Key(NamedTuple):
    code: int
    name: str
    meaning: str
    """Empty for the first of a pair."""
    act: Callable[[State, int], object]
    """Takes 1, or -1 with Shift."""
    applies: Callable[[State], object] = lambda state: True


def _alone(state: State) -> bool:
    return state.alone


def _has_options(state: State) -> bool:
    return state.selection.query is not None and len(state.selection.query.options) > 1


def _has_pin(state: State) -> bool:
    return state.selection.pin is not None


def _unpin(state: State, _: int) -> None:
    state.selection.pin = None


def _switch(code: int, name: str, meaning: str, what: str) -> Key:
    return Key(code, name, meaning, lambda state, _: state.toggle(what))


def _in_time(code: int, name: str, meaning: str, act: Callable[[Timeline, int], object]) -> Key:
    return Key(code, name, meaning, lambda state, way: state.timeline and act(state.timeline, way), _TIMELINE)


def _step(way: int) -> Callable[[Timeline, int], None]:
    """By a moment, or with Shift by a second."""

    def step(timeline: Timeline, shift: int) -> None:
        if shift < 0:
            timeline.go_to_time(timeline.elapsed[timeline.moment] + way)
        else:
            timeline.go(timeline.moment + way)

    return step


def _flip(timeline: Timeline, _: int) -> None:
    timeline.as_recorded = not timeline.as_recorded


_TIMELINE = attrgetter("timeline")
HIDE = _switch(pygame.K_F1, "F1", "hide", "inspector")._replace(applies=lambda state: not state.alone)
HELP = _switch(pygame.K_h, "H", "keys", "keys")
KEYS = (
    Key(pygame.K_TAB, "Tab", "agent", lambda state, way: state.selection.next_agent(way)),
    Key(pygame.K_q, "Q", "query", lambda state, way: state.selection.next_query(way)),
    Key(pygame.K_o, "O", "option", lambda state, way: state.selection.next_option(way), _has_options),
    Key(pygame.K_c, "C", "colour by", lambda state, way: state.selection.next_colouring(way)),
    Key(pygame.K_f, "F", "step filters", lambda state, way: state.selection.next_filter(way)),
    Key(pygame.K_COMMA, ",", "", lambda state, _: state.next_run(-1)),
    Key(pygame.K_PERIOD, ".", "earlier, later", lambda state, _: state.next_run(1)),
    Key(pygame.K_n, "N", "now", lambda state, _: state.selection.recall(None), attrgetter("selection.past")),
    _in_time(pygame.K_LEFT, "Left", "", _step(-1)),
    _in_time(pygame.K_RIGHT, "Right", "step", _step(1)),
    _in_time(pygame.K_j, "J", "next change", Timeline.jump_to_change),
    _in_time(pygame.K_r, "R", "as recorded", _flip),
    Key(pygame.K_p, "P", "print query", lambda state, _: state.print_query()),
    Key(pygame.K_BACKSPACE, "Backspace", "reset sliders", lambda state, _: state.selection.reset()),
    Key(pygame.K_m, "M", "make it win", lambda state, _: state.fit(), _has_pin),
    Key(pygame.K_x, "X", "write test", lambda state, _: state.write_test(), _has_pin),
    Key(pygame.K_ESCAPE, "Esc", "unpin", _unpin, _has_pin),
    _switch(pygame.K_i, "I", "fold panel", "panel"),
    _switch(pygame.K_v, "V", "senses", "senses"),
    _switch(pygame.K_g, "G", "walks", "walks"),
    _switch(pygame.K_b, "B", "ground", "ground"),
    _switch(pygame.K_t, "T", "tree", "tree")._replace(
        applies=lambda state: state.selection.setup.brains or state.timeline
    ),
    Key(
        pygame.K_RETURN,
        "Enter",
        "run for real",
        lambda state, _: state.selection.run(),
        lambda state: state.alone and not state.timeline,
    ),
    Key(pygame.K_SPACE, "Space", "play", lambda state, _: state.play(), _alone),
    Key(pygame.K_HOME, "Home", "fit", lambda state, _: state.viewport.fit(), _alone),
    Key(pygame.K_y, "Y", "flip y", lambda state, _: state.viewport.flip(), _alone),
    Key(pygame.K_F5, "F5", "start over", lambda state, _: state.reload(), attrgetter("file")),
    HIDE,
    HELP,
)
REPEATING = (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_COMMA, pygame.K_PERIOD)
_MOUSE = (("Drag", "move"), ("Right-drag", "turn"), ("Click", "pin"))
_MOUSE_ALONE = (("Shift-drag", "sneak"), ("Wheel", "zoom"))
_LINE = 21


def press(state: State, code: int, shift: bool) -> bool:
    """Returns whether the key meant anything."""
    for key in KEYS if state.shows["inspector"] else [HIDE]:
        if key.code == code and key.applies(state):
            state.notice = ""
            key.act(state, -1 if shift else 1)
            return True
    return False


def draw_list(canvas: Canvas, state: State) -> pygame.Rect:
    """Along the bottom, in as many lines as it takes."""
    entries = [(HELP.name, HELP.meaning)]
    if state.shows["keys"]:
        entries = [*_MOUSE, *(_MOUSE_ALONE if state.alone else ())]
        entries += [(key.name, key.meaning) for key in KEYS if key.applies(state)]
    sheet = _sheet(tuple(entries), canvas.area.width)
    strip = sheet.surface.get_rect(bottomleft=canvas.area.bottomleft)
    canvas.paste(sheet, strip)
    return strip


@functools.lru_cache(maxsize=2)
def _sheet(entries: tuple[tuple[str, str], ...], width: int) -> Canvas:
    placed, x, y = [], 0, 0
    for name, meaning in entries:
        cap, words = (text.width(each or " ", text.SMALL) for each in (name, meaning))
        if x and x + cap + words + 40 > width:
            x, y = 0, y + _LINE
        placed.append((name, meaning, pygame.Rect(x + 12, y + 7, cap + 10, _LINE - 4)))
        x += cap + words + (32 if meaning else 14)
    sheet = Canvas(pygame.Surface((width if len(entries) > 1 else x + 8, y + _LINE + 10), depth=32))
    sheet.surface.fill(colours.PANEL)
    for name, meaning, rect in placed:
        sheet.box(rect, colours.RAISED)
        sheet.write(name, colours.INK, text.SMALL, center=rect.center)
        sheet.write(meaning, colours.SOFT, text.SMALL, midleft=(rect.right + 5, rect.centery))
    return sheet
