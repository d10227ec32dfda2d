"""The timeline on the screen: a lane each for the agent's runs, sense events and failed walks."""

import math

import numpy as np
import pygame

from eqs.base.compiled import Ints
from eqs.view.inspector.setup import describe_error
from eqs.view.inspector.timeline import Timeline
from eqs.view.paint import colours, text
from eqs.view.paint.canvas import Canvas

HEIGHT = 92
_LANES = {"run": "runs", "sense": "senses", "walk": "failed walks"}
_LANE = 15
_SNAP = 5  # Pixels.


def draw(canvas: Canvas, strip: pygame.Rect, timeline: Timeline, order: int | None) -> pygame.Rect:
    """In the rectangle `strip`, for the agent with that `order`. Returns its track."""
    track = pygame.Rect(strip.left + 100, strip.top + 28, max(strip.width - 116, 1), _LANE * len(_LANES))
    canvas.box(strip, colours.PANEL, 0)
    canvas.box(pygame.Rect(strip.left, strip.bottom - 1, strip.width, 1), colours.RAISED, 0)
    canvas.box(track, colours.GROUND, 3)
    _captions(canvas, timeline, strip)
    begin, end = timeline.span
    pitch = track.width / (end - begin)
    _ruler(canvas, track, begin, end)

    def ticks(moments: Ints | list[int], lane: int, colour: colours.Colour, inset: int = 2) -> None:
        pixels = np.unique(np.rint((timeline.elapsed[moments] - begin) * pitch))
        for x in pixels[(pixels >= 0) & (pixels <= track.width)].tolist():
            tick = pygame.Rect(track.left + x - 1, track.top + lane * _LANE + inset, 3, _LANE - 2 * inset)
            canvas.box(tick, colour, 1)

    own = timeline.stops(order)
    for lane, (kind, name) in enumerate(_LANES.items()):
        canvas.write(
            name, colours.SOFT, text.SMALL, midright=(track.left - 8, track.top + (lane + 0.5) * _LANE)
        )
        ticks(timeline.moments_of[kind], lane, colours.WALL, 5)
        colour = {"run": colours.AGENT, "sense": colours.SOFT, "walk": colours.ALERT}[kind]
        ticks([stop.moment for stop in own if stop.kind == kind], lane, colour)
    ticks([stop.moment for stop in own if stop.run and stop.run.position is None], 0, colours.ALERT)
    ticks([run.moment for run in timeline.changed], 0, colours.GOLD, 5)
    ticks([stop.moment for stop in own if stop.run in timeline.changed], 0, colours.GOLD, -2)
    if 0 <= (x := round((timeline.elapsed[timeline.moment] - begin) * pitch)) <= track.width:
        x += track.left
        canvas.line([(x, track.top - 3), (x, track.bottom)], colours.INK)
        canvas.polygon([(x - 5, track.top - 8), (x + 5, track.top - 8), (x, track.top - 2)], colours.INK)
    canvas.control(
        track.inflate(12, 24),
        lambda share: timeline.go_to_time(begin + share * (end - begin), order, _SNAP / pitch),
        slides=True,
    )
    return track


def _captions(canvas: Canvas, timeline: Timeline, strip: pygame.Rect) -> None:
    top, verdict, count = strip.top + 6, "", len(timeline.changed)
    clock = canvas.write(
        f"{timeline.recording.times[timeline.moment]:.2f} s", colours.INK, topright=(strip.left + 92, top)
    )
    if timeline.error is not None:
        verdict = text.shortened(
            f"runs not checked: {describe_error(timeline.error)}", strip.width // 2, text.SMALL
        )
    elif timeline.to_check:
        to_go = f"; {timeline.to_check - timeline.checked:,} still to check" if timeline.busy else ""
        verdict = f"{count:,} of {timeline.checked:,} runs would now pick otherwise{to_go}"
    right = canvas.write(
        verdict, colours.GOLD if count else colours.SOFT, text.SMALL, topright=(strip.right - 16, top)
    )
    words = text.shortened(timeline.caption(), max(right.left - clock.right - 24, 1), text.SMALL)
    canvas.write(words, colours.SOFT, text.SMALL, topleft=(clock.right + 8, top + 1))


def _ruler(canvas: Canvas, track: pygame.Rect, begin: float, end: float) -> None:
    least = (end - begin) * 90 / track.width
    power = 10.0 ** math.floor(math.log10(least))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= least)
    for number in range(math.ceil(begin / step), math.floor(end / step) + 1):
        x = track.left + (number * step - begin) / (end - begin) * track.width
        canvas.box(pygame.Rect(x, track.top, 1, track.height + 3), colours.RAISED, 0)
        if x < track.right - 20:
            canvas.write(f"{number * step:g}", colours.FAINT, text.SMALL, midtop=(x, track.bottom + 4))
