"""What an agent can see, and what it remembers."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.tables import SPOT, SpotTable, moved, positions
from eqs.engine import explain
from eqs.senses.sight import Sight
from eqs.things.thing import Thing
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.labels import Labels
from eqs.view.paint.marks import Mark

_RAYS = 128
_GHOST = Mark("ring", colours.SOFT)
_TINT = (26, 35, 50)
_EDGE = (58, 88, 122)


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
