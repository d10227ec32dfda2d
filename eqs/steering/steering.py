"""A world's walks: how each begins and ends, and what is done about what a step reports."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from eqs.base.callbacks import Errors, Listeners, raise_first
from eqs.base.checks import Point
from eqs.engine.result import Result, still_valid
from eqs.navigation.links import Link
from eqs.navigation.route import Kind, Status
from eqs.steering import step, table
from eqs.steering.crowd import Crowd
from eqs.steering.goal import Goal, read_goal
from eqs.steering.jams import DESPAIR, DETOUR, DOOR
from eqs.steering.motors import Motors
from eqs.steering.routing import Routing
from eqs.steering.side_view import SideView
from eqs.steering.table import BRAKING, IDLE, LINKED, Walkers
from eqs.steering.walk import Walk, Wish
from eqs.things.gait import NOTHING, Gait
from eqs.things.roster import Attitude
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

SURVEY = 0.4
"""Seconds between checks of each walk's route and result."""
_CANCELLED = "it was cancelled"
_FEWEST_SURVEYED = 16
"""In one update, since results are cheaper to check together."""


class Steering:
    """`prepare` and `step` are the two halves of an update. Routes are planned between them."""

    def __init__(self, world: World, motors: Motors) -> None:
        self.walks: dict[int, Walk] = {}
        """Those under way, by their agents' slots."""
        self.on_failure = Listeners()
        """Called with each walk that ends short of its goal, unless the game ended it."""
        self.chores: list[Callable[[], object]] = []
        """To be called when the next update begins."""
        self.motors = motors
        self.crowd = Crowd(world, motors)
        self._world = world
        self._routing = Routing(world, self.crowd)
        self._side = SideView(world, self.crowd)
        self._braking: dict[int, Thing] = {}
        # The few walks that need Python in every update.
        self._driven: dict[Walk, None] = {}
        self._linked: dict[Walk, Point] = {}
        self._moving_goals: dict[Walk, None] = {}
        self._watchers: dict[Thing, dict[Walk, None]] = {}  # Who meets or faces each thing.
        self._unsurveyed: deque[Walk] = deque()
        self._survey_at = 0.0
        self._stepped_at = -math.inf
        self._errors: Errors = []

    @property
    def walkers(self) -> Walkers:
        return self.crowd.walkers

    def start(self, walk: Walk) -> Walk:
        """Begin a walk, in place of its agent's last. Bad input changes nothing."""
        agent, world = walk.agent, self._world
        if walk.speed is None and agent.gait is None:
            raise TypeError(f"speed is needed, as {agent!r} has no gait: give it one, such as Gait(speed=3)")
        mass = self.motors.mass(agent.body)
        if walk.speed is not None and agent.gait is None:
            agent.gait = Gait(walk.speed)
        world.roster.regaited.pop(agent, None)
        slot, last = agent.slot, self.walks.get(agent.slot)
        if last is not None:
            self._close(last, "a new walk took its place")
        self._braking.pop(slot, None)
        self.crowd.enrol(agent)
        row = self.walkers[slot]
        if row["state"] in (IDLE, LINKED):
            (row["x"], row["y"]), (row["vx"], row["vy"]) = agent.position, agent.body.velocity
            self.motors.start(self.walkers, slot)
        row["mass"] = mass
        step.begin(self.walkers, slot, walk.errand, world.time)
        self.walks[slot] = walk
        self._aim(walk)
        if walk.target.follows and walk.target.given.removed:
            self._end(walk, f"{walk.goal!r} was removed")
        elif math.dist(agent.position, walk.position) <= row["enough"] and not (
            walk.errand or row["grounded"]
        ):
            self.crowd.catch_up()
            if self.crowd.is_at_goal(slot):
                self._end(walk)
        self._raise()
        return walk

    def turn(self, walk: Walk, goal: Goal) -> None:
        """Give a walk another goal."""
        if walk.done:
            walk.target = goal
        elif goal.follows and goal.given.removed:
            self.cancel(walk, f"{goal.given!r} was removed")
        else:
            self._unwatch(walk)
            walk.target = goal
            self._aim(walk)

    def adjust(self, walk: Walk, speed: float | None, face: bool | Point | Thing, avoid: Any) -> None:
        """Change how a walk under way goes."""
        self._unwatch(walk)
        repriced, walk.speed, walk.face, walk.avoid = avoid != walk.avoid, speed, face, avoid
        self._watch(walk)
        if repriced:
            self._routing.reprice(walk)

    def cancel(self, walk: Walk, reason: str = _CANCELLED) -> None:
        if not walk.done:
            self._end(walk, reason)
            self._raise()

    def cancel_all(self) -> None:
        for walk in list(self.walks.values()):
            self.cancel(walk)

    def forget(self, thing: Thing) -> None:
        """For a thing that is being removed."""
        self._release(thing, f"{thing!r} was removed")
        for walk in list(self._watchers.get(thing, ())):
            if walk.target.follows and walk.target.thing is thing:
                self._end(walk, f"{thing!r} was removed")
                continue
            self._unwatch(walk)
            if walk.target.thing is thing:
                walk.target = walk.target._replace(thing=None)
            if walk.face is thing:
                walk.face = True
            self._watch(walk)

    def prepare(self) -> None:
        """Take up what the game has changed, and order the routes that are needed."""
        while self.chores:
            self._attempt(self.chores.pop())
        while self._world.roster.regaited:
            self._regait(next(iter(self._world.roster.regaited)))
        if self.walks or self._braking:
            self.crowd.catch_up()
            for walk in list(self._moving_goals) if self._moving_goals else ():
                self._serve(walk, self._track)
            if self._unsurveyed or self._world.time >= self._survey_at:
                self._survey()
            for walk in self._routing.place_orders():
                self._set_out(walk)

    def step(self, dt: float, errors: Errors) -> None:
        """Move all walks on by `dt`."""
        if self.walks or self._braking:
            for walk in self._routing.served():
                self._serve(walk, self._adopt)
            if dt:
                self._step(dt)
        if self._errors:
            errors += self._errors
            self._errors = []

    def _step(self, dt: float) -> None:
        crowd = self.crowd
        for walk in list(self._linked) if self._linked else ():
            self._ride(walk, dt)
        crowd.catch_up()
        span, lag = self.motors.timing(dt, self._stepped_at < self._world.time - 1.5 * dt)
        self._stepped_at = self._world.time
        crowd.steer(dt, span, lag)
        if self._side.held:
            self._side.step(dt, span, lag)
        self.motors.drive(crowd.walkers, crowd.slots, span)
        for slot in crowd.finish():
            row = crowd.walkers[slot]
            event, row["event"] = row["event"], table.NOTHING
            if event == table.ASKED:
                self._make_way(self._world.roster.by_slot[slot])
            elif event == table.HALTED and slot in self._braking:
                self._halt(self._braking.pop(slot))
            elif event and slot in self.walks:
                self._serve(self.walks[slot], _HANDLERS[event])
        for walk in list(self._driven) if self._driven else ():
            if not walk.done and self.walkers[walk.agent.slot]["state"] != LINKED:
                self._serve(walk, self._drive)

    def _serve(self, walk: Walk, act: Callable[..., None]) -> None:
        """An error in the game's code ends that one walk."""
        try:
            if not walk.done:
                act(walk) if hasattr(act, "__self__") else act(self, walk)
        except Exception as error:
            error.add_note(f"in the walk of {walk.agent!r}")
            self._errors.append(error)
            if not walk.done:
                self._end(walk, f"{error!r} was raised")

    def _attempt(self, function: Callable[..., object], *arguments: object) -> None:
        try:
            function(*arguments)
        except Exception as error:
            self._errors.append(error)

    def _raise(self) -> None:
        errors, self._errors = self._errors, []
        raise_first(errors)

    def _regait(self, thing: Thing) -> None:
        del self._world.roster.regaited[thing]
        if thing.gait is None:
            return self._release(thing, "its gait was taken away")
        walk = self.walks.get(thing.slot)
        if walk is not None and thing.gait.drive and not self.walkers[thing.slot]["driven"]:
            self.motors.stop(self.walkers, thing.slot, thing.body)
        self.crowd.enrol(thing)
        if walk is not None:
            self._unwatch(walk)
            self._watch(walk)
            self._routing.want(walk)

    def _release(self, thing: Thing, reason: str) -> None:
        """Hand a body back to the game."""
        if thing.slot in self.walks:
            self._end(self.walks[thing.slot], reason)
        if self._braking.pop(thing.slot, None):
            self._halt(thing)
        self.crowd.dismiss(thing.slot)

    def _aim(self, walk: Walk) -> None:
        self._watch(walk)
        self._routing.begin(walk)

    def _watch(self, walk: Walk) -> None:
        self.crowd.set_goal(walk)
        gait, slot = walk.agent.gait, walk.agent.slot
        for thing in (walk.target.thing, walk.face):
            if isinstance(thing, Thing):
                self._watchers.setdefault(thing, {})[walk] = None
        if walk.target.moves:
            self._moving_goals[walk] = None
        if gait is not None and gait.drive is not None:
            self._driven[walk] = None
            walk.drive = gait.drive
        if self.walkers[slot]["grounded"]:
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
        walk.drive = None

    def _close(self, walk: Walk, reason: str) -> None:
        """Strike a walk off, and leave its body as it is."""
        walk.done, walk.arrived, walk.reason = True, not reason, reason
        del self.walks[walk.agent.slot]
        self._unwatch(walk)
        self._linked.pop(walk, None)
        self._routing.end(walk)

    def _end(self, walk: Walk, reason: str = "") -> None:
        """With no reason, it has arrived."""
        agent, drive, row = walk.agent, walk.drive, self.walkers[walk.agent.slot]
        self._close(walk, reason)
        if self.on_failure and reason and reason != _CANCELLED and not walk.errand:
            self.on_failure.call(self._errors, walk)
        if not walk.errand:
            row["post_x"], row["post_y"] = math.nan if reason else row["goal_x"], row["goal_y"]
        row["leader"] = row["door"] = -1
        row["event"], row["follows"], row["met"], row["face_slot"] = table.NOTHING, False, -1, -1
        coasts = row["accel"] < math.inf or self._side.is_flying(agent.slot)
        if coasts and row["state"] != LINKED and not row["driven"]:
            row["state"], self._braking[agent.slot] = BRAKING, agent
            return
        self._halt(agent)
        if drive is not None:
            self._attempt(drive, agent, Wish((0.0, 0.0), agent.facing))

    def _halt(self, agent: Thing, state: int = IDLE) -> None:
        row = self.walkers[agent.slot]
        if row["state"] != LINKED and not row["driven"]:
            left = (
                self._side.left_over(agent.slot, agent.body.velocity)
                if agent.slot in self._side.held
                else None
            )
            self.motors.stop(self.walkers, agent.slot, agent.body, left)
        if state == IDLE:
            self._side.let_go(agent.slot)
        row["state"], row["vx"], row["vy"], row["spin"] = state, 0.0, 0.0, 0.0

    def _drive(self, walk: Walk) -> None:
        agent, row = walk.agent, self.walkers[walk.agent.slot]
        facing = float(row["facing"]) if row["turn_rate"] and not row["grounded"] else agent.facing
        if walk.drive is not None:
            walk.drive(agent, Wish((float(row["vx"]), float(row["vy"])), facing, bool(row["jump"])))

    def _track(self, walk: Walk) -> None:
        goal = read_goal("goal", walk.goal, walk.agent)
        if goal.position != walk.target.position:
            self.turn(walk, goal)

    def _adopt(self, walk: Walk) -> None:
        route = walk.route
        if trouble := self._routing.adopt(walk):
            self._end(walk, trouble)
        elif walk.route is not route:
            self._set_out(walk)

    def _set_out(self, walk: Walk) -> None:
        assert walk.route is not None
        if walk.agent.slot in self._side.held:
            self._side.start(walk)
        elif walk.route.legs and walk.route.legs[0].kind is not Kind.WALK:
            self._serve(walk, self._use)

    def _survey(self) -> None:
        """Check a share of the walks, so that each has its turn well within `SURVEY` seconds."""
        if not self._unsurveyed:
            self._unsurveyed.extend(self.walks.values())
            self._survey_at = self._world.time + SURVEY
        share = min(max(_FEWEST_SURVEYED, len(self.walks) // 20), len(self._unsurveyed))
        if self._world.time >= self._survey_at:  # Updates are rare.
            share = len(self._unsurveyed)
        walks = [walk for _ in range(share) if not (walk := self._unsurveyed.popleft()).done]
        for walk in walks:
            if self._routing.plans[walk].served is not None:
                self._serve(walk, self._routing.survey)
        self._recheck([walk for walk in walks if walk.recheck and isinstance(walk.target.given, Result)])
        self.crowd.catch_up()

    def _recheck(self, walks: list[Walk]) -> None:
        try:
            verdicts = still_valid([walk.target.given for walk in walks]) if walks else []
        except Exception as error:
            verdicts = [False] * len(walks)
            if len(walks) > 1:  # So that the error reaches only the brain that it belongs to.
                for walk in walks:
                    self._recheck([walk])
                return
            walks[0].error = error
        for walk, valid in zip(walks, verdicts, strict=True):
            if not valid and not walk.done:
                self._end(walk, "the result is no longer valid")

    def _make_way(self, idle: Thing) -> None:
        row = self.walkers[idle.slot]
        asker = self._world.roster.by_slot.get(int(row["leader"]))
        if idle.slot in self.walks or idle.gait is None or asker is None:
            return
        if idle.team == asker.team or self._world.roster.attitude(idle.team, asker.team) is Attitude.FRIENDLY:
            errand = Walk(
                idle, read_goal("its place", tuple(idle.position), idle), None, None, False, NOTHING, False
            )
            errand.errand = True
            try:
                self.start(errand)
                return
            except ValueError:  # The game has made its body static.
                pass
        row["refused"], row["leader"] = row["pusher"], -1

    def _replan(self, walk: Walk) -> None:
        self._routing.want(walk)

    def _regoal(self, walk: Walk) -> None:
        self.walkers[walk.agent.slot]["record"] = math.inf
        self._routing.want(walk)

    def _refit(self, walk: Walk) -> None:
        """Its body may have changed, too."""
        self.crowd.enrol(walk.agent)
        self.walkers[walk.agent.slot]["mass"] = self.motors.mass(walk.agent.body)
        self._routing.want(walk)

    def _reach_end(self, walk: Walk) -> None:
        row = self.walkers[walk.agent.slot]
        assert walk.route is not None
        near = (
            row["grounded"]
            or math.dist(walk.agent.position, walk.position) <= row["enough"] + 0.1 * row["radius"]
        )
        self._end(
            walk,
            "" if near and walk.route.status is Status.FOUND else self._routing.why_short(walk, walk.route),
        )

    def _huddle(self, walk: Walk) -> None:
        other = self._blocker(walk)
        if self._world.roster.hostile(walk.agent, other):
            return self._give_up(walk)
        return self._end(walk)

    def _go_round(self, walk: Walk) -> None:
        row, blocker = self.walkers[walk.agent.slot], self._blocker(walk)
        if row["door"] >= 0 and walk.used is not None:
            row["door"] = -1
            self._routing.shut(walk, walk.used)
        elif blocker is None or blocker.team is None:
            self._refit(walk)
        else:
            others = self.crowd.standing_near(blocker.slot)
            spared = walk.agent, walk.target.thing
            self._routing.go_round(
                walk, [each for each in others if each.team is not None and each not in spared]
            )

    def _blocker(self, walk: Walk) -> Thing | None:
        return self._world.roster.by_slot.get(int(self.walkers[walk.agent.slot]["blocker"]))

    def _give_up(self, walk: Walk) -> None:
        row, blocker = self.walkers[walk.agent.slot], self._blocker(walk)
        if not math.dist(walk.agent.position, walk.position) < math.inf:
            return self._end(walk, "the body or its goal is nowhere")
        seconds = "a second" if row["stalled"] < DETOUR else "three seconds"
        if self._world.time - row["hope"] > DESPAIR:
            seconds = f"{DESPAIR:g} seconds"
        what = ""
        if blocker is not None:
            what = f": {blocker!r} is in the way"
            what = what if blocker.team is None else f": an actor stands in the way, {blocker!r}"
        return self._end(walk, f"no progress for {seconds}{what}")

    def _use(self, walk: Walk) -> None:
        """At the start of a leg that passes a thing or takes a link."""
        agent, gait, row = walk.agent, walk.agent.gait, self.walkers[walk.agent.slot]
        assert walk.route is not None
        leg = walk.route.legs[walk.leg]
        way: Thing | Link | None = leg.link or self._world.roster.by_slot.get(leg.slot)
        tags = (way.tag,) if isinstance(way, Link) else () if way is None else way.tags
        use = next((use for tag, use in gait.uses.pairs if tag in tags), None) if gait else None
        if way is None or use is None or way.removed:
            return self._routing.want(walk)
        if isinstance(way, Link):
            self._halt(agent, LINKED)
            self._linked[walk], row["stalled"], row["hope"] = agent.position, 0.0, self._world.time
            if walk.drive is not None:
                self._drive(walk)
        else:
            self.crowd.catch_up()
            if not self.crowd.is_in_the_way(agent.slot, way.slot):  # Someone has opened it meanwhile.
                return None
            row["door"] = way.slot
            if walk.used is way:
                return None
        walk.used = way
        use(agent, way)
        return None

    def _ride(self, walk: Walk, dt: float) -> None:
        """Watch the game take a body along a link."""
        agent, row, time = walk.agent, self.walkers[walk.agent.slot], self._world.time
        end, here, radius = self.crowd.points[row["corner"]], agent.position, row["radius"]
        left, moved = math.dist(here, (end["x"], end["y"])), math.dist(here, self._linked[walk])
        still = moved < 0.01 * row["speed"] * dt
        self._linked[walk], row["stalled"] = here, row["stalled"] + dt if still else 0.0
        if left < row["to_corner"] - radius:
            row["to_corner"], row["hope"] = left, time
        begun = math.dist(here, self.crowd.points[["x", "y"]].item(row["corner"] - 1)) > left
        there = left < 0.1 * radius or (begun and left < 1.5 * radius and (still or moved > radius))
        if not there and row["stalled"] < DOOR and time - row["hope"] < DESPAIR:
            return
        del self._linked[walk]
        (row["x"], row["y"]), (row["vx"], row["vy"]) = here, agent.body.velocity
        self.motors.start(self.walkers, agent.slot)
        step.begin(self.walkers, agent.slot, False, time)
        if not there and walk.used is not None:
            self._routing.shut(walk, walk.used)
        else:
            self._routing.past_link(walk)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "chores": [], "_errors": []}


_HANDLERS: dict[int, Callable[[Steering, Walk], None]] = {
    table.ARRIVED: Steering._end,
    table.NEEDS_ROUTE: Steering._regoal,
    table.STRAYED: Steering._refit,
    table.AT_LEG: Steering._use,
    table.AT_END: Steering._reach_end,
    table.BLOCKED: Steering._go_round,
    table.STUCK: Steering._give_up,
    table.HUDDLED: Steering._huddle,
}
