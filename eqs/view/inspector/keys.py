"""The keys: one table says what they do and how they are listed. None is one that games steer with."""

from collections.abc import Callable
from typing import NamedTuple

import pygame

from eqs.view.inspector.desk import Desk
from eqs.view.paint import colours, text
from eqs.view.paint.canvas import Canvas


class Key(NamedTuple):
    code: int
    name: str
    meaning: str
    act: Callable[[Desk, int], object]
    """Takes 1, or -1 with Shift."""
    applies: Callable[[Desk], object] = lambda desk: True


def _alone(desk: Desk) -> bool:
    return desk.alone


def _has_options(desk: Desk) -> bool:
    return desk.study.query is not None and len(desk.study.query.options) > 1


def _unpin(desk: Desk, _: int) -> None:
    desk.study.pin = None


HIDE = Key(pygame.K_F1, "F1", "hide", lambda desk, _: desk.toggle("inspector"), lambda desk: not desk.alone)
HELP = Key(pygame.K_h, "H", "keys", lambda desk, _: desk.toggle("keys"))
KEYS = (
    Key(pygame.K_TAB, "Tab", "agent", lambda desk, way: desk.study.next_agent(way)),
    Key(pygame.K_q, "Q", "query", lambda desk, way: desk.study.next_query(way)),
    Key(pygame.K_o, "O", "option", lambda desk, way: desk.study.next_option(way), _has_options),
    Key(pygame.K_c, "C", "colour by", lambda desk, way: desk.study.next_colouring(way)),
    Key(pygame.K_f, "F", "step filters", lambda desk, way: desk.study.next_filter(way)),
    Key(pygame.K_COMMA, ",", "earlier run", lambda desk, _: desk.study.next_run(-1)),
    Key(pygame.K_PERIOD, ".", "later run", lambda desk, _: desk.study.next_run(1)),
    Key(pygame.K_n, "N", "now", lambda desk, _: desk.study.recall(None), lambda desk: desk.study.past),
    Key(pygame.K_p, "P", "print query", lambda desk, _: desk.print_query()),
    Key(pygame.K_BACKSPACE, "Backspace", "reset weights", lambda desk, _: desk.study.reset_weights()),
    Key(pygame.K_ESCAPE, "Esc", "unpin", _unpin, lambda desk: desk.study.pin is not None),
    Key(pygame.K_i, "I", "fold panel", lambda desk, _: desk.toggle("panel")),
    Key(pygame.K_v, "V", "senses", lambda desk, _: desk.toggle("senses")),
    Key(pygame.K_g, "G", "walks", lambda desk, _: desk.toggle("walks")),
    Key(pygame.K_t, "T", "tree", lambda desk, _: desk.toggle("tree"), lambda desk: desk.study.scene.brains),
    Key(pygame.K_RETURN, "Enter", "run for real", lambda desk, _: desk.study.run(), _alone),
    Key(pygame.K_SPACE, "Space", "play", lambda desk, _: desk.play(), _alone),
    Key(pygame.K_HOME, "Home", "fit", lambda desk, _: desk.view.fit(), _alone),
    Key(pygame.K_y, "Y", "flip y", lambda desk, _: desk.view.flip(), _alone),
    Key(pygame.K_F5, "F5", "start over", lambda desk, _: desk.reload(), lambda desk: desk.file),
    HIDE,
    HELP,
)
_MOUSE = (("Drag", "move"), ("Right-drag", "turn"), ("Click", "pin"))
_MOUSE_ALONE = (("Shift-drag", "sneak"), ("Wheel", "zoom"))
_LINE = 21


def press(desk: Desk, code: int, shift: bool) -> bool:
    """Returns whether the key meant anything."""
    for key in KEYS if desk.shows["inspector"] else [HIDE]:
        if key.code == code and key.applies(desk):
            desk.notice = ""
            key.act(desk, -1 if shift else 1)
            return True
    return False


def draw_list(canvas: Canvas, desk: Desk) -> pygame.Rect:
    """Along the bottom, in as many lines as it takes."""
    entries = [(HELP.name, HELP.meaning)]
    if desk.shows["keys"]:
        entries = [*_MOUSE, *(_MOUSE_ALONE if desk.alone else ())]
        entries += [(key.name, key.meaning) for key in KEYS if key.applies(desk)]
    area, placed, x, y = canvas.area, [], 0, 0
    for name, meaning in entries:
        cap, words = (text.rendered(each, colours.SOFT, text.SMALL).get_width() for each in (name, meaning))
        if x and x + cap + words + 40 > area.width:
            x, y = 0, y + _LINE
        placed.append((name, meaning, pygame.Rect(x + 12, y + 7, cap + 10, _LINE - 4)))
        x += cap + words + 32
    height = y + _LINE + 10
    strip = pygame.Rect(area.left, area.bottom - height, area.width if desk.shows["keys"] else x + 8, height)
    canvas.box(strip, colours.PANEL, 0)
    for name, meaning, rect in placed:
        rect.move_ip(strip.topleft)
        canvas.box(rect, colours.RAISED)
        canvas.write(name, colours.INK, text.SMALL, center=rect.center)
        canvas.write(meaning, colours.SOFT, text.SMALL, midleft=(rect.right + 5, rect.centery))
    return strip
