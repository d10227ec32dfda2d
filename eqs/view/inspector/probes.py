"""The lines behind an item's numbers: who sees it, what is in the way, and the walk there."""

import math
from collections.abc import Iterator

import numpy as np

from eqs.base.checks import Point
from eqs.base.tables import moved, positions
from eqs.base.value import same
from eqs.engine import explain
from eqs.engine.result import Result
from eqs.parts.anchors import Agent
from eqs.parts.measures.sight import LineOfSight, SightMeasure
from eqs.parts.measures.walks import PathDistance, PathExposure, ReachesFirst
from eqs.things.thing import Thing
from eqs.view.inspector.senses import spot
from eqs.view.layers.overlay import Overlay
from eqs.view.layers.scenery import outline
from eqs.view.paint import colours

_MOST_PLACES = 6


def draw_sight_lines(overlay: Overlay, index: int) -> None:
    """Solid as far as sight goes, then dashed; the shape that stops it is outlined."""
    result, canvas, camera = overlay.result, overlay.canvas, overlay.camera
    agent, geometry = result.agent, result.agent.world.geometry
    item = spot(result.trace.positions[index], result.trace.things[index])
    for measure in (step.measure for step in result.trace.steps):
        if not isinstance(measure, SightMeasure):
            continue
        line = measure if isinstance(measure, LineOfSight) else LineOfSight(measure.viewers)
        target = moved(item, *line.offset)
        for position, viewer in _places(result, measure.viewers, index):
            eye = moved(spot(position, viewer), *(viewer.eye if viewer else (0.0, 0.0)))
            start, end = (camera.to_screen(positions(table)[0]) for table in (eye, target))
            sight = geometry.blocking("sight", measure.layers, line.actors_block)
            blocker = geometry.blocker(eye, target, agent.slot, sight, line.width)
            overlay.labels.spare([start, end])
            if blocker is None:
                canvas.line([start, end], colours.ALERT, 2)
                continue
            free = geometry.cast(
                eye,
                target,
                np.zeros(1, np.int64),
                np.array([(viewer if viewer and not viewer.removed else agent).slot]),
                sight,
            )
            length = math.dist(positions(eye)[0], positions(target)[0])
            share = free[0] / length if free[0] < length else 0.0
            stop = start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
            canvas.line([start, stop], colours.ALERT, 2)
            canvas.line([stop, end], colours.ALERT, 2, dashed=True)
            edge = outline(blocker.core, camera)
            canvas.line(edge, colours.ALERT, 2)
            overlay.labels.spare(edge)
            thing = agent.world.roster.by_body.get(blocker.body)
            words = "blocks sight" if thing is None else f"{explain.name(thing)} blocks sight"
            overlay.labels.add(words, stop if share else edge[0], 4, colours.ALERT)


def draw_walks(overlay: Overlay, index: int) -> None:
    result = overlay.result
    agent, trace = result.agent, result.trace
    x, y = trace.positions[index].tolist()
    for position, walker, radius, layers in dict.fromkeys(_walkers(result, index)):
        start, goal = _end(position, walker), _end((x, y), trace.things[index])
        corners = agent.world.path(start, goal, agent.size if radius is None else radius, layers=layers)
        if corners is None:
            overlay.labels.add("no walk here", overlay.pixel(index), 12, colours.AGENT)
            continue
        pixels = overlay.camera.pixels(corners).tolist()
        overlay.canvas.line(pixels, colours.AGENT, 3)
        overlay.labels.spare(pixels)
        legs = np.hypot(*np.diff(corners, axis=0).T)
        if len(legs):
            x_mid, y_mid = np.mean(pixels[legs.argmax() :][:2], axis=0).tolist()
            overlay.labels.add(f"walk {explain.number(legs.sum())}", (x_mid, y_mid), 4, colours.AGENT)


def _walkers(result: Result, index: int) -> Iterator[tuple[Point, Thing | None, float | None, int | None]]:
    """Whoever the query's measures walk from; with none of those, and seen from above, the agent."""
    measures = [
        step.measure
        for step in result.trace.steps
        if isinstance(step.measure, PathDistance | PathExposure | ReachesFirst)
    ]
    if not measures and not any(result.agent.world.physics.gravity):
        measures = [PathDistance()]
    for measure in measures:
        anchors = [measure.to if isinstance(measure, PathDistance) else Agent]
        for anchor in anchors + ([measure.before] if isinstance(measure, ReachesFirst) else []):
            for position, thing in _places(result, anchor, index):
                yield position, thing, measure.radius, measure.layers


def _places(result: Result, anchor: object, index: int) -> list[tuple[Point, Thing | None]]:
    """Where an anchor was in the run: the few places nearest to an item."""
    if anchor is Agent:
        stood = result.standpoint
        return [] if stood is None else [(stood[:2], result.agent)]
    for each in result.trace.anchors:
        if same(each.anchor, anchor):
            rows = np.hypot(*(each.positions - result.trace.positions[index]).T).argsort()[:_MOST_PLACES]
            return [(tuple(each.positions[row].tolist()), each.things[row]) for row in rows]
    return []


def _end(position: Point, thing: Thing | None) -> Point | Thing:
    """The thing itself if it is still there, so that its own body is not in the way."""
    return thing if thing is not None and not thing.removed and thing.position == position else position
