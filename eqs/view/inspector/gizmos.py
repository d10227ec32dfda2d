"""What is drawn into the world to explain it: sight lines, cones and memories."""

import math
from typing import Any

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.tables import SPOT, SpotTable, moved, positions
from eqs.base.value import same, walk
from eqs.engine import explain
from eqs.engine.result import Result
from eqs.parts.anchors import Agent
from eqs.parts.batch import Batch
from eqs.parts.items import Items
from eqs.parts.measures.company import Count, InLineOfFire
from eqs.parts.measures.sight import LineOfSight, SightMeasure, sighted
from eqs.parts.params import given
from eqs.senses.others import Hearing, Hits
from eqs.senses.sight import Sight
from eqs.things.thing import Thing
from eqs.view.layers.overlay import Overlay
from eqs.view.layers.scenery import circle, outline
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
    for measure in parts_in(result, SightMeasure):
        line = measure if isinstance(measure, LineOfSight) else LineOfSight(measure.viewers)
        standing = Items(Batch([agent], [result.params]), item)
        target = moved(item, *line.offset) if any(line.offset) else sighted(standing, measure.viewers)
        for position, viewer in places_near(result, measure.viewers, index):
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


def draw_surroundings(overlay: Overlay, index: int) -> None:
    """The circle that `Count` counts in, and the lanes of `InLineOfFire`."""
    result, camera = overlay.result, overlay.camera
    for count in parts_in(result, Count):
        if count.within < math.inf:
            ring = circle(tuple(result.trace.positions[index].tolist()), count.within, camera)
            overlay.canvas.line(ring, colours.SOFT, 2, dashed=True)
    for fire in parts_in(result, InLineOfFire):
        for shooter, _ in places_near(result, fire.shooters, index):
            for target, _ in places_near(result, fire.targets, index):
                along = pygame.Vector2(target) - shooter
                side = along.normalize().rotate(90) * fire.width / 2 if along else along
                corners = [
                    pygame.Vector2(shooter) + step for step in (side, along + side, along - side, -side, side)
                ]
                overlay.canvas.line(
                    camera.pixels(list(map(tuple, corners))).tolist(), colours.ALERT, 2, dashed=True
                )


def parts_in(result: Result, kind: Any) -> list[Any]:
    """The run's measures of a kind, also those inside others, with numbers in place of their params."""
    parts = walk(tuple(step.measure for step in result.trace.steps))
    return [given(part, result.params) for part in parts if isinstance(part, kind)]


def places_near(result: Result, anchor: object, index: int) -> list[tuple[Point, Thing | None]]:
    """Where an anchor was in the run: the few places nearest to an item."""
    if anchor is Agent:
        stood = result.standpoint
        return [] if stood is None else [(stood[:2], result.agent)]
    for each in result.trace.anchors:
        if same(each.anchor, anchor):
            rows = np.hypot(*(each.positions - result.trace.positions[index]).T).argsort()[:_MOST_PLACES]
            return [(tuple(each.positions[row].tolist()), each.things[row]) for row in rows]
    return []


def spot(position: Point, thing: Thing | None = None) -> SpotTable:
    """A table of one row, for asking the geometry."""
    return np.array([(*position, 0, 0, -1 if thing is None or thing.removed else thing.slot, -1, 0)], SPOT)


def draw_cones(canvas: Canvas, camera: Camera, agent: Thing, filled: bool) -> None:
    """Each cone ends at the walls that cut it off. A dashed circle is the range of its hearing."""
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
        edge = camera.pixels(_bends(np.concatenate([apex, rim, apex]))).tolist()
        if filled:
            canvas.polygon(edge, _TINT, _EDGE)
        else:
            canvas.line(edge, _EDGE)
    for hearing in (sense for sense in agent.senses if isinstance(sense, Hearing) and sense.range < farthest):
        canvas.line(circle(agent.position, hearing.range, camera), _EDGE, dashed=True)


def _bends(line: Matrix) -> Matrix:
    """Less the points along a straight wall, as filling a polygon takes its rows times its corners."""
    legs = line[1:] - line[:-1]
    ways = np.arctan2(legs[:, 1], legs[:, 0])
    return line.compress(np.concatenate([[True], abs(ways[1:] - ways[:-1]) > 1e-6, [True]]), axis=0)


def draw_memories(canvas: Canvas, camera: Camera, agent: Thing, labels: Labels) -> None:
    """A ring where something was last sensed, with its way over the next second, and a dashed line to the truth."""
    for percept in agent.percepts(active=False):
        thing = percept.thing
        if thing and not percept.hostile and (thing.team is not None or thing.position == percept.position):
            continue  # Every teammate and crate behind the agent's back would get a ring.
        at = camera.to_screen(percept.position)
        canvas.mark(_GHOST, at, 15)
        if percept.thing is not None:
            canvas.line([at, camera.to_screen(percept.thing.position)], colours.FAINT, dashed=True)
        if any(percept.velocity):
            canvas.line(
                [at, camera.to_screen(tuple(np.add(percept.position, percept.velocity)))], colours.SOFT, 2
            )
        what = (
            explain.name(percept.thing)
            if percept.thing
            else "noise"
            if percept.kind is None
            else percept.kind
        )
        how = "hit from here" if issubclass(percept.sense, Hits) else "sensed"
        labels.add(
            f"{what}" + f", {how} {percept.age:.1f} s ago" * bool(percept.age or percept.thing),
            at,
            15,
            colours.SOFT,
        )


def draw_awareness(canvas: Canvas, camera: Camera, agent: Thing, labels: Labels) -> None:
    """A bar under each thing that it suspects, but has not noticed."""
    if not any(isinstance(sense, Sight) and sense.notice for sense in agent.senses):
        return
    for thing in agent.world.things:
        if 0 < (awareness := agent.awareness(thing)) < 1 and canvas.shows(
            at := camera.to_screen(thing.position)
        ):
            bar = pygame.Rect(at[0] - 18, at[1] + min(thing.size * camera.scale, 40) + 5, 36, 6)
            canvas.box(bar, colours.RAISED, 2)
            canvas.box(pygame.Rect(bar.topleft, (bar.width * awareness, bar.height)), colours.GOLD, 2)
            labels.add(f"{awareness:.0%} noticed", bar.center, 8, colours.GOLD)
