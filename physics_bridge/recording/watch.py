"""Keeping a recording in step with a world. Most of a moment's cost is finding that nothing has changed."""

import itertools
import math
import weakref
from collections.abc import Collection
from operator import call
from typing import Any

import numpy as np
from pymunk import Space

from behavior import Brain
from behavior.brain import brains_in
from eqs import Thing, World
from eqs.saving.capture import circumstances
from eqs.saving.ledger import Ledger
from eqs.things.claims import Claim
from eqs.things.roster import Group
from physics_bridge.recording.archive import Writer
from physics_bridge.recording.shapes import POSE, SpaceWatch
from physics_bridge.recording.things import ThingWatch
from physics_bridge.recording.values import Encoder

_TREES_KEEP = 0.5
"""Seconds for which the moment before a run need not look again at the other agents' walks and trees."""
_WALK_COLUMNS = ["stalled", "state", "leader", "door", "blocker", "corner", "goal_x", "goal_y"]
"""Of the steering's table, what a walk's state, leg and goal follow from."""


class WorldWatch:
    def __init__(self, world: World, space: Space, writer: Writer) -> None:
        self._world, self._writer = world, writer
        self._space = SpaceWatch(space, lambda: world.roster.by_body, writer)
        self.encode = Encoder(self._space.numbers)
        self._serials = itertools.count(1)
        self._watches: dict[Thing, ThingWatch] = {}
        self._brains: dict[Thing, weakref.ref[Brain]] = {}
        self._claims: dict[Claim, int] = {}
        self._ledger: Ledger | None = None
        self._looks_at = self._trees_at = -math.inf
        # What each part of the state was last made from.
        self._perception = world.perception
        self._brain_count, self._links, self._wipes = 0, -1, -1
        self._sensors: object = None
        self._circumstances: object = None
        self._walkers: Any = np.zeros(0)

    def take(self, running: Collection[Thing], only: Collection[Thing] | None) -> int:
        """Write a moment, and return its number.

        `running` are about to run a query. Given `only` some things, the others are taken to be as they were.
        """
        world = self._world
        if self._take_members():
            only = None
        self._space.take()
        self._space.take_joints()
        for thing in running:
            self._space.note(thing.body)  # Its moment decides whether it can turn.
        watches = self._watches
        if only is not None:
            watches = {thing: watches[thing] for thing in only if thing in watches}
        for watch in watches.values():
            watch.take(bool(running))
        if running and 0 <= world.time - self._trees_at < _TREES_KEEP:
            self._take_walks_and_trees(running)
        else:
            self._trees_at = world.time
            self._take_walks_and_trees(self._watches)
        self._take_claims()
        self._take_circumstances()
        return self._end_moment(only and watches)

    def _take_members(self) -> bool:
        """Things that came or went, and senses that were assigned. Returns whether there were any."""
        world = self._world
        world.roster.notice_departures()
        if self._perception is not world.perception:  # A game was loaded, which may renumber the things.
            self._perception, self._sensors, self._wipes = world.perception, None, -1
            self._watch_only(())
        if self._sensors == (sensors := world.perception.memory.sensors):  # Each thing has one at least.
            return False
        self._sensors, self._trees_at = sensors.copy(), -math.inf
        self._watch_only(world.roster.by_body.values())
        for watch in self._watches.values():
            if watch.take_senses():
                self._wipes = -1  # Looks go by the numbers of the senses.
        return True

    def _watch_only(self, things: Collection[Thing]) -> None:
        for thing in self._watches.keys() - set(things):
            self._watches.pop(thing).end()
            self._space.note(thing.body)
        for thing in things:
            if thing not in self._watches:
                self._space.note(thing.body)
                self._watches[thing] = ThingWatch(
                    thing, self._space.numbers[thing.body], self._writer, self.encode
                )

    def _take_walks_and_trees(self, things: Collection[Thing]) -> None:
        steering, living = self._world.steering, brains_in(self._world)
        if len(living) != self._brain_count or not all(map(call, self._brains.values())):
            self._brains = {brain.agent: weakref.ref(brain) for brain in living}
            self._brain_count = len(living)
        if self._walkers.base is not steering.walkers:
            self._walkers = steering.walkers[_WALK_COLUMNS]
        for thing in things:
            watch, walk, held = self._watches[thing], steering.walks.get(thing.slot), self._brains.get(thing)
            walking, brain = None, held() if held else None
            if walk is not None:
                row = self._walkers.item(thing.slot)
                walking = walk, walk.route, row[0] // 0.1, row[1:]
            if walking != watch.walking:
                watch.take_walk(walk, walking)
            if brain is not None or watch.brain is not None:
                watch.take_tree(brain)

    def _take_claims(self) -> None:
        if (claims := list(self._world.claims)) == list(self._claims):
            return
        before, self._claims = self._claims, {}
        for claim in claims:
            if (number := before.pop(claim, None)) is None:
                number = next(self._serials)
                self._writer.put(f"claim/{number}", describe_claim(claim, self.encode))
            self._claims[claim] = number
        for number in before.values():
            self._writer.drop(f"claim/{number}")

    def _take_circumstances(self) -> None:
        world, writer, perception = self._world, self._writer, self._perception
        if self._links != (links := world.paths.links).revision:
            self._links = links.revision
            ends = (
                [*each.a, *each.b, self.encode(each.tag), each.length, each.both_ways] for each in links.all
            )
            writer.put("links", list(ends))
        memory, broadcasts, roster = perception.memory, perception.broadcasts, world.roster
        counts = roster.ever_added, roster.removals, roster.changes, len(memory.kinds), len(memory.classes)
        unsensed = *broadcasts.noises, *broadcasts.hits, *memory.coming
        if self._circumstances != (made_from := (perception, world.seed, counts, unsensed)):
            self._circumstances = made_from
            for key, value in circumstances(world).items():
                writer.put("saved/" + key, value)
        writer.put("saved/last_dt", perception.last_dt)

    def _end_moment(self, only: Collection[Thing] | None) -> int:
        """The numbers hold poses, facings, the senses' turns and memories, and the log holds the looks."""
        world, writer, ledger = self._world, self._writer, self._ledger
        memory, members, poses = self._perception.memory, world.roster.members, self._space.rows * POSE
        if ledger is None or writer.at_key or not ledger.fits(memory, members, poses):
            self._ledger = ledger = Ledger(memory, members, 2 * poses + 8 * POSE)
            writer.begin("numbers", len(ledger.cells.numbers))
            writer.put("tables", ledger.sizes)
            only = None
        if writer.at_key or self._wipes != self._perception.wipes:  # That also drops those that are too old.
            writer.begin("log")
            self._wipes, self._looks_at, only = self._perception.wipes, -math.inf, None
        slots = Group.of(only).slots if only else world.roster.everyone().slots
        looks, self._looks_at = ledger.enter(memory, members, slots, self._looks_at), memory.now
        self._space.enter_poses(ledger.cells, ledger.end)
        return writer.end_moment(world.time, *ledger.take_changes(), looks.tobytes())


def describe_claim(claim: Claim, encode: Encoder) -> list[Any]:
    thing = claim.thing and claim.thing.order
    return [claim.holder.order, encode(claim.key), *claim.position, claim.radius, thing, claim.believed]
