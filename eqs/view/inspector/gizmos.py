"""What is drawn into the world to explain it: sight lines, walks, cones and memories."""

import math
from collections.abc import Iterator

import numpy as np

from eqs.base.checks import Point
from eqs.base.tables import SPOT, SpotTable, moved, positions
from eqs.base.value import same
from eqs.engine import explain
from eqs.engine.result import Result
from eqs.parts.anchors import Agent
from eqs.parts.measures.sight import LineOfSight, SightMeasure
from eqs.parts.measures.walks import PathDistance, PathExposure, ReachesFirst
from eqs.senses.sight import Sight
from eqs.things.thing import Thing
from eqs.view.layers.overlay import Overlay
from eqs.view.layers.scenery import outline
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.labels import Labels
from eqs.view.paint.marks import Mark

_MOST_PLACES = 6
_RAYS = 128
_GHOST = Mark("ring", colours.SOFT)
_TINT = (26, 35, 50)
_EDGE = (58, 88, 122)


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


def spot(position: Point, thing: Thing | None = None) -> SpotTable:
    """A table of one row, for asking the geometry."""
    return np.array([(*position, 0, 0, -1 if thing is None or thing.removed else thing.slot, -1, 0)], SPOT)


def draw_cones(canvas: Canvas, camera: Camera, agent: Thing, filled: bool) -> None:
    """Each cone ends at the walls that cut it off."""
    eye = moved(spot(agent.position, agent), *agent.eye)
    if not np.isfinite([*agent.position, agent.facing]).all():
        return
    farthest = max(math.dist(agent.position, corner) for corner in camera.region(canvas.area)) * 2
    for sight in (sense for sense in agent.senses if isinstance(sense, Sight)):
        reach = min(sight.range, farthest)
        angles = agent.facing + np.linspace(-sight.fov / 2, sight.fov / 2, _RAYS)
        dx, dy, eyes = np.cos(angles), np.sin(angles), eye.repeat(_RAYS)
        ends, slots = moved(eyes, dx * reach, dy * reach), np.array([agent.slot])
        free = np.fmin(
            agent.world.geometry.cast(
                eyes, ends, np.arange(_RAYS), slots, agent.world.geometry.blocking("sight")
            ),
            reach,
        )
        rim = positions(moved(eyes, dx * free, dy * free))
        apex = positions(eye) if sight.fov < math.tau * 0.999 else rim[:1]
        edge = camera.pixels(np.concatenate([apex, rim, apex])).tolist()
        if filled:
            canvas.polygon(edge, _TINT, _EDGE)
        else:
            canvas.line(edge, _EDGE)


def draw_memories(canvas: Canvas, camera: Camera, agent: Thing, labels: Labels) -> None:
    """A ring where something was last sensed, with a dashed line to where it really is."""
    for percept in agent.percepts(active=False):
        if percept.thing is not None and not percept.hostile and percept.thing.position == percept.position:
            continue  # Every crate behind the agent's back would get a ring.
        at = camera.to_screen(percept.position)
        canvas.mark(_GHOST, at, 15)
        if percept.thing is not None:
            canvas.line([at, camera.to_screen(percept.thing.position)], colours.FAINT, dashed=True)
        what = "noise" if percept.thing is None else explain.name(percept.thing)
        labels.add(f"{what}, sensed {percept.age:.1f} s ago", at, 15, colours.SOFT)
