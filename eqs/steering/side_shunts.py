"""A shunt: who is to change places at a link under gravity, in which moves, and where the others wait meanwhile.

Like wagons at a set of points, they go one at a time from one arm of the junction to another, until each can walk to
its goal without passing anyone.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from eqs.base.checks import Point
from eqs.navigation.links import Link
from eqs.navigation.side.build import build_of
from eqs.parts.measures.prices import prices_for
from eqs.steering.following import asks_no_more
from eqs.steering.hindrances import would_yield
from eqs.steering.link_ends import function_for
from eqs.steering.link_places import ends_of
from eqs.steering.side_junction import ARMS, Bay, Junction, Stand
from eqs.steering.side_reordering import Move, Reordering, Stacks, Wagon, moved
from eqs.steering.walk import row_of
from eqs.things.thing import Thing
from eqs.things.walkers import trip_to, walker_of

_PITCH = 1.4
"""Between two who wait, in their widths."""
_CLEAR = 1.15
"""From the link to the first of them, in the distances at which a rider could touch it."""


@dataclass(slots=True)
class Shunt:
    asker: Thing
    junction: Junction
    things: list[Thing]
    reordering: Reordering
    stacks: Stacks
    """With the `mover` on the arm to which it is going."""
    bays: list[list[Bay]]
    clear: float
    """The depth at which a body leaves the link free."""
    moves: list[Move] = field(default_factory=list)
    """Those yet to begin."""
    mover: Thing | None = None

    def begin_move(self) -> None:
        move = self.moves.pop(0)
        self.mover, self.stacks = self.things[self.stacks[move[0]][-1]], moved(self.stacks, move)

    def is_move_over(self) -> bool:
        """Whether the link is free, and all but the next mover are clear of its ends."""
        rides = self.asker.world.steering.rides
        for arm, stack in enumerate(self.stacks):
            if not stack or (top := self.things[stack[-1]]).removed:
                continue
            spot, is_next = self.junction.locate(top.position), self.moves and self.moves[0][0] == arm
            if top in rides or (top is self.mover and not (spot and spot.arm == arm)):
                return False
            if spot and spot.depth < 0.9 * self.clear and (top is self.mover or not is_next):
                return False
        return True

    def orders(self) -> dict[Thing, Point]:
        """Where each is to wait: deep enough for all who will come after it. One whose goal will do needs no order."""
        orders = {}
        for arm, stack in enumerate(self.stacks):
            heights, bays, held = [len(stack)], self.bays[arm], False
            for source, target in self.moves:
                heights.append(heights[-1] + (target == arm) - (source == arm))
            for beneath, body in enumerate(stack):
                thing, goal = self.things[body], self.reordering.bodies[body].goal
                stay = next((k for k, height in enumerate(heights) if height <= beneath), len(heights))
                above = max(heights[:stay]) - beneath - 1
                bay = bays[min(above, len(bays) - 1)] if bays else Bay(0.0, thing.position)
                is_done = stay == len(heights) and thing is not self.mover
                if held := held or not (is_done and goal and goal.depth >= bay.depth):
                    orders[thing] = bay.point
        return orders


def survey(
    asker: Thing, junction: Junction, others: dict[Thing, bool], owed: Collection[Thing] | None = None
) -> Shunt | None:
    """A shunt with no moves yet, or None if nobody is there to change places with.

    Of the `others`, it is given whether they can be moved. An arm ends at the first who cannot. If only some are `owed`
    their goals, the rest may be left anywhere.
    """
    movable = {**others, asker: others.get(asker, True)}
    spots = {each: spot for each in movable if (spot := _spot_of(each, junction))}
    fixed = [spot for each, spot in spots.items() if not movable[each]]
    lengths = [min((spot.depth for spot in fixed if spot.arm == arm), default=math.inf) for arm in ARMS]
    things = [each for each, spot in spots.items() if spot.depth < lengths[spot.arm]]
    if len(things) < 2:
        return None
    width = max(float(build_of(walker_of(each), each.world.geometry)[0]["width"]) for each in things)
    clear, pitch = _CLEAR * (max(each.size for each in things) + width / 2), _PITCH * width
    bays = [junction.bays(arm, clear, pitch, lengths[arm] - pitch) for arm in ARMS]

    def roomy(spot: Stand) -> Stand:
        """What is on the link's end counts to the side that has room."""
        return spot if bays[spot.arm] or spot.depth > clear else Stand(spot.arm ^ 1, -spot.depth)

    places = {each: roomy(spots[each]) for each in things}
    goals = [roomy(_goal_of(each, junction, places, pitch)) for each in things]
    arms = [place.arm for place in places.values()]
    room, kept = [len(each) for each in bays], _kept(things, arms, goals, bays, owed)
    bodies = [Wagon(goal, _rides(each, junction.link)) for each, goal in zip(things, kept, strict=True)]
    order = sorted(range(len(things)), key=lambda body: places[things[body]], reverse=True)
    stacks = tuple(tuple(body for body in order if arms[body] == arm) for arm in ARMS)
    reordering = Reordering(bodies, room, pitch / 2)
    return Shunt(asker, junction, things, reordering, stacks, bays, clear)


def _kept(
    things: list[Thing],
    arms: list[int],
    goals: list[Stand],
    bays: list[list[Bay]],
    owed: Collection[Thing] | None,
) -> list[Stand | None]:
    """The goals that count. If an arm cannot hold all, those who are on it stay, and the oldest walks come next."""
    ages = {slot: age for age, slot in enumerate(things[0].world.steering.walks)}
    comes = [goal.arm != arm for goal, arm in zip(goals, arms, strict=True)]
    kept: list[Stand | None] = [None] * len(things)
    spare = [len(each) for each in bays]
    for body in sorted(range(len(things)), key=lambda k: (comes[k], ages.get(things[k].slot, -1))):
        if spare[goals[body].arm] and (owed is None or things[body] in owed or not comes[body]):
            spare[goals[body].arm] -= 1
            kept[body] = goals[body]
    return kept


def can_move(thing: Thing, asker: Thing) -> bool:
    """Any walker can, except in a chase of one by the other, and so can an idle teammate who yields."""
    if thing.removed or thing.gait is None or thing.gait.flies:
        return False
    world = thing.world
    if (theirs := world.steering.walks.get(thing.slot)) is None:
        return would_yield(thing, asker)
    ours = world.steering.walks.get(asker.slot)
    meets = theirs.target.thing is asker or (ours is not None and ours.target.thing is thing)
    return not (meets and world.roster.hostile(asker, thing))


def _spot_of(thing: Thing, junction: Junction) -> Stand | None:
    """A rider is as good as at the far end, on the side to which it will go."""
    steering = thing.world.steering
    if ride := steering.rides.get(thing):
        spot, onward = junction.locate(ride.end), junction.exit_of(ride.onward)
        return Stand(onward.arm, spot.depth) if spot and onward and onward.arm // 2 == spot.arm // 2 else spot
    aloft = thing.slot in steering.walks and row_of(thing).aloft
    return junction.locate(thing.position, thing.gait.jump if thing.gait and aloft else 0.0)


def _goal_of(thing: Thing, junction: Junction, places: dict[Thing, Stand], pitch: float) -> Stand:
    """Where its walk has its next stop, or else leaves the junction."""
    world = thing.world
    if (walk := world.steering.walks.get(thing.slot)) is None:
        return places[thing]
    left = row_of(thing).waypoints
    if not left and walk.target.follows and walk.target.given in places:
        others = {other: place for other, place in places.items() if other is not thing}
        arm, depth = _goal_of(walk.target.given, junction, others, pitch)
        return Stand(arm, depth - pitch)
    goal = walk.target.waypoints[-left] if left else walk.position
    if not (spot := junction.locate(goal)):
        start = ride.end if (ride := world.steering.rides.get(thing)) else thing.position
        trip = trip_to(goal, start, walker_of(thing, speed=walk.speed), prices_for(thing, walk.avoid))
        return (junction.exit_of(world.paths.route(trip).points) if trip else None) or places[thing]
    if left or walk.errand:
        return spot
    # It stops short of its target, and of those who were sent to the same place.
    firsts = [
        place.depth
        for other, place in places.items()
        if place.arm == spot.arm and _rests_at(other, goal, thing)
    ]
    if walk.target.thing or firsts:
        return Stand(spot.arm, min([spot.depth, *firsts]) - pitch)
    return spot


def _rests_at(thing: Thing, goal: Point, comer: Thing) -> bool:
    if thing.slot in thing.world.steering.walks:
        return False
    row = row_of(thing)
    there = row.grounded and math.dist((row.post_x, row.post_y), goal) < thing.size
    return bool(there and asks_no_more(row_of(comer), row))


def _rides(thing: Thing, link: Link) -> tuple[bool, bool]:
    """Two one-way links may make the way there and back."""
    links = thing.world.paths.links.all
    own = [each for each in links if ends_of(each) == ends_of(link) and function_for(thing, each)]
    from_a, from_b = (any(each.both_ways or each.a == end for each in own) for end in (link.a, link.b))
    return from_a, from_b
