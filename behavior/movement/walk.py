"""One walk, tick by tick: arriving, making progress, and looking about now and then."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from behavior.movement.goal import Goal
from behavior.movement.rechecks import Recheck, Rechecks
from behavior.movement.route import Route
from behavior.movement.side_step import LOOK, SideStep, turned
from behavior.status import FAILURE, RUNNING, SUCCESS, Status
from eqs import Thing

if TYPE_CHECKING:
    from behavior.movement.move_to import MoveTo

SURVEY = 0.25
"""Seconds between checks of the route and of the result."""
SNAG = 0.3
"""Seconds without progress after which it settles for near enough, or plans again."""
PATIENCE = 1.0
"""Seconds without progress after which it fails."""
DETOUR = 3.0
"""The same, while it makes its way round other actors, unless they stand on the goal."""
CRAWL = 0.05
"""Gaining less ground than this share of the speed is no progress."""

_GOLDEN = (math.sqrt(5) - 1) / 2


class Walk:
    def __init__(self, agent: Thing, goal: Goal, node: MoveTo, time: float) -> None:
        self.agent = agent
        self.goal = goal
        self.node = node
        self.motor = agent.world.motor(agent)
        self.side_step = SideStep(agent, self.motor, node.speed)
        self.route = Route(agent) if self.motor.across is None else None
        self.trouble = ""
        """Why it failed."""
        self.coasts_until = 0.0
        """Before this time, `step` would change nothing."""
        self._recheck: Recheck | None = None
        self._new_goal = True
        self._heading = (0.0, 0.0)
        self._position = agent.position
        self._gained = 0.0
        self._progress_at = time
        self._snagged = False
        # Walkers that set out together must not do their chores in the same frames ever after.
        self._phase = agent.order * _GOLDEN % 1
        self._look_at = time
        self._survey_at = self._next_turn(time, SURVEY)

    def turn_to(self, goal: Goal) -> None:
        self.goal = goal
        self._new_goal = True
        self._drop_recheck()

    def end(self) -> None:
        self._drop_recheck()
        self.side_step.end()
        self.motor.stop()

    def step(self, time: float, dt: float) -> Status:
        goal, speed, route = self.goal, self.node.speed, self.route
        x, y, ahead_x, ahead_y = self.motor.locate()
        was_at = goal.position
        if goal.moves and not goal.find():
            return self._fail(f"{goal.followed!r} was removed")
        if self._recheck is not None:
            recheck, self._recheck = self._recheck, None
            if not recheck.passed():
                return self._fail("the result is no longer valid")
        goal_x, goal_y = goal.position
        distance = math.hypot(goal_x - x, goal_y - y) if route else self._distance_from_the_side(x, y)
        if distance <= goal.near and (distance <= goal.within or self._meets(speed * dt)):
            return SUCCESS
        if not distance < math.inf:
            return self._fail("the body is nowhere")
        if not dt:
            return RUNNING

        stalled = self._seconds_stalled(x, y, time)
        if stalled >= SNAG + 2 * dt and distance <= goal.enough:
            return SUCCESS
        if stalled >= PATIENCE and not (
            stalled < DETOUR and self.side_step.turn and distance > 4 * goal.size
        ):
            return self._fail("no progress for a second")
        if (self._new_goal or time >= self._survey_at) and not self._survey(time, stalled):
            return self._fail(f"no way to ({goal_x:g}, {goal_y:g})")

        to_x, to_y = route.next_point(ahead_x, ahead_y, goal, speed * dt) if route else goal.position
        dx, dy, leg = self._aim(to_x - ahead_x, to_y - ahead_y)
        if route:
            side_step = self.side_step
            if time >= self._look_at:
                self._look_at = self._next_turn(time, LOOK)
                side_step.look(x, y, dx, dy, goal, distance - goal.near, dt)
            if side_step.turn:
                dx, dy = turned(dx, dy, side_step.turn)
            elif side_step.pace < 1:
                leg = min(leg, side_step.pace * speed * dt)
        if self.node.face and (dx or dy):
            self.agent.facing = math.atan2(dy, dx)
        if distance > goal.meeting > 0 and goal.position == was_at:
            leg = min(leg, max(0.0, math.hypot(goal_x - ahead_x, goal_y - ahead_y) - goal.contact))

        if self.motor.drive(dx, dy, speed, leg, dt) and route and not goal.moves and self._recheck is None:
            clear = min(leg, distance - goal.near) / speed - 2 * dt
            self.coasts_until = min(time + clear, self._look_at)
        else:
            self.coasts_until = 0.0
        return RUNNING

    def _fail(self, trouble: str) -> Status:
        self.trouble = trouble
        return FAILURE

    def _next_turn(self, time: float, period: float) -> float:
        return time + period * (1 - (time / period - self._phase) % 1)

    def _distance_from_the_side(self, x: float, y: float) -> float:
        """The level distance, for a point that is about at the body's height: on the floor, say."""
        goal = self.goal
        dx, dy = goal.position[0] - x, goal.position[1] - y
        if goal.followed is not None or self.motor.across is None:
            return math.hypot(dx, dy)
        across_x, across_y = self.motor.across
        height = abs(dx * across_y - dy * across_x)
        return max(abs(dx * across_x + dy * across_y), height - 2 * goal.size)

    def _meets(self, stride: float) -> bool:
        thing = self.goal.thing
        if thing is None or thing.removed:
            return False
        return self.motor.gap(thing) <= max(stride, self.goal.meeting - self.goal.contact)

    def _seconds_stalled(self, x: float, y: float, time: float) -> float:
        """Progress is ground gained along the heading, so chasing what runs away counts too."""
        (last_x, last_y), (dx, dy) = self._position, self._heading
        self._position = x, y
        gained = self._gained + (x - last_x) * dx + (y - last_y) * dy
        if gained >= CRAWL * PATIENCE * self.node.speed:
            self._gained = 0.0
            self._progress_at = time
            self._snagged = False
            return 0.0
        self._gained = max(gained, -self.goal.size)  # A knock-back need not be made good in time.
        return time - self._progress_at

    def _survey(self, time: float, stalled: float) -> bool:
        """Have the result checked, and plan again if need be. False if there is no way."""
        goal = self.goal
        due = time >= self._survey_at
        self._new_goal = False
        if due:
            self._survey_at = self._next_turn(time, SURVEY)
            if self.node.recheck and goal.result is not None:
                self._recheck = self.agent.world.shared(Rechecks).ask(goal.result)
        if self.route is None:
            return True
        snagged = stalled >= SNAG and not self._snagged
        self._snagged |= snagged
        if snagged or not self.route.leads_to(goal) or (due and self.route.scenery_changed()):
            self._look_at = time
            return self.route.plan(goal)
        return True

    def _aim(self, dx: float, dy: float) -> tuple[float, float, float]:
        """The heading for that offset, and how far to go along it."""
        across = self.motor.across
        if across is not None:
            level = dx * across[0] + dy * across[1]
            dx, dy = across[0] * level, across[1] * level
        leg = math.hypot(dx, dy)
        if leg < 5e-4 * self.goal.size:  # The direction of so short a leg is noise.
            return *self._heading, 0.0
        self._heading = dx, dy = dx / leg, dy / leg
        return dx, dy, leg

    def _drop_recheck(self) -> None:
        if self._recheck is not None:
            self._recheck.withdraw()
            self._recheck = None
