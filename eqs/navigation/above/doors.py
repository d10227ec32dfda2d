"""Marking where a route passes the solid things that its walker uses."""

from itertools import groupby

import numpy as np

from eqs.navigation.above.terrain import Terrains
from eqs.navigation.route import WALK, Kind, Leg, Route
from eqs.navigation.trip import NO_DOORS, Walker


def through_doors(terrains: Terrains, route: Route, walker: Walker) -> Route:
    """With a leg that uses each door, from where the walker first touches it. Later legs in the doorway name it too."""
    if not walker.doors or not len(route.points):
        return route
    touches: list[tuple[float, int]] = []
    within: dict[float, Leg] = {}
    crossings = sorted(terrains.crossings(route.points, walker._replace(doors=NO_DOORS)))
    for body, spans in groupby(crossings, lambda crossing: int(crossing[0])):
        left = -1.0
        for _, enter, leave in spans if body in walker.doors else ():
            number = min(int(enter), len(route.legs) - 1)
            if route.legs[number].kind is Kind.WALK:
                touches += [(enter, body)] * (enter > left)
                within[enter], left = Leg(Kind.WALK, body), max(left, leave)
    touches.sort(reverse=True)
    points, legs = [route.points[0]], []
    for number, leg in enumerate(route.legs):
        here, there, at = route.points[number], route.points[number + 1], float(number)
        leg = within.get(number, leg)
        while touches and touches[-1][0] < number + 1:
            enter, body = touches.pop()
            if enter > at or leg.kind is Kind.USE:
                points.append(here + (there - here) * (enter - number))
                legs.append(leg)
            leg, at = Leg(Kind.USE, body), enter
        if leg.slot >= 0 and (past := _past(crossings, leg.slot, number)) < 1:
            points.append(here + (there - here) * past)
            legs.append(leg)
            leg = WALK
        points.append(there)
        legs.append(leg)
    return Route(np.array(points), route.cost, route.status, legs)


def _past(crossings: list[list[float]], body: int, leg: int) -> float:
    """The share of a leg after which it has left a body."""
    return max(leave - leg for slot, enter, leave in crossings if slot == body and int(enter) == leg)
