"""Beginning a shunt for a walk that cannot get by, and keeping those in it to their orders.

An order is a refuge for whichever walk a body has, so the game may send it anew meanwhile. An idle one gets an errand.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from eqs.base.checks import Point
from eqs.navigation.links import Link
from eqs.parts.measures.walks import PathDistance
from eqs.steering.hindrances import begin_errand
from eqs.steering.jams import DESPAIR, DETOUR
from eqs.steering.link_ends import things_near
from eqs.steering.link_places import Ends, ends_of
from eqs.steering.side_junction import Junction
from eqs.steering.side_shunts import Shunt, can_move, survey
from eqs.steering.side_yielding import forgive
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

# In the distances at which two would touch:
_REACH = 20
"""How much of the floors counts, beyond the one who asks."""
_FARTHEST = 60
"""From a jam to a link at which it is settled."""

_MOST_LINKS = 2
"""That are tried for one jam."""
_MOST_SHUNTS = 4
"""How many one walk begins, so that it ends."""
_MOST_PLANS = 12
"""For one shunt, for the same reason."""
_LONGEST_MOVE = 4 * DESPAIR
"""In seconds, likewise."""
_LOOK = 0.4
"""Seconds between looks ahead at one link, as they are outside the budget."""


@dataclass(slots=True)
class Running:
    """A shunt under way."""

    shunt: Shunt
    known: set[Walk]
    """Those that were bound for a link when it began."""
    plans: int
    orders: dict[Thing, Point] = field(default_factory=dict)
    bound_for: dict[Thing, int | None] = field(default_factory=dict)
    """The arm that each one's goal was on when those were given, at `ordered_at`."""
    ordered_at: float = 0.0
    to_go: float = 0.0
    """What was left of all their routes when that last changed, at `progress_at`."""
    progress_at: float = 0.0
    last: Walk | None = None
    """The last mover's, once it has been let go."""


class Shunting:
    def __init__(self, world: World) -> None:
        self._world = world
        self.runs: dict[Ends, Running] = {}
        self._sent: dict[Walk, Point] = {}
        self._begun: Counter[Walk] = Counter()
        self._look_at: dict[Ends, float] = {}

    def forget(self, walk: Walk) -> None:
        self._sent.pop(walk, None)
        self._begun.pop(walk, None)

    def hand_over(self, last: Walk, walk: Walk) -> None:
        """To a walk that goes on with the route of the `last`."""
        if last in self._sent:
            self._sent[walk] = self._sent.pop(last)
        if last in self._begun:
            self._begun[walk] = self._begun.pop(last)
        for run in self.runs.values():
            run.last = walk if run.last is last else run.last
            if last in run.known:
                run.known ^= {last, walk}

    def clear(self) -> None:
        """For a load."""
        self.runs.clear()
        self._look_at.clear()

    def holds(self, thing: Thing) -> bool:
        return any(thing in run.orders for run in self.runs.values())

    def settle(self, walk: Walk) -> bool:
        """For a walk that is jammed. Returns whether it is to change places at a link nearby."""
        agent, farthest = walk.agent, _FARTHEST * 2 * walk.agent.size
        if not (links := [link for link in self._world.paths.links.all if _off(agent, link) < farthest]):
            return False
        costs = PathDistance(limit=farthest).values(
            agent, [end for link in links for end in (link.a, link.b)]
        )
        costs = np.fmin(costs[::2], costs[1::2])
        nearest = np.argsort(costs)[: min(_MOST_LINKS, np.isfinite(costs).sum())].tolist()
        if any(ends_of(links[number]) in self.runs for number in nearest):  # That may free it, or it is next.
            forgive(walk)
            return True
        return any(self._begin(walk, links[number]) for number in nearest)

    def look_ahead(self, walk: Walk, link: Link) -> None:
        """For one who is about to take a link. It is best not to meet anyone at the far end."""
        time, ends = self._world.time, ends_of(link)
        if time >= self._look_at.get(ends, time):
            self._look_at = {key: at for key, at in self._look_at.items() if at > time} | {ends: time + _LOOK}
            self._begin(walk, link)

    def _begin(self, walk: Walk, link: Link) -> bool:
        agent = walk.agent
        if walk.errand or not agent.size or self._begun[walk] >= _MOST_SHUNTS or ends_of(link) in self.runs:
            return False
        reach = _off(agent, link) + _REACH * 2 * agent.size
        if not any((others := self._others(agent, link, reach)).values()):
            return False
        shunt = survey(agent, Junction(link, walk, reach), others)
        if not shunt or agent not in shunt.things:
            return False
        if shunt.reordering.has_way(shunt.stacks, shunt.things.index(agent)) or not self._start(shunt):
            return False
        self._begun[walk] += 1
        return True

    def _others(self, asker: Thing, link: Link, reach: float) -> dict[Thing, bool]:
        """The actors near a link whom the asker could run into, and whether each can be moved."""
        self._world.steering.crowd.catch_up()
        near = (
            each for end in (link.a, link.b) for each in things_near(asker, end, reach / (2 * asker.size))
        )
        return {
            each: can_move(each, asker) and not self.holds(each)
            for each in dict.fromkeys(near)
            if (each.team is not None or each.gait)
            and self._world.steering.crowd.collide(asker.slot, each.slot)
        }

    def _start(self, shunt: Shunt, plans: int = 1, last: Walk | None = None) -> bool:
        steering, ends = self._world.steering, ends_of(shunt.junction.link)
        if (moves := shunt.reordering.solve(shunt.stacks)) is None:
            self._look_at[ends] = self._world.time + DETOUR
        if moves is None or not (moves or last):
            return False
        for thing in shunt.things:
            if walk := steering.walks.get(thing.slot):
                steering.yielding.call_off(walk)
        shunt.moves = moves
        self.runs[ends] = run = Running(shunt, set(steering.queues.places), plans, last=last)
        self._give_orders(run)
        return True

    def step(self) -> None:
        for run in list(self.runs.values()):
            shunt = run.shunt
            if (
                shunt.junction.link.removed
                or shunt.asker.removed
                or not self._send(run)
                or self._is_stuck(run)
            ):
                self._end(run)
            elif not shunt.is_move_over():
                continue
            elif not (shunt.moves or shunt.mover or (run.last and not run.last.done)):
                self._end(run)
            elif run.plans < _MOST_PLANS and self._is_outdated(run):
                self._plan_again(run)
            elif not shunt.moves:
                self._finish(run)
            else:
                shunt.begin_move()
                self._give_orders(run)

    def _finish(self, run: Running) -> None:
        """The last mover gets a while to arrive, or the next shunt could fetch it back each time."""
        if mover := run.shunt.mover:
            run.shunt.mover, run.last = None, self._world.steering.walks.get(mover.slot)
            self._give_orders(run)

    def _is_stuck(self, run: Running) -> bool:
        """A ride has its own patience."""
        time, rides = self._world.time, self._world.steering.rides
        if any(thing in rides for thing in run.shunt.things):
            run.progress_at = time
            return False
        if abs((to_go := sum(row_of(thing).to_go for thing in run.orders)) - run.to_go) > run.shunt.clear / 4:
            run.to_go, run.progress_at = to_go, time
        return time > min(run.progress_at + DETOUR, run.ordered_at + _LONGEST_MOVE)

    def _is_outdated(self, run: Running) -> bool:
        """Whether someone has been sent elsewhere, or has come to take the link."""
        junction = run.shunt.junction
        return any(_goals_arm(thing, run.shunt) != arm for thing, arm in run.bound_for.items()) or any(
            place.ends == ends_of(junction.link) and junction.locate(walk.agent.position)
            for walk, place in self._world.steering.queues.places.items()
            if walk not in run.known and walk.agent not in run.orders
        )

    def _plan_again(self, run: Running) -> None:
        """Newcomers are only kept out of the way, or the first might be passed over for ever."""
        old, asker, junction = run.shunt, run.shunt.asker, run.shunt.junction
        counted = (thing for thing, body in zip(old.things, old.reordering.bodies, strict=True) if body.goal)
        owed = {thing for thing in counted if thing in run.orders}
        self._end(run)
        others = self._others(asker, junction.link, junction.reach)
        if shunt := survey(asker, junction, {**others, asker: can_move(asker, asker)}, owed):
            self._start(shunt, run.plans + 1, self._world.walk_of(old.mover) if old.mover else run.last)

    def _give_orders(self, run: Running) -> None:
        before, run.orders = run.orders, run.shunt.orders()
        for thing in before:
            if thing not in run.orders:
                self._let_go(thing)
        for thing in run.orders:
            if thing.slot not in self._world.steering.walks and can_move(thing, run.shunt.asker):
                begin_errand(thing)
        run.bound_for = {thing: _goals_arm(thing, run.shunt) for thing in run.orders}
        run.ordered_at = run.progress_at = self._world.time
        self._send(run)

    def _send(self, run: Running) -> bool:
        """Returns whether all can still obey."""
        steering, shunt = self._world.steering, run.shunt
        if not all(can_move(thing, shunt.asker) for thing in run.orders):
            return False
        for thing, bay in run.orders.items():
            if (walk := steering.walks.get(thing.slot)) is None:  # The game has stopped it.
                return False
            if self._sent.get(walk) != bay:
                self._sent[walk] = bay
                steering.routing.make_for(walk, bay)
            elif not steering.routing.has_refuge(walk):  # It has found no way there.
                return False
            whom = (each for each in (shunt.mover, *shunt.things) if each and each is not thing)
            row_of(thing).leader = next((each.slot for each in whom if not each.removed), thing.slot)
            forgive(walk)
        return True

    def _let_go(self, thing: Thing) -> None:
        steering = self._world.steering
        if (walk := steering.walks.get(thing.slot)) and self._sent.pop(walk, None):
            row_of(thing).leader = -1
            steering.routing.make_for(walk, None)
            forgive(walk)

    def _end(self, run: Running) -> None:
        del self.runs[ends_of(run.shunt.junction.link)]
        for thing in run.orders:
            self._let_go(thing)


def _goals_arm(thing: Thing, shunt: Shunt) -> int | None:
    """None if it follows another who is in the shunt, as the shunt itself moves that one."""
    walk = thing.world.walk_of(thing)
    spot = shunt.junction.locate(walk.position) if walk and walk.target.thing not in shunt.things else None
    return spot.arm if spot else None


def _off(agent: Thing, link: Link) -> float:
    return min(math.dist(agent.position, end) for end in (link.a, link.b))
