"""What is done when a step reports that someone is in a walker's way."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints, Matrix, kernel
from eqs.geometry.tables import X, Y
from eqs.parts.measures.prices import prices_for
from eqs.steering.dear_ground import map_ground
from eqs.steering.following import length
from eqs.steering.goal import Goal
from eqs.steering.jams import DESPAIR, DETOUR
from eqs.steering.table import Walkers
from eqs.steering.walk import Walk, row_of
from eqs.things.roster import Attitude
from eqs.things.thing import Thing

_MOST_BUMPS = 8
"""How often in a row one makes way for those who are only going back, so that all come to rest in the end."""
_CORNERED = 1.0
"""Seconds for which it holds up whom it gives way to, before it does so over dear ground."""


def make_way(idle: Thing) -> None:
    """Send an idle agent, who has been pressed, on an errand: out of the way, and back. Or else refuse."""
    steering, row = idle.world.steering, row_of(idle)
    asker = idle.world.roster.by_slot.get(row.leader)
    if idle.slot in steering.walks or asker is None:
        return
    if row_of(asker).errand:
        row.bumps += 1
    else:
        row.bumps, row.swapped = 0, False
    if not (would_yield(idle, asker) and row.bumps <= _MOST_BUMPS and begin_errand(idle)):
        row.refused, row.leader = row.pusher, -1


def begin_errand(idle: Thing) -> Walk | None:
    """A walk back to where it stands. None if the game has made its body static."""
    steering = idle.world.steering
    steering.crowd.enrol(idle)
    row = row_of(idle)
    place = row.goal_x, row.goal_y  # Or it would creep away, errand by errand.
    place = place if math.dist(place, idle.position) < 0.2 * row.radius else idle.position
    errand = Walk(idle, Goal(place, place), errand=True)
    try:
        steering.begin(errand)
    except ValueError:
        return None
    return errand


def would_yield(idle: Thing, asker: Thing) -> bool:
    friendly = (
        idle.team == asker.team or idle.world.roster.attitude(idle.team, asker.team) is Attitude.FRIENDLY
    )
    return friendly and idle.gait is not None and idle.gait.yields


def actors_near(agent: Thing, reach: float) -> list[Thing]:
    """The nearest first."""
    everyone, apart = agent.world.roster.everyone(), agent.world.roster.distances(agent.position)
    near = (everyone.things[i] for i in np.argsort(apart, kind="stable")[: (apart < reach).sum()].tolist())
    return [other for other in near if other is not agent and (other.team is not None or other.gait)]


def blocker_of(walk: Walk) -> Thing | None:
    return walk.agent.world.roster.by_slot.get(row_of(walk.agent).blocker)


def go_round(walk: Walk) -> None:
    """Plan round what will not move: a door that stays shut, scenery, or an actor and those who stand by it."""
    agent, row, blocker = walk.agent, row_of(walk.agent), blocker_of(walk)
    steering = agent.world.steering
    if row.door >= 0 and walk in steering.doors.knocks:
        steering.doors.give_up(walk)
    elif blocker is None or blocker.team is None:
        steering.replan(walk)
    else:
        standing = steering.crowd.standing_near(blocker.slot, 2.5 * row.radius)
        near = (each for each in standing if each.team is not None)
        fixed = (each for each in near if each is blocker or not would_yield(each, agent))
        steering.routing.go_round(walk, [each for each in fixed if each not in (agent, walk.target.thing)])


def map_prices(walk: Walk) -> None:
    """Find out where it had better not step aside."""
    agent, crowd = walk.agent, walk.agent.world.steering.crowd
    assert walk.route is not None
    crowd.catch_up()
    prices, row = prices_for(agent, walk.avoid), row_of(agent)
    if row.leader not in (-1, agent.slot):
        leader = crowd.rows[row.leader]
        tried_in_vain = max(row.barred_until, leader.barred_until) > agent.world.time - DETOUR
        row.cornered |= tried_in_vain and leader.stalled > _CORNERED
    map_ground(row, walk.route.points, walk.leg, prices, agent.world.time)


def huddle(walk: Walk) -> None:
    """As near as a friend allows is there."""
    if walk.agent.world.roster.hostile(walk.agent, blocker_of(walk)):
        give_up(walk)
    elif row_of(walk.agent).no_way:
        walk.agent.world.steering.end_short(walk)
    else:
        join_huddle(walk)


def join_huddle(walk: Walk) -> None:
    agent, steering = walk.agent, walk.agent.world.steering
    if not (walk.errand or row_of(agent).grounded):
        steering.huddles[agent.slot] = agent.position, _count_nearer(walk, agent.position)
    steering.end(walk)


def is_still_huddled(walk: Walk) -> bool:
    """Whether a walk that is yet to begin leads to where its agent rests, and none who kept it back have left."""
    agent, row = walk.agent, row_of(walk.agent)
    place, nearer = agent.world.steering.huddles[agent.slot]
    off = math.dist(walk.position, (row.post_x, row.post_y)), math.dist(agent.position, place)
    return max(off) < row.radius and not walk.target.waypoints and 0 < nearer <= _count_nearer(walk, place)


def _count_nearer(walk: Walk, place: Point) -> int:
    """Of the others who last arrived at its goal, those who are nearer to it than a place is."""
    crowd = walk.agent.world.steering.crowd
    crowd.catch_up()
    reach = math.dist(place, goal := walk.position)
    return _count_within(crowd.walkers, crowd.slots, crowd.around.poses, walk.agent.slot, *goal, reach)


@kernel
def _count_within(
    walkers: Walkers, slots: Ints, poses: Matrix, own: int, x: float, y: float, reach: float
) -> int:
    count = 0
    for slot in slots:
        shares = length(walkers[slot].post_x - x, walkers[slot].post_y - y) < 2 * walkers[own].radius
        count += shares and slot != own and length(poses[slot, X] - x, poses[slot, Y] - y) < reach
    return count


def give_up(walk: Walk) -> None:
    world, row, blocker = walk.agent.world, row_of(walk.agent), blocker_of(walk)
    if not math.dist(walk.agent.position, walk.position) < math.inf:
        return world.steering.end(walk, "the body or its goal is nowhere")
    if math.isnan(row.balked_x):
        row.balked_x, row.balked_y = walk.agent.position
    seconds = max(row.stalled, world.time - row.progress_at)
    how_long = (
        f"{DESPAIR:g} seconds" if seconds > DESPAIR else "a second" if seconds < DETOUR else "three seconds"
    )
    reason = no_progress(how_long, blocker)
    if blocker is None and row.blocker >= 0:
        reason += ": scenery is in the way at ({:g}, {:g})".format(*walk.agent.position)
    elif blocker is not None and blocker.team is not None and not walk.errand:
        world.steering.dead_ends.note_actor(walk, blocker)
    return world.steering.end(walk, reason)


def no_progress(how_long: str, blocker: Thing | None) -> str:
    """The reason for giving up."""
    reason = f"no progress for {how_long}"
    if blocker is None:
        return reason
    is_actor = blocker.team is not None
    return reason + (
        f": an actor stands in the way, {blocker!r}" if is_actor else f": {blocker!r} is in the way"
    )
