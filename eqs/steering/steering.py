"""A world's walks: how each begins and ends, and the order of things in an update."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from eqs.base.callbacks import Errors, Listeners, raise_first
from eqs.base.checks import Point
from eqs.navigation.route import Kind, Status
from eqs.steering import hindrances, passages, swapping, table
from eqs.steering.crowd import Crowd
from eqs.steering.dead_ends import DeadEnds
from eqs.steering.doors import Doors
from eqs.steering.goal import Goal, read_goal
from eqs.steering.link_queues import LinkQueues
from eqs.steering.motors import Motors
from eqs.steering.rides import Ride, ride_under_way, watch_ride
from eqs.steering.routing import Routing
from eqs.steering.side_rest import Resting
from eqs.steering.side_shunting import Shunting
from eqs.steering.side_view import SideView
from eqs.steering.side_yielding import Yielding
from eqs.steering.surveys import SurveySchedule, no_longer_valid
from eqs.steering.table import BRAKING, IDLE, LINKED, WALKING, Walkers
from eqs.steering.walk import Walk, Wish
from eqs.things.gait import Gait
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

_CANCELLED, _UNGAITED = "it was cancelled", "its gait was taken away"
_WEIGHTLESS = 0.0, 0.0
_plain_gait = functools.lru_cache(maxsize=64)(Gait)


class Steering:
    """`prepare` and `step` are the two halves of an update. Routes are planned between them.

    An error in the game's code is kept until the work in hand is done, and then raised.
    """

    def __init__(self, world: World, motors: Motors) -> None:
        self.walks: dict[int, Walk] = {}
        """Those under way, by their agents' slots."""
        self.on_failure = Listeners()
        """Called with each walk that ends short of its goal, unless the game ended it."""
        self.deferred: list[Callable[[], object]] = []
        """To be called when the next update begins."""
        self.motors = motors
        self.crowd = Crowd(world, motors)
        self.routing = Routing(world, self.crowd)
        # The few walks that need Python in every update.
        self.queues = LinkQueues(world)
        self.linked: dict[Walk, Thing | None] = {}
        """Those that wait at a link's start or began a ride, and what they have called for to clear its far end."""
        self.rides: dict[Thing, Ride] = {}
        self.yielding = Yielding(world)
        self.shunting = Shunting(world)
        self.doors = Doors(world)
        self.dead_ends = DeadEnds(world)
        self._driven: dict[Walk, Callable[[Thing, Wish], object]] = {}
        self._moving_goals: dict[Walk, None] = {}
        self.huddles: dict[int, tuple[Point, int]] = {}
        """Where each rests that arrived as near as others allowed, and how many of those were nearer."""
        self._world = world
        self._side = SideView(world, self.crowd)
        self._resting = Resting(world, self.crowd)
        self._braking: dict[int, Thing] = {}
        self._landing: dict[Thing, Callable[[Thing, Wish], object]] = {}  # Of those, the driven ones.
        self._hovering: set[int] = set()  # The slots of the flyers, which are held up between walks too.
        self._watchers: dict[Thing, dict[Walk, None]] = {}  # Who meets or faces each thing.
        self._surveys = SurveySchedule()
        self._lost_a_thing = False  # Then the next update has much to catch up with.
        self._stepped_at = -math.inf
        self._errors: Errors = []
        self._answers: dict[int, Callable[[Walk], object]] = {
            table.ARRIVED: self.end,
            table.NEEDS_ROUTE: self.routing.follow_goal,
            table.STRAYED: self.replan,
            table.AT_LEG: passages.use,
            table.AT_END: self.reach_end,
            table.BLOCKED: hindrances.go_round,
            table.STUCK: self._give_up,
            table.JAMMED: self.yielding.settle,
            table.HUDDLED: hindrances.huddle,
            table.LEADS: swapping.settle,
            table.CORNERS: swapping.let_out,
            table.NEEDS_MAP: hindrances.map_prices,
        }

    @property
    def walkers(self) -> Walkers:
        return self.crowd.walkers

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "deferred": [], "_errors": []}

    # What the game asks for.

    def start(self, walk: Walk) -> Walk:
        """Begin a walk, in place of its agent's last. Bad input changes nothing."""
        agent, known = walk.agent, len(self._errors)
        if walk.speed is None and agent.gait is None:
            raise TypeError(f"speed is needed, as {agent!r} has no gait: give it one, such as Gait(speed=3)")
        huddled = agent.slot in self.huddles and hindrances.is_still_huddled(walk)
        self.begin(walk)
        if walk.target.follows and walk.target.given.removed:
            self.end(walk, f"{walk.goal!r} was removed")
        elif huddled:
            hindrances.join_huddle(walk)
        elif agent not in self.rides and self.crowd.is_at_goal(walk):
            self.end(walk)
        self._raise_since(known)
        return walk

    def turn(self, walk: Walk, goal: Goal) -> None:
        """Give a walk another goal."""
        if walk.done:
            walk.target = goal
        elif goal.follows and goal.given.removed:
            self.cancel(walk, f"{goal.given!r} was removed")
        else:
            row = self.crowd.rows[walk.agent.slot]
            if math.dist(goal.position, (row.goal_x, row.goal_y)) > row.radius:  # An order is no trembling.
                row.turned_at = -math.inf
            self._unwatch(walk)
            walk.target = goal
            self._watch(walk)
            self.routing.turn(walk)

    def adjust(self, walk: Walk, name: str, value: Any) -> None:
        """Change one part of how a walk goes."""
        if value == getattr(walk.manner, name):
            return
        manner = walk.manner._replace(**{name: value})
        if walk.done:
            walk.manner = manner
            return
        self._unwatch(walk)
        walk.manner = manner
        self._watch(walk)
        if name == "avoid":
            self.routing.reprice(walk)
        elif name in ("within", "partial"):  # They say where its route may end.
            self.routing.want(walk)

    def cancel(self, walk: Walk, reason: str = _CANCELLED) -> None:
        known = len(self._errors)
        if not walk.done:
            self.end(walk, reason)
        self._raise_since(known)

    def cancel_all(self) -> None:
        """For a load. The game may put its bodies back before or after it."""
        for walk in list(self.walks.values()):
            self.cancel(walk)
        for agent in list(self._landing):
            self.halt(self._braking.pop(agent.slot))
        self.rides.clear()
        self.huddles.clear()
        self.dead_ends.known.clear()
        self.queues.clear()
        self.shunting.clear()
        self._surveys.clear()
        self.deferred.append(self._bring_down_strays)

    def _bring_down_strays(self) -> None:
        """A kinematic body that was saved on a walk has its velocity back, and nothing else would ever change that.

        One that was saved on a ladder is still the game's.
        """
        for thing in self._world.things:
            if not any(thing.body.velocity) or thing in self.rides:
                continue
            if ride := ride_under_way(thing):
                self._enrol(thing, self._mass_of(thing))
                self.rides[thing] = ride
                if thing.slot in self.walks:
                    self.crowd.rows[thing.slot].state = LINKED
            elif thing.slot not in self.walks:
                self._settle(thing)

    def _settle(self, thing: Thing) -> None:
        """Under gravity, bring a kinematic body that has no walk down on a floor, and to rest on that."""
        gait, place = thing.gait, thing.position
        if gait is None or gait.drive or not self._world.paths.is_from_the_side(gait.flies):
            return
        if self._mass_of(thing) == 0:
            walk = Walk(thing, Goal(place, place), errand=True)
            self._side.let_go(thing.slot)
            self.begin(walk)
            self._close(walk, _CANCELLED)
            self.crowd.rows[thing.slot].state, self._braking[thing.slot] = BRAKING, thing

    def regait(self, thing: Thing) -> None:
        """For a thing whose gait has been assigned. If it is on the move, that tells at once."""
        if thing.slot in self.walks or thing.slot in self._braking:
            known = len(self._errors)
            self._take_up_gait(thing)
            self._raise_since(known)

    def forget(self, thing: Thing) -> None:
        """For a thing that is being removed."""
        self._lost_a_thing = True
        self._release(thing, f"{thing!r} was removed")
        for walk in list(self._watchers.get(thing, ())):
            if walk.done:
                continue
            if walk.target.follows and walk.target.thing is thing:
                self.end(walk, f"{thing!r} was removed")
                continue
            self._unwatch(walk)
            if walk.target.thing is thing:
                walk.target = walk.target._replace(thing=None)
            if walk.face is thing:
                walk.manner = walk.manner._replace(face=True)
            self._watch(walk)

    # An update.

    def prepare(self) -> None:
        """Take up what the game has changed, and order the routes that are needed."""
        world = self._world
        while self.deferred:
            self._attempt(self.deferred.pop())
        while world.roster.regaited:
            self._take_up_gait(next(iter(world.roster.regaited)))
        if self.shunting.runs:
            self._attempt(self.shunting.step)
        if not self.walks:
            return
        for walk in list(self._moving_goals) if self._moving_goals else ():
            self._serve(walk, self._track)
        busy, self._lost_a_thing = self._lost_a_thing, False
        if world.time >= self._surveys.next_at and (due := self._surveys.due(self.walks, world.time, busy)):
            self._survey(due)
        for walk in self.routing.place_orders() if self.routing.wanting else ():
            self._serve(walk, self._set_out)

    def step(self, dt: float, errors: Errors) -> None:
        """Move all walks on by `dt`."""
        for slot in self._resting.unsettled(dt) if self._resting.slots and dt else ():
            if (thing := self._world.roster.by_slot[slot]) not in self.rides:
                self._settle(thing)
        gravity = self._world.physics.gravity if self._hovering else _WEIGHTLESS
        if self.walks or self._braking or self.rides or gravity != _WEIGHTLESS:
            for walk in self.routing.served():
                self._serve(walk, self._adopt)
            if dt:
                self._move(dt, gravity)
        if self._errors:
            errors += self._errors
            self._errors = []

    def _move(self, dt: float, gravity: Point) -> None:
        crowd, time = self.crowd, self._world.time
        for walk in list(self.linked) if self.linked else ():
            if walk.agent not in self.rides:
                self._serve(walk, self._wait_at_link)
        for ride in list(self.rides.values()) if self.rides else ():
            if ride.walk.agent in self.rides and ride.progress_at < time:
                self._attempt(watch_ride, ride, dt)
        for walk in list(self.doors.knocks) if self.doors.knocks else ():
            self._serve(walk, self.doors.watch)
        if self.dead_ends.known:
            self.dead_ends.end_queues()
        for walk in list(self.yielding.retreats) if self.yielding.retreats else ():
            self._serve(walk, self.yielding.wait)
        crowd.catch_up(poll=True)
        if self.queues.places:
            self._attempt(self.queues.settle)
        span, lag = self.motors.timing(dt, self._stepped_at < time - 1.5 * dt)
        self._stepped_at = time
        crowd.steer(dt, span, lag)
        if self._side.held:
            self._side.step(dt, span, lag)
        self.motors.drive(crowd.walkers, crowd.slots, span, gravity)
        for slot in crowd.finish(dt):
            self._hear(slot)
        for walk in list(self._driven) if self._driven else ():
            if walk not in self.linked and walk.agent not in self.rides:
                self._serve(walk, self.drive)
        for agent in list(self._landing) if self._landing else ():
            if agent in self._landing:
                self._land(agent)

    def _wait_at_link(self, walk: Walk) -> None:
        if passages.may_go(walk):
            passages.use(walk)

    def _land(self, agent: Thing) -> None:
        """See a driven body through the flight that its last walk began, or was too fast to stop short of."""
        row = self.crowd.rows[agent.slot]
        if self._side.is_in_flight(agent.slot):
            row.state = BRAKING
        elif row.state == BRAKING or not row.claims:
            return self.halt(self._braking.pop(agent.slot))
        return self._attempt(self._landing[agent], agent, self._wish(agent))

    def _hear(self, slot: int) -> None:
        row = self.crowd.rows[slot]
        event, row.event = row.event, table.NOTHING
        if event == table.ASKED:
            hindrances.make_way(self._world.roster.by_slot[slot])
        elif event == table.HALTED and slot in self._braking:
            self.halt(self._braking.pop(slot))
        elif event and slot in self.walks:
            self._serve(self.walks[slot], self._answers[event])

    def _track(self, walk: Walk) -> None:
        goal = read_goal("goal", walk.goal, walk.agent)
        if goal.position != walk.target.position:
            self.turn(walk, goal)

    def _survey(self, walks: list[Walk]) -> None:
        self.crowd.catch_up()
        for walk in self.routing.worth_surveying(walks):
            self._serve(walk, self.routing.survey)
        for walk, fault in no_longer_valid(walks):
            if not walk.done:
                self.end(walk, f"the result is no longer valid: {fault}")

    def _adopt(self, walk: Walk) -> None:
        route = walk.route
        if trouble := self.routing.adopt(walk):
            self.end(walk, trouble)
        elif walk.route is not route:
            self._set_out(walk)

    def _set_out(self, walk: Walk) -> None:
        assert walk.route is not None
        self.queues.join(walk, 0)
        if walk.agent.slot in self._side.held:
            self._side.start(walk)
        elif not walk.route.all_on_foot and walk.route.legs[0].kind is not Kind.WALK:
            passages.use(walk)

    def _give_up(self, walk: Walk) -> None:
        if not self.yielding.settle(walk):
            hindrances.give_up(walk)

    def reach_end(self, walk: Walk) -> None:
        row, route = self.crowd.rows[walk.agent.slot], walk.route
        assert route is not None
        if row.grounded and (row.leader >= 0 or row.ordered):  # It is at a refuge.
            return
        # A dynamic body is a step behind its row.
        off = min(math.dist(at, walk.position) for at in (walk.agent.position, (row.x, row.y)))
        near = off <= row.enough + 0.1 * row.radius
        if route.status is Status.FOUND and (near or row.grounded):
            self.end(walk)
        elif route.status is Status.FOUND and walk.position != (row.planned_x, row.planned_y):
            self.routing.want(walk)
        else:
            self.end_short(walk)

    def end_short(self, walk: Walk) -> None:
        """As near as it can come to a goal that has no way. Others who are sent there huddle behind it."""
        assert walk.route is not None
        self.end(
            walk, self.routing.why_short(walk, walk.route), rests=self.crowd.rows[walk.agent.slot].no_way
        )

    def replan(self, walk: Walk) -> None:
        """For a walk that is off its route or held up. Its body may have changed, too."""
        self.crowd.enrol(walk.agent)
        self.crowd.rows[walk.agent.slot].mass = self.motors.mass(walk.agent.body)
        self.routing.want(walk)

    def drive(self, walk: Walk) -> None:
        """Tell the game what a walk wishes, if it moves the body itself."""
        if walk in self._driven:
            self._driven[walk](walk.agent, self._wish(walk.agent))

    def _wish(self, agent: Thing) -> Wish:
        row = self.crowd.rows[agent.slot]
        return Wish(
            (row.vx, row.vy), row.facing if row.turn_rate and not row.grounded else agent.facing, row.jump
        )

    # Beginning and ending.

    def begin(self, walk: Walk) -> None:
        agent = walk.agent
        mass = self.motors.mass(agent.body)
        if walk.speed is not None and agent.gait is None:
            agent.gait = _plain_gait(walk.speed)
        self._world.roster.regaited.pop(agent, None)
        if not walk.errand:
            self.huddles.pop(agent.slot, None)
        last = self.walks.get(agent.slot)
        goes_on = last is not None and self.routing.hand_over(last, walk)
        if last is not None:
            if goes_on:
                for holder in (self.queues, self.yielding, self.shunting):
                    holder.hand_over(last, walk)
            self._close(last, "a new walk took its place")
        self._braking.pop(agent.slot, None)
        self._landing.pop(agent, None)
        self._enrol(agent, mass)
        self.crowd.rows[agent.slot].mass = mass
        self.walks[agent.slot] = walk
        self._surveys.add(agent.slot, self._world.time)
        self._watch(walk)
        if goes_on:
            return
        self.take_hold(walk)
        self.routing.begin(walk)
        if agent in self.rides:
            self.crowd.rows[agent.slot].state = LINKED

    def end_ride(self, agent: Thing) -> None:
        """Take a body back from the game, for whichever walk it has by now."""
        del self.rides[agent]
        if walk := self.walks.get(agent.slot):
            self.linked.pop(walk, None)
            self.take_hold(walk)
        else:
            self._settle(agent)
        self._side.take_over(agent.slot)

    def take_hold(self, walk: Walk) -> None:
        """Of a body, at the start of a walk and at the end of a link."""
        agent, row = walk.agent, self.crowd.rows[walk.agent.slot]
        if row.state in (IDLE, LINKED):
            (row.x, row.y), (row.vx, row.vy) = agent.position, agent.body.velocity
            row.knocked = math.hypot(row.vx, row.vy) > 1.3 * row.speed and not row.grounded
            self.motors.start(self.walkers, agent.slot)
        self.crowd.reset(walk)

    def end(self, walk: Walk, reason: str = "", rests: bool = False) -> None:
        """With no reason, it has arrived. One that `rests` has come as near as there is a way."""
        agent, drive, row = walk.agent, self._driven.get(walk), self.crowd.rows[walk.agent.slot]
        leaps = drive is not None and self._side.is_too_fast_to_stop(walk)
        self._close(walk, reason)
        if not walk.errand:
            row.post_x, row.post_y = math.nan if reason and not rests else row.goal_x, row.goal_y
            row.post_short, row.ended_at = rests, self._world.time
            row.balked_x = row.balked_x if reason else math.nan
        row.leader = row.door = row.target = row.face_slot = -1
        row.event, row.follows = table.NOTHING, False
        coasts = row.accel < math.inf or self._side.needs_steering(agent.slot)
        if row.state != LINKED and (leaps or self._side.is_in_flight(agent.slot) if row.driven else coasts):
            row.state, self._braking[agent.slot] = WALKING if leaps else BRAKING, agent
            if drive is not None:
                self._landing[agent], drive = drive, None
        else:
            self.halt(agent)
        if self.on_failure and reason not in ("", _CANCELLED, _UNGAITED) and not walk.errand:
            self.on_failure.call(self._errors, walk)
        if drive is not None:
            self._attempt(drive, agent, Wish((0.0, 0.0), agent.facing))

    def halt(self, agent: Thing, state: int = IDLE) -> None:
        """Take away the speed that a walk gave a body."""
        slot, row = agent.slot, self.crowd.rows[agent.slot]
        if row.state != LINKED and not row.driven:
            left = self._side.left_over(slot, agent.body.velocity) if slot in self._side.held else None
            self.motors.stop(self.walkers, slot, agent.body, left)
        if state == IDLE:
            self._side.let_go(slot)
            if row.grounded and not row.mass:
                self._resting.look_soon()
        row.state, row.awaited, row.vx, row.vy, row.spin = state, -1, 0.0, 0.0, 0.0
        if drive := self._landing.pop(agent, None):
            self._attempt(drive, agent, Wish((0.0, 0.0), agent.facing))

    def _close(self, walk: Walk, reason: str) -> None:
        """Strike a walk off, and leave its body as it is."""
        walk.done, walk.arrived, walk.reason = True, not reason, reason
        del self.walks[walk.agent.slot]
        self._unwatch(walk)
        self.linked.pop(walk, None)
        self.queues.leave(walk)
        self.doors.knocks.pop(walk, None)
        self.yielding.forget(walk)
        self.shunting.forget(walk)
        self.routing.end(walk)

    def _take_up_gait(self, thing: Thing) -> None:
        del self._world.roster.regaited[thing]
        if thing.gait is None:
            self._release(thing, _UNGAITED)
            return
        if thing.gait.drive and thing in self._landing:
            self._landing[thing] = thing.gait.drive
        elif (thing.gait.drive or thing in self._landing) and thing.slot in self._braking:
            self.halt(self._braking.pop(thing.slot))
        walk = self.walks.get(thing.slot)
        drive = None if walk is None else self._driven.get(walk)
        if walk is not None and thing.gait.drive and not drive:
            self.motors.stop(self.walkers, thing.slot, thing.body)
        self._enrol(thing, self._mass_of(thing))
        if walk is not None:
            self._unwatch(walk)
            self._watch(walk)
            self.routing.regait(walk)
        if drive is not None and thing.gait.drive is None:
            self._attempt(drive, thing, Wish((0.0, 0.0), thing.facing))

    def _enrol(self, thing: Thing, mass: float | None) -> None:
        self.crowd.enrol(thing)
        row = self.crowd.rows[thing.slot]
        if row.flies or row.driven or mass != 0:
            self._resting.forget(thing.slot)
        else:
            self._resting.watch(thing.slot)
        if not row.flies or row.driven:
            self._hovering.discard(thing.slot)
        elif thing.slot not in self._hovering:
            self._hovering.add(thing.slot)
            if row.state == IDLE:
                row.mass, row.knocked = row.mass if mass is None else mass, False
                self.motors.start(self.walkers, thing.slot)

    def _mass_of(self, thing: Thing) -> float | None:
        """0 for a kinematic body, and None for a static one."""
        try:
            return self.motors.mass(thing.body)
        except ValueError:
            return None

    def _release(self, thing: Thing, reason: str) -> None:
        """Hand a body back to the game."""
        if thing.slot in self.walks:
            self.end(self.walks[thing.slot], reason)
        if self._braking.pop(thing.slot, None):
            self.halt(thing)
        self.rides.pop(thing, None)
        self.huddles.pop(thing.slot, None)
        self._resting.forget(thing.slot)
        self._hovering.discard(thing.slot)
        self.crowd.dismiss(thing.slot)

    def _watch(self, walk: Walk) -> None:
        """Note a walk's goal, manner and gait wherever they count. `_unwatch` undoes that, before they change."""
        self.crowd.set_goal(walk)
        gait, slot = walk.agent.gait, walk.agent.slot
        for thing in (walk.target.thing, walk.face):
            if isinstance(thing, Thing):
                self._watchers.setdefault(thing, {})[walk] = None
        if walk.target.moves:
            self._moving_goals[walk] = None
        if gait is not None and gait.drive is not None:
            self._driven[walk] = gait.drive
        if self.crowd.rows[slot].grounded:
            self._side.hold(walk)
        else:
            self._side.let_go(slot)

    def _unwatch(self, walk: Walk) -> None:
        for thing in (walk.target.thing, walk.face):
            if isinstance(thing, Thing) and thing in self._watchers:
                self._watchers[thing].pop(walk, None)
                if not self._watchers[thing]:
                    del self._watchers[thing]
        self._moving_goals.pop(walk, None)
        self._driven.pop(walk, None)

    # Errors in the game's code.

    def _serve(self, walk: Walk, act: Callable[[Walk], object]) -> None:
        """An error ends that one walk."""
        try:
            if not walk.done:
                act(walk)
        except Exception as error:
            error.add_note(f"in the walk of {walk.agent!r}")
            self._errors.append(error)
            if not walk.done:
                self.end(walk, f"{error!r} was raised")

    def _attempt(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            function(*arguments)
        except Exception as error:
            self._errors.append(error)

    def _raise_since(self, known: int) -> None:
        """Those before belong to other agents, and wait for the end of the update."""
        if len(self._errors) > known:
            errors, self._errors = self._errors[known:], self._errors[:known]
            raise_first(errors)
