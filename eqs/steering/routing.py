"""Getting each walk a route, and another when its goal, the scenery or the prices change."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from eqs.base.checks import Point
from eqs.navigation import pricing
from eqs.navigation.links import Link
from eqs.navigation.route import WALK, Route, Status, distances_to_line
from eqs.navigation.trip import Prices, Trip
from eqs.parts.measures.prices import prices_for
from eqs.scheduling.orders import RouteOrder
from eqs.steering.crowd import Crowd
from eqs.steering.following import DRIFT
from eqs.steering.jams import DESPAIR, DETOUR
from eqs.steering.table import LINKED, PLANNING, WALKING
from eqs.steering.walk import Walk
from eqs.things.gait import Gait
from eqs.things.thing import Thing
from eqs.things.walkers import walker_of

if TYPE_CHECKING:
    from eqs.world import World

_MOST_STRAIGHT = 256
"""Walks that one update tries a straight line for. That costs a fraction of a search, and is outside the budget."""
_MOST_DETOURS = 12
"""Round actors. Any more earn a walk no more patience, so that it ends."""
_BERTH = 0.04
"""In radii: how far a route keeps off actors. A walker never touches one, so a gap of just its width is too tight."""
_SAME_WAY = 0.5
"""A new walk keeps to the last one's route until it has its own, if their goals are this share of the way apart."""
_REPRICE = 1.2
"""Seconds between searches for a cheaper route over priced ground."""
_BETTER = 0.85
"""A priced route is left only for one that costs this share of it, so that nobody dithers."""


@dataclass(slots=True)
class Plan:
    """What is known of one walk's way."""

    gait: Gait | None
    orders: tuple[RouteOrder, ...] = ()
    """One for each stretch between waypoints, while they are being served."""
    optional: bool = False
    """The walk may keep its route, if what is ordered is no better."""
    waypoints: int = 0
    """How many it had yet to pass, when those were placed."""
    ordered_at: float = 0.0
    doubted_at: float = math.inf
    """When a search first failed that may have done so only because its ends were on the move."""
    around: tuple[Thing, ...] = ()
    squeezes: bool = False
    """It gives those no berth, as that would leave no way."""
    shut: tuple[Thing | Link, ...] = ()
    at_exit: Thing | None = None
    """What stood on the far end of the last of those, if that is a link."""
    refuge: Point | None = None
    """Where it goes instead, while it makes way under gravity."""
    barred: bool = False
    """What is ordered goes round something new, or is a new walk's, so progress counts afresh."""
    inherited: bool = False
    """What is ordered leads to the last walk's goal, so a failure says nothing of this one's."""
    detours: int = 0
    trip: Trip | None = None
    """What its route was planned for; None for a straight one."""
    region: tuple[Point, float] = ((0.0, 0.0), 0.0)
    revision: int = 0
    layout: int = 0
    cost: float = math.inf
    """Of the rest of a priced route, at the last survey."""
    reprice_at: float = 0.0


class Routing:
    def __init__(self, world: World, crowd: Crowd) -> None:
        self._world, self._crowd = world, crowd
        self._plans: dict[Walk, Plan] = {}
        self.wanting: dict[Walk, None] = {}
        self._owners: dict[RouteOrder, Walk] = {}

    def begin(self, walk: Walk) -> None:
        self._plans[walk] = Plan(walk.agent.gait)
        self._crowd.rows[walk.agent.slot].waypoints = len(walk.target.waypoints)
        self.want(walk)

    def hand_over(self, last: Walk, walk: Walk) -> bool:
        """Let a walk go on with the route of the last, if that led about the same way. Returns whether it does.

        To begin afresh at each order, as from a chasing tree, it would never find that it is held up, and would
        stand whenever its route is late.
        """
        row, plan = self._crowd.rows[walk.agent.slot], self._plans[last]
        free = not (last.errand or last in self._world.steering.doors.knocks)
        alike = plan.gait is walk.agent.gait and _terms(last) == _terms(walk) and not walk.target.waypoints
        if row.grounded:  # A place nearby may be on another floor, and jumps depend on the speed.
            repeats, near = self._still_serves(walk) and not row.waypoints and last.speed == walk.speed, False
        else:
            moved = math.dist(last.position, walk.position)
            repeats = moved < 0.1 * row.radius and row.waypoints <= row.swapping  # A passing place is kept.
            near = moved < _SAME_WAY * math.dist(walk.agent.position, walk.position) and not row.waypoints
        if not (row.state in (PLANNING, WALKING) and free and alike and (repeats or near)):
            return False
        self._plans[walk] = self._plans.pop(last)
        self._owners.update((order, walk) for order in plan.orders if order in self._owners)
        if last in self.wanting:
            self.wanting[walk] = self.wanting.pop(last)
        walk.route, walk.searched = last.route, last.searched
        if repeats:
            walk.target = walk.target._replace(waypoints=last.target.waypoints)
        elif row.ordered and plan.orders:  # A long search would never end, if each order began it again.
            plan.inherited = True
        else:
            self._set_course(walk)
            plan.barred, plan.detours = True, 0
        return True

    def turn(self, walk: Walk) -> None:
        """For a walk that has a new goal."""
        plan, row = self._plans[walk], self._crowd.rows[walk.agent.slot]
        direct = not (walk.target.waypoints or row.waypoints) and (walk.route or plan.orders)
        # A goal that creeps must not restart its search in every frame, or it would never be served.
        if not (direct and self._still_serves(walk)):
            self._set_course(walk)

    def _still_serves(self, walk: Walk) -> bool:
        """Whether its goal is near enough to the one that its agent's route was planned for."""
        row = self._crowd.rows[walk.agent.slot]
        moved = math.dist(walk.position, (row.planned_x, row.planned_y))
        return bool(moved <= max(row.radius, DRIFT * math.dist(walk.position, walk.agent.position)))

    def _set_course(self, walk: Walk) -> None:
        plan, row = self._plans[walk], self._crowd.rows[walk.agent.slot]
        if walk.route:
            self._crowd.points["waypoint"][row.first : row.last] = 0
        plan.around, plan.shut, plan.squeezes = (), (), False
        row.waypoints, row.swapping, row.progress_at = (
            len(walk.target.waypoints),
            False,
            self._world.time,
        )
        self.follow_goal(walk)

    def follow_goal(self, walk: Walk) -> None:
        """For one whose goal has moved away from its route."""
        self._crowd.rows[walk.agent.slot].least_to_go = math.inf
        self.want(walk)

    def regait(self, walk: Walk) -> None:
        """For one whose gait has been assigned. From above, its pace has no say in its route."""
        plan, gait = self._plans[walk], walk.agent.gait
        old, plan.gait = plan.gait, gait
        names = ("layers", "avoid", "uses", "flies", "turn_rate")
        alike = old and gait and all(getattr(old, name) == getattr(gait, name) for name in names)
        if not alike or self._crowd.rows[walk.agent.slot].grounded:
            self.want(walk)

    def want(self, walk: Walk) -> None:
        """Have a route found, from the next update on."""
        self._withdraw(self._plans[walk])
        self.wanting[walk] = None
        self._crowd.rows[walk.agent.slot].ordered = True

    def end(self, walk: Walk) -> None:
        if plan := self._plans.pop(walk, None):  # Or it has been handed over.
            self.wanting.pop(walk, None)
            self._withdraw(plan)
            self._crowd.forbid(walk.agent.slot, ())

    def go_round(self, walk: Walk, actors: list[Thing]) -> None:
        """Look for a way that passes none of the actors, who will not move."""
        plan = self._plans[walk]
        new = [actor for actor in actors if actor not in plan.around]
        if new or (actors and not plan.orders and _is_astray(walk)):
            plan.around += tuple(new)
            plan.barred, plan.detours = plan.detours < _MOST_DETOURS, plan.detours + 1
            self._order(walk, optional=False)

    def make_for(self, walk: Walk, refuge: Point | None, *around: Thing) -> None:
        """Send a walk to a refuge, round some actors; or with None, to its goal again."""
        plan = self._plans[walk]
        plan.refuge, plan.around = refuge, around
        self.want(walk)

    def has_refuge(self, walk: Walk) -> bool:
        return self._plans[walk].refuge is not None

    def reprice(self, walk: Walk) -> None:
        """For a walk that now avoids something else."""
        plan, row = self._plans[walk], self._crowd.rows[walk.agent.slot]
        if plan.trip is not None and row.priced:
            plan.reprice_at = 0.0
        elif not row.ordered:
            self.want(walk)

    def past_link(self, walk: Walk) -> None:
        """Go on from a link's far end."""
        row = self._crowd.rows[walk.agent.slot]
        row.state, row.ordered = WALKING, walk in self.wanting or bool(self._plans[walk].orders)

    def shut(self, walk: Walk, way: Thing | Link, at_exit: Thing | None) -> None:
        plan = self._plans[walk]
        plan.shut, plan.at_exit, plan.around, plan.barred = (*plan.shut, way), at_exit, (), True
        self.want(walk)

    def place_orders(self) -> list[Walk]:
        """Before the budget is spent. Returns the walks that needed no search, and have a new route."""
        straight = []
        self._crowd.catch_up()
        for walk in list(islice(filter(self._may_order, self.wanting), _MOST_STRAIGHT)):
            row, plan = self._crowd.rows[walk.agent.slot], self._plans[walk]
            del self.wanting[walk]
            gait, goal = walk.agent.gait, walk.position
            plain = not (row.priced or row.waypoints or plan.around or (gait and gait.uses.pairs))
            row.planned_x, row.planned_y = goal
            if plain and not row.grounded and self._crowd.sees_goal(walk.agent.slot):
                start, plan.trip, walk.searched = (row.x, row.y), None, False
                self._crowd.lay(
                    walk, Route(np.array((*start, *goal)).reshape(2, 2), math.dist(start, goal)), None
                )
                straight.append(walk)
            else:
                self._order(walk, optional=False)
        return straight

    def _may_order(self, walk: Walk) -> bool:
        """Not on a link, nor in a flight from which it has already searched in vain."""
        row = self._crowd.rows[walk.agent.slot]
        lands_first = row.aloft and 0 <= self._world.time - self._plans[walk].doubted_at < DESPAIR
        return row.state != LINKED and not lands_first

    def _order(self, walk: Walk, optional: bool) -> None:
        plan, target, row = self._plans[walk], walk.target, self._crowd.rows[walk.agent.slot]
        self._withdraw(plan)
        plan.optional, plan.waypoints, plan.ordered_at = optional, row.waypoints, self._world.time
        row.ordered = not optional
        is_scenery = target.thing is not None and target.thing.team is None
        goal = target.thing if target.thing and (target.follows or is_scenery) else target.position
        stops = () if plan.refuge else target.waypoints[len(target.waypoints) - plan.waypoints :]
        ends: list[Point | Thing] = [*stops, plan.refuge or goal]
        # From the side, a thing on the floor above may be as near as one that it touches.
        enough = row.within if row.grounded and target.thing else row.enough
        # Among others it steers as the disc that holds it, whatever its outline.
        berth = _BERTH * row.radius + (0.0 if row.grounded else row.radius - row.inner_radius)
        for start, end in zip([None, *stops], ends, strict=True):
            order = RouteOrder(
                walk.agent,
                end,
                start=start,
                avoid=walk.avoid,
                speed=walk.speed,
                partial=walk.partial and not plan.around,
                within=0.99 * (enough if end is goal else row.radius),
                around=plan.around,
                berth=berth if plan.around and not plan.squeezes else 0.0,
                shut=plan.shut,
                recalled=target.thing if end is goal else None,
            )
            plan.orders += (order,)
            self._owners[order] = walk
            self._world.scheduler.order(order)

    def _withdraw(self, plan: Plan) -> None:
        for order in plan.orders:
            self._owners.pop(order, None)
            self._world.scheduler.withdraw(order)
        plan.orders, plan.inherited = (), False

    def served(self) -> list[Walk]:
        """After the budget is spent: the walks whose orders are all in."""
        if not (orders := self._world.scheduler.take_planned()):
            return []
        walks = [self._owners.pop(order, None) for order in orders]
        return [
            walk for walk in dict.fromkeys(walks) if walk and all(o.done for o in self._plans[walk].orders)
        ]

    def adopt(self, walk: Walk) -> str:
        """Put a walk on the route that it ordered, unless its own is better. Returns why it cannot go on, if so."""
        plan, row = self._plans[walk], self._crowd.rows[walk.agent.slot]
        orders, plan.orders, row.ordered = plan.orders, (), False
        route, waypoints = _joined(orders)
        gone_on = plan.waypoints != row.waypoints or row.state == LINKED
        if gone_on or (plan.inherited and route.status is not Status.FOUND):
            self.want(walk)
            return ""
        if not len(route.points) and plan.refuge:
            self.make_for(walk, None)
            return ""
        if not len(route.points) and plan.around and not plan.squeezes:
            plan.squeezes = True
            self._order(walk, plan.optional)
            return ""
        if not len(route.points) and plan.around:  # It may yet get by, or they may move.
            plan.around, plan.barred, plan.detours = (), False, plan.detours - 1
            if plan.optional or row.blocker < 0:
                self.want(walk)
            return ""
        if plan.optional and (row.state != WALKING or row.door >= 0 or self._keeps(walk, route)):
            return ""
        if (trip := orders[-1].trip) is None:
            return "the body or its goal is nowhere"
        if not len(route.points) and self._is_doubtful(walk, orders):
            plan.doubted_at = min(plan.doubted_at, self._world.time)
            self.want(walk)
            return ""
        if not len(route.points):
            return self.why_short(walk, route)
        plan.doubted_at = math.inf
        self._forbid(walk, trip.prices)
        goal = trip.goals.item(0)[:2]
        row.planned_x, row.planned_y = walk.position if plan.refuge else goal
        to_go = row.to_go
        self._crowd.lay(walk, route, waypoints)
        row.detours = bool(plan.around)
        if plan.barred:
            plan.barred, row.least_to_go, row.stalled, row.progress_at = (
                False,
                math.inf,
                0.0,
                self._world.time,
            )
        elif plan.optional:  # A longer way is no step back, unless it has been pushed off its own.
            row.least_to_go += max(row.to_go - to_go, 0.0)
        # A way that opens further out than this is longer than the one that it has.
        middle = (trip.start[0] + goal[0]) / 2, (trip.start[1] + goal[1]) / 2
        reach = (
            route.cost / 2 + trip.walker.size if route.status is Status.FOUND and not waypoints else math.inf
        )
        plan.trip, plan.region, plan.cost, walk.searched = trip, (middle, reach), route.cost, True
        plan.reprice_at = self._world.time + _REPRICE
        plan.revision, plan.layout = self._revision(plan), self._layout(plan)
        return ""

    def _is_doubtful(self, walk: Walk, orders: Sequence[RouteOrder]) -> bool:
        """Whether a search may have failed only because an end was in the air, or had left its place meanwhile."""
        plan, row, time = self._plans[walk], self._crowd.rows[walk.agent.slot], self._world.time
        if not row.grounded:
            return False
        if row.aloft or row.aloft_at > plan.ordered_at:
            return time - plan.doubted_at < DESPAIR
        first, last = orders[0].trip, orders[-1].trip
        assert first is not None and last is not None
        moved = first.start != walk.agent.position or last.goals.item(0)[:2] != walk.position
        return moved and row.unsteady_at > plan.ordered_at and time - plan.doubted_at < DETOUR

    def why_short(self, walk: Walk, route: Route) -> str:
        """Why a route does not get there."""
        why = "no way to ({:g}, {:g})".format(*walk.position)
        if shut := self._plans[walk].shut:
            why, at_exit = f"{why}: {shut[-1]!r} stayed shut", self._plans[walk].at_exit
            return f"{why}, as {at_exit!r} is on its far end" if at_exit else why
        gait, grounded = walk.agent.gait, self._crowd.rows[walk.agent.slot].grounded
        if grounded and route.status is Status.NO_WAY and gait and walk.speed and walk.speed < gait.speed:
            return f"{why} at a speed of {walk.speed:g}: jumps and drops go less far than at the gait's {gait.speed:g}"
        return why if route.status in (Status.NO_WAY, Status.FOUND) else f"{why}: {route.status.value}"

    def _keeps(self, walk: Walk, new: Route) -> bool:
        old, trip = walk.route, self._plans[walk].trip
        assert old is not None and trip is not None
        if not self._crowd.rows[walk.agent.slot].priced or old.status is not Status.FOUND:
            return False
        if not self._world.paths.is_open(old, walk.leg, trip.walker):
            return False
        cost = self._cost(walk)
        return cost < math.inf and not (new.status is Status.FOUND and new.cost < _BETTER * cost)

    def worth_surveying(self, walks: list[Walk]) -> Iterator[Walk]:
        """Leaves out, at little cost, those for whom nothing can have changed."""
        revisions: dict[float, int] = {}
        for walk in walks:
            plan = self._plans.get(walk)
            if plan is not None and plan.trip is not None:
                priced = plan.trip.prices or walk.avoid.pairs
                if (size := plan.trip.walker.size) not in revisions:
                    revisions[size] = self._revision(plan)
                if priced or plan.revision != revisions[size]:
                    yield walk

    def survey(self, walk: Walk) -> None:
        """Order another route, if the scenery round this one or the price of the ground may have changed."""
        plan, row = self._plans[walk], self._crowd.rows[walk.agent.slot]
        if plan.orders or row.ordered or row.state != WALKING or row.door >= 0:
            return
        stale = False
        if plan.revision != (revision := self._revision(plan)):
            layout = self._layout(plan)
            stale = layout != plan.layout or self._may_use_others(walk)
            plan.revision, plan.layout = revision, layout
        if row.priced and not stale:
            last, plan.cost = plan.cost, self._cost(walk)
            could_gain = math.dist(walk.agent.position, walk.position) < _BETTER * plan.cost
            stale = could_gain and (plan.cost > last or self._world.time >= plan.reprice_at)
        if stale:
            plan.reprice_at = self._world.time + _REPRICE
            self._order(walk, optional=True)

    def _may_use_others(self, walk: Walk) -> bool:
        """Whether its gait's doors have changed, or it has links, which may lead anywhere."""
        plan, gait = self._plans[walk], walk.agent.gait
        if plan.trip is None or gait is None or not gait.uses.pairs:
            return False
        then, now = plan.trip.walker, walker_of(walk.agent, shut=plan.shut)
        return bool(then.links or now.links or (now.doors is not then.doors and now.doors != then.doors))

    def _forbid(self, walk: Walk, prices: Prices | None) -> None:
        zones = () if prices is None else prices.zones()
        self._crowd.forbid(walk.agent.slot, tuple(core for core, weight in zones if weight == math.inf))

    def _cost(self, walk: Walk) -> float:
        assert walk.route is not None
        agent, spacing = walk.agent, self._crowd.rows[walk.agent.slot].radius
        prices = prices_for(agent, walk.avoid)
        self._forbid(walk, prices)  # A zone may have moved.
        return pricing.cost_from(walk.route, walk.leg, agent.position, prices, spacing)

    def _revision(self, plan: Plan) -> int:
        assert plan.trip is not None
        return self._world.paths.revision(plan.trip.walker.size)

    def _layout(self, plan: Plan) -> int:
        assert plan.trip is not None
        walker = plan.trip.walker
        return self._world.paths.layout(*plan.region, walker._replace(around=()) if walker.around else walker)


def _is_astray(walk: Walk) -> bool:
    """Whether it is off the leg that it is on, as when it has been thrown, or jostled in between two."""
    if walk.route is None:
        return False
    leg = walk.route.points[walk.leg : walk.leg + 2]
    return bool(distances_to_line(np.array([walk.agent.position]), leg).item() > _BERTH * walk.agent.size)


def _terms(walk: Walk) -> tuple[object, ...]:
    """What its route depends on, beside the gait and the goal's place."""
    return walk.target.thing, walk.target.follows, walk.within, walk.avoid, walk.partial


def _joined(orders: Sequence[RouteOrder]) -> tuple[Route, list[int]]:
    """One route from all the stretches, up to the first that falls short; and which of its points are waypoints."""
    routes: list[Route] = []
    for order in orders:
        if order.error is not None:
            raise order.error
        assert order.route is not None
        if not len(order.route.points):
            return order.route, []
        routes.append(order.route)
        if order.route.status is not Status.FOUND:
            break
    if len(routes) == 1:
        return routes[0], []
    points = np.vstack([routes[0].points[:1], *(each.points[len(each.points) > 1 :] for each in routes)])
    legs = [leg for each in routes for leg in each.legs or [WALK]]
    ends = np.cumsum([len(each.legs) or 1 for each in routes[:-1]]).tolist()
    return Route(points, sum(each.cost for each in routes), routes[-1].status, legs), ends
