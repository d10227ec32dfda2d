"""One walk. It steers at corners and a few times a second, and cruises in between when it can."""

from __future__ import annotations

import math
from typing import Any

from behavior.movement.goal import Goal
from behavior.movement.progress import DETOUR, PATIENCE, SNAG, Progress
from behavior.movement.rechecks import Recheck, Rechecks
from behavior.movement.route import Route
from behavior.movement.side_step import LOOK, SideStep, turned
from behavior.node import FAILURE, RUNNING, SUCCESS, Status
from eqs import Thing
from eqs.base.checks import Point
from eqs.base.streams import stagger

SURVEY = 2 * LOOK
"""Seconds between checks of the route and of the result."""


class Walk:
    def __init__(self, agent: Thing, goal: Goal, node: Any, time: float) -> None:
        self.cruises_until = 0.0
        """Before this time, `cruise` may stand in for `step`."""
        self.coasts = False
        """Even `cruise` would do nothing."""
        self.trouble = ""
        """Why it failed."""
        self._agent = agent
        self._goal = goal
        self._node = node
        self._motor = agent.world.motor(agent)
        self._across = self._motor.across
        self._route = Route(agent)
        self._side_step = SideStep(agent, self._motor, node.speed)
        self._progress = Progress(agent.position, time, node.speed, goal.size)
        self._recheck: Recheck | None = None
        self._heading = (0.0, 0.0)
        self._new_goal = True
        self._snagged = False
        self._detour_until = 0.0
        self._hindered_at = -math.inf
        """When an actor was last in its way."""
        # Walkers that set out together must not do their chores in the same frames ever after.
        self._offset = stagger(agent.order) * SURVEY
        self._look_at = time
        self._survey_at = self._next_turn(time, SURVEY)

    def turn_to(self, goal: Goal) -> None:
        self._goal = goal
        self._new_goal = True
        self._drop_recheck()

    def end(self) -> None:
        self._drop_recheck()
        self._side_step.end()
        self._motor.stop()

    def cruise(self) -> bool:
        """Go on as before. False if it must `step` after all."""
        self._motor.cruise()
        followed = self._goal.followed
        return followed is None or not followed.removed

    def step(self, time: float, dt: float) -> Status:
        goal = self._goal
        self.cruises_until = 0.0
        x, y, ahead_x, ahead_y = self._motor.locate()
        if goal.moves and not goal.find():
            return self._fail(f"{goal.followed!r} was removed")
        if self._recheck is not None:
            recheck, self._recheck = self._recheck, None
            if not recheck.passed():
                return self._fail("the result is no longer valid")
        distance = goal.distance(x, y, self._across)
        if distance <= goal.near and (distance <= goal.within or self._meets(dt)):
            return SUCCESS
        if not distance < math.inf:
            return self._fail("the body or its goal is nowhere")
        if not dt:
            return RUNNING

        stalled = self._progress.seconds_stalled((x, y), time)
        if stalled >= SNAG + 2 * dt and distance <= goal.enough:
            return SUCCESS
        if self._side_step.giving_way and distance > 4 * goal.size:  # Any nearer, someone stands on the goal.
            self._detour_until = time + SNAG
        if stalled >= PATIENCE and (stalled >= DETOUR or time > self._detour_until):
            return self._fail(self._why_stuck(time, stalled))
        if (self._new_goal or time >= self._survey_at) and not self._survey(time, stalled):
            return self._fail("no way to ({:g}, {:g})".format(*goal.position))

        if self._across is None:
            self._steer_from_above(x, y, ahead_x, ahead_y, distance - goal.near, time, dt)
        else:
            across_x, across_y = self._across
            level = (goal.position[0] - ahead_x) * across_x + (goal.position[1] - ahead_y) * across_y
            if -goal.within < level * (self._heading[0] * across_x + self._heading[1] * across_y) < 0:
                level = 0.0  # To turn round for so slight an overshoot would leave it facing backwards.
            dx, dy, leg = self._aim(
                ahead_x, ahead_y, (ahead_x + across_x * level, ahead_y + across_y * level)
            )
            self._drive(dx, dy, self._node.speed, min(leg, goal.room(ahead_x, ahead_y, distance)), dt)
            if self._motor.held_up:
                self._hindered_at = time
        return RUNNING

    def _steer_from_above(
        self, x: float, y: float, ahead_x: float, ahead_y: float, to_go: float, time: float, dt: float
    ) -> None:
        goal, speed, side_step = self._goal, self._node.speed, self._side_step
        dx, dy, leg = self._aim(ahead_x, ahead_y, self._route.next_point(ahead_x, ahead_y, goal, speed * dt))
        if time >= self._look_at:
            clear = side_step.look(x, y, dx, dy, goal, to_go, dt)
            self._look_at = self._next_turn(time, LOOK if clear else LOOK / 2)
            if not clear:
                self._hindered_at = time
        if side_step.turn:
            dx, dy = turned(dx, dy, side_step.turn)
        if side_step.pace:
            speed *= side_step.pace
        else:
            leg = 0.0
        if goal.meeting:
            leg = min(leg, goal.room(ahead_x, ahead_y, to_go + goal.near))
        if self._drive(dx, dy, speed, leg, dt) and not (self._recheck and self._recheck.first):
            if goal.moves:
                to_go /= 4  # It may be coming this way, and fast.
            self.coasts = goal.followed is None and not self._motor.damped
            self.cruises_until = min(time + min(leg, to_go) / speed - dt, self._look_at)

    def _drive(self, dx: float, dy: float, speed: float, leg: float, dt: float) -> bool:
        if self._node.face and (dx or dy):
            self._agent.facing = math.atan2(dy, dx)
        return self._motor.drive(dx, dy, speed, leg, dt)

    def _aim(self, x: float, y: float, point: Point) -> tuple[float, float, float]:
        """The heading from (x, y) to the point, and how far to go along it."""
        self._progress.aim = point
        dx, dy = point[0] - x, point[1] - y
        leg = math.hypot(dx, dy)
        if leg < 5e-4 * self._goal.size:  # The direction of so short a leg is noise.
            return *self._heading, 0.0
        self._heading = dx, dy = dx / leg, dy / leg
        return dx, dy, leg

    def _meets(self, dt: float) -> bool:
        goal = self._goal
        if goal.thing is None or goal.thing.removed:
            return False
        return self._motor.gap(goal.thing) <= max(self._node.speed * dt, goal.meeting - goal.contact)

    def _survey(self, time: float, stalled: float) -> bool:
        """Have the result checked, and plan again if need be. False if there is no way."""
        goal, route = self._goal, self._route
        due = time >= self._survey_at
        self._new_goal = False
        if due:
            self._survey_at = self._next_turn(time, SURVEY)
            if self._node.recheck and goal.result is not None:
                self._recheck = Recheck(self._agent.world.shared(Rechecks), goal.result, self._wake)
        if self._across is not None:
            return True
        was_snagged, self._snagged = self._snagged, stalled >= SNAG
        if (
            (self._snagged and not was_snagged)
            or not route.leads_to(goal)
            or (due and route.scenery_changed())
        ):
            self._look_at = time
            return route.plan(goal)
        return True

    def _next_turn(self, time: float, period: float) -> float:
        return time + period - (time - self._offset) % period

    def _wake(self) -> None:
        self.cruises_until = 0.0

    def _drop_recheck(self) -> None:
        if self._recheck is not None:
            self._recheck.withdraw()
            self._recheck = None

    def _why_stuck(self, time: float, stalled: float) -> str:
        stuck = f"no progress for {'three seconds' if stalled >= DETOUR else 'a second'}"
        return f"{stuck}: an actor stands in the way" if time - self._hindered_at < PATIENCE / 2 else stuck

    def _fail(self, trouble: str) -> Status:
        self.trouble = trouble
        return FAILURE
