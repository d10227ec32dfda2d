"""The legs of a route that need the game: a thing that must give way, and a link."""

import math

from eqs.navigation.links import Link
from eqs.steering.jams import DESPAIR, DOOR
from eqs.steering.table import LINKED
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing


def use(walk: Walk) -> None:
    """At the start of such a leg, call the function that the gait has for it."""
    agent, gait, row = walk.agent, walk.agent.gait, row_of(walk.agent)
    world, steering = agent.world, agent.world.steering
    assert walk.route is not None and gait is not None
    leg = walk.route.legs[walk.leg]
    way: Thing | Link | None = leg.link or world.roster.by_slot.get(leg.slot)
    tags = (way.tag,) if isinstance(way, Link) else () if way is None else way.tags
    function = next((function for tag, function in gait.uses.pairs if tag in tags), None)
    if way is None or function is None or way.removed:
        steering.routing.want(walk)
        return
    if isinstance(way, Link):
        steering.halt(agent, LINKED)
        steering.linked[walk] = None
        (row["x"], row["y"]), row["stalled"], row["progress_at"] = agent.position, 0.0, world.time
        steering.drive(walk)
    else:
        if not steering.crowd.is_in_the_way(agent.slot, way.slot):  # Someone has opened it meanwhile.
            return
        row_of(agent)["door"] = way.slot
        if walk.used is way:  # A new route has come while it waited.
            return
    walk.used = way
    if not walk.done:
        function(agent, way)


def ride(walk: Walk, dt: float) -> None:
    """Watch the game take a body along a link, and take it back at the far end or when it gets nowhere."""
    agent, row = walk.agent, row_of(walk.agent)
    steering, time, here, radius = agent.world.steering, agent.world.time, agent.position, row["radius"]
    start, end = steering.crowd.points[["x", "y"]][row["corner"] - 1 : row["corner"] + 1].tolist()
    left, moved = math.dist(here, end), math.dist(here, (row["x"], row["y"]))
    still = moved < 0.01 * row["speed"] * dt
    (row["x"], row["y"]), row["stalled"] = here, row["stalled"] + dt if still else 0.0
    if left < row["to_corner"] - radius:
        row["to_corner"], row["progress_at"] = left, time
    # The game may set it down a little off the mark, or move it farther than that in a frame.
    about_there = left < min(1.5 * radius, math.dist(here, start)) and (still or moved > radius)
    there = left < max(0.1 * radius, min(moved / 2, radius)) or about_there
    if there or row["stalled"] >= DOOR or time - row["progress_at"] >= DESPAIR:
        del steering.linked[walk]
        steering.take_hold(walk)
        if there or walk.used is None:
            steering.routing.past_link(walk)
        else:
            steering.routing.shut(walk, walk.used)
