"""Walks under way, the routes behind an item's numbers, and the ground that decides them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.engine import explain
from eqs.engine.result import Result
from eqs.navigation.route import Kind, Status
from eqs.parts.anchors import Agent
from eqs.parts.measures.prices import prices_for
from eqs.parts.measures.walks import PathDistance, PathExposure, ReachesFirst
from eqs.things.gait import NOTHING, checked_avoid
from eqs.things.thing import Thing
from eqs.things.walkers import trip_to, walker_of
from eqs.view.inspector.gizmos import parts_in, places_near
from eqs.view.inspector.selection import Selection
from eqs.view.layers import ground
from eqs.view.layers.overlay import Overlay
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.labels import Labels
from eqs.view.paint.marks import Mark

PathMeasure = PathDistance | PathExposure | ReachesFirst

_GOAL = Mark("cross", colours.AGENT, bold=True)
_OTHERS = (70, 115, 155)
_LEG_NAMES = {Kind.USE: "door", Kind.LINK: "link", Kind.JUMP: "jump", Kind.DROP: "drop"}
_MOST_WALKS = 150
_MOST_MISSES = 4
_PRICE_SAMPLES = 10_000


def draw_walks(
    canvas: Canvas, camera: Camera, walks: Sequence[Any], chosen: Thing | None, labels: Labels
) -> None:
    """Each one's route from where it stands, its state, and a line to whom it waits for."""
    shown = [
        walk for walk in walks if walk.agent is chosen or canvas.shows(camera.to_screen(walk.agent.position))
    ]
    for walk in sorted(shown, key=lambda walk: walk.agent is not chosen)[:_MOST_WALKS]:
        own, at = walk.agent is chosen, camera.to_screen(walk.agent.position)
        colour = colours.AGENT if own else _OTHERS
        if walk.route is not None:
            pixels = [at, *camera.pixels(walk.route.points[walk.leg + 1 :]).tolist()]
            kinds = [leg.kind for leg in walk.route.legs[walk.leg :]]
            _draw_legs(canvas, pixels, kinds, colour, labels if own else None)
        canvas.mark(_GOAL._replace(colour=colour, bold=own), camera.to_screen(walk.position), 6 if own else 4)
        words, other = walk.state, walk.waits_for
        if other is not None:
            canvas.line([at, camera.to_screen(other.position)], colours.GOLD, 2, dashed=True)
            words = {"waiting": "waiting for", "giving way": "giving way to", "using": "using"}.get(
                words, f"{words}, held up by"
            )
            words = f"{words} {explain.name(other)}"
        if own or words != "walking":
            labels.add(
                words,
                at,
                max(walk.agent.size * camera.scale, 8) + 4,
                colours.GOLD if other else colours.AGENT,
            )


def _draw_legs(
    canvas: Canvas, pixels: list[Point], kinds: list[Kind], colour: colours.Colour, labels: Labels | None
) -> None:
    """With `labels`, it is bold, and what is not covered on foot is named."""
    first = 0
    for kind, legs in groupby(kinds):
        line = pixels[first : (first := first + len(list(legs))) + 1]
        canvas.line(line, colour, 1 if labels is None else 3, dashed=kind is not Kind.WALK)
        if labels is not None:
            labels.spare(line)
            x, y = np.mean(line[(len(line) - 1) // 2 :][:2], axis=0).tolist()
            labels.add(_LEG_NAMES.get(kind, ""), (x, y), 4, colour)


def draw_ground(canvas: Canvas, camera: Camera, selection: Selection, walk: Any, labels: Labels) -> None:
    """The world's links, what the ground costs the chosen agent, and under gravity where it can get to."""
    agent, result = selection.agent, selection.result
    if agent is None or not np.isfinite(agent.position).all():
        return
    for link in agent.world.paths.links.all:
        ends = [camera.to_screen(link.a), camera.to_screen(link.b)]
        canvas.line(ends, colours.SENSOR, dashed=True)
        for end in ends:
            canvas.mark(Mark("square", colours.SENSOR), end, 5)
        labels.add(str(link.tag), ends[1], 5, colours.SENSOR)
    measures = [] if result is None else parts_in(result, PathMeasure)
    _draw_prices(canvas, camera, agent, walk, result, measures, labels)
    flies = agent.gait is not None and agent.gait.flies
    if agent.world.paths.is_from_the_side(flies) and (agent.gait or measures):
        _draw_floors(canvas, camera, agent, labels)


def _draw_prices(
    canvas: Canvas,
    camera: Camera,
    agent: Thing,
    walk: Any,
    result: Result | None,
    measures: list[PathMeasure],
    labels: Labels,
) -> None:
    """By its gait, with what its walk avoids; or if it has none, with what the query's walks do."""
    if walk is None and not measures:
        return
    params = NOTHING if result is None else result.params
    avoid = measures[0].avoid if walk is None else checked_avoid(walk.avoid)
    if (prices := prices_for(agent, avoid, params)) is None:
        return

    def shares(points: Matrix) -> Floats:
        """Twice the price is half as deep as forbidden ground."""
        paid = prices.at(points)
        if (dearest := paid.max()) > 1:
            at = np.median(points[paid == dearest], axis=0)
            x, y = points[paid == dearest][np.hypot(*(points[paid == dearest] - at).T).argmin()].tolist()
            words = "forbidden" if dearest == np.inf else f"costs x {explain.number(dearest)}"
            labels.add(words, camera.to_screen((x, y)), 0, colours.PRICE)
        return 1 - 1 / paid

    ground.tint(
        canvas, camera, camera.region(canvas.area), shares, colours.PRICE, _PRICE_SAMPLES, smooth=True
    )


def _draw_floors(canvas: Canvas, camera: Camera, agent: Thing, labels: Labels) -> None:
    """Where its position can be, the jumps and drops between, and its best tries at what is out of reach."""
    survey = agent.world.paths.side.survey(agent.position, walker_of(agent), *camera.region(canvas.area))
    for floor, reached in zip(camera.pixels(survey.floors).tolist(), survey.reached.tolist(), strict=True):
        canvas.line(floor, colours.REACHED if reached else colours.PRICE, 2, dashed=not reached)
    for kind, points in survey.arcs:
        canvas.line(camera.pixels(points).tolist(), colours.REACHED, dashed=kind is Kind.DROP)
    for number, (points, reason) in enumerate(survey.misses):
        canvas.line(pixels := camera.pixels(points).tolist(), colours.PRICE)
        if number < _MOST_MISSES:
            labels.add(reason, tuple(pixels[len(pixels) // 2]), 4, colours.PRICE)


def draw_routes_to(overlay: Overlay, index: int) -> None:
    """From whoever the query measures walks from; with no such measure, and seen from above, the agent."""
    result, world = overlay.result, overlay.result.agent.world
    goal = _end(tuple(result.trace.positions[index].tolist()), result.trace.things[index])
    measures = parts_in(result, PathMeasure) or ([] if any(world.physics.gravity) else [PathDistance()])
    drawn = []
    for start, thing, measure in _walkers(result, index, measures):
        if (how := (start, thing, measure.radius, measure.layers, measure.avoid)) in drawn:
            continue
        drawn.append(how)
        walker = walker_of(thing, measure.radius, measure.layers)
        if (trip := trip_to(goal, start, walker, prices_for(thing, measure.avoid, result.params))) is None:
            continue
        if not len((route := world.paths.route(trip)).points):
            why = "" if route.status is Status.NO_WAY else route.status.value
            for words in ("no walk here", why):
                overlay.labels.add(words, overlay.pixel(index), 12, colours.AGENT)
            continue
        pixels = overlay.camera.pixels(route.points).tolist()
        _draw_legs(overlay.canvas, pixels, [leg.kind for leg in route.legs], colours.AGENT, overlay.labels)
        if len(legs := np.hypot(*np.diff(route.points, axis=0).T)):
            x, y = np.mean(pixels[legs.argmax() :][:2], axis=0).tolist()
            cost = "" if np.isclose(route.cost, legs.sum()) else f", costs {explain.number(route.cost)}"
            overlay.labels.add(f"walk {explain.number(legs.sum())}{cost}", (x, y), 4, colours.AGENT)


def _walkers(
    result: Result, index: int, measures: list[PathMeasure]
) -> Iterator[tuple[Point, Thing, PathMeasure]]:
    for measure in measures:
        anchors = [measure.to if isinstance(measure, PathDistance) else Agent]
        for anchor in anchors + ([measure.before] if isinstance(measure, ReachesFirst) else []):
            for position, thing in places_near(result, anchor, index):
                has_gait = thing is not None and thing.gait is not None and not thing.removed
                yield position, thing if thing and has_gait else result.agent, measure


def _end(position: Point, thing: Thing | None) -> Point | Thing:
    """The thing itself if it is still there, so that its own body is not in the way."""
    return thing if thing is not None and not thing.removed and thing.position == position else position
