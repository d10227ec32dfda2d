"""Keeping a recording's state in step with a world. Most of a moment's cost is finding that nothing has changed."""

import itertools
import math
import weakref
from collections import deque
from collections.abc import Collection, Iterable
from operator import attrgetter, call, itemgetter, ne
from typing import Any

import numpy as np
from pymunk import Space

from behavior import Brain
from behavior.brain import brains_in, row_of
from behavior.node import RUNNING
from eqs import Thing, Walk, World
from eqs.base.compiled import Matrix
from eqs.saving.capture import capture
from eqs.saving.format import COLUMNS
from eqs.steering.table import WALKER
from eqs.things.claims import Claim
from physics_bridge.recording.archive import Packed, Writer
from physics_bridge.recording.shapes import SpaceSurvey
from physics_bridge.recording.values import MOST_MEMBERS, Encoder, is_code

_TRAITS = ("name", "team", "tags", "blocks", "gait")
_traits_of = attrgetter(*_TRAITS)
_task_state = attrgetter("status", "reason", "waits_for")
_column = list(WALKER.names or ()).index
_walk_state = itemgetter(*map(_column, ("state", "leader", "door", "blocker", "corner", "goal_x", "goal_y")))
"""Of a row of the steering's table, what a walk's state, leg and goal follow from, with how long it has stalled."""
_STALLED = _column("stalled")
LETTERS = {"idle": "", "running": "R", "success": "S", "failure": "F", "stopped": "X"}
"""How a row of a tree begins. Its reason follows."""
NEXT_ROW = "|"
_TREES_KEEP = 0.5
"""Seconds for which the moment before a run need not look again at the other agents' walks and trees."""
_TIME = COLUMNS["looks"].index("time")


class Survey:
    def __init__(self, world: World, space: Space, writer: Writer) -> None:
        self._world, self._writer = world, writer
        self._space = SpaceSurvey(space, lambda: world.roster.by_body, writer)
        self.encode = Encoder(self._space.numbers)
        self._serials = itertools.count(1)
        self._things: list[Thing] = []
        self._watches: dict[Thing, _Watch] = {}
        self._brains: dict[Thing, weakref.ref[Brain]] = {}
        self._brain_count = 0
        self._claims: dict[Claim, int] = {}
        self._links, self._wipes, self._all_trees_at = -1, 0, -math.inf
        self._perception = world.perception
        self._sensors: object = None
        self._looks: deque[tuple[str, float]] = deque()  # Each key, with the time at which it was written.

    def take(self, running: Collection[Thing], only: Collection[Thing] | None, thorough: bool) -> None:
        """`running` are about to run a query. Given `only` some things, the others are taken to be as they were.

        Unless it is `thorough`, it does not ask which past looks have grown too old to count.
        """
        world, writer = self._world, self._writer
        if self._perception is not world.perception:  # A game was loaded, which may renumber the things.
            self._perception, self._sensors = world.perception, None
            self._sync_things([])
        if (things := world.things) != self._things:
            self._sync_things(things)
            only, self._all_trees_at = None, -math.inf
        self._space.take()
        if thorough or running:
            self._space.take_joints()
        if senses_changed := self._sensors != world.perception.memory.sensors:
            self._sensors, only = world.perception.memory.sensors.copy(), None
            self._drop_looks(math.inf)  # They go by the numbers of the senses.
        for thing in running:
            self._space.note(thing.body)  # Its moment decides whether it can turn.
        for watch in self._watches.values() if only is None else filter(None, map(self._watches.get, only)):
            watch.take(bool(running), senses_changed)
        if running and 0 <= world.time - self._all_trees_at < _TREES_KEEP:
            self._walks_and_trees(running)
        else:
            self._all_trees_at = world.time
            self._walks_and_trees(things)
        self._sync_claims()
        if self._links != (links := world.paths.links).revision:
            self._links = links.revision
            ends = (
                [*each.a, *each.b, self.encode(each.tag), each.length, each.both_ways] for each in links.all
            )
            writer.put("links", list(ends))
        since = self._looks[-1][1] if self._looks else -math.inf
        whole = thorough or not self._looks or self._wipes != world.perception.wipes
        saved, self._wipes = capture(world, -math.inf if whole else since), world.perception.wipes
        self._new_looks(saved.pop("looks"), since, whole)
        del saved["names"]  # The things have them.
        for key, value in saved.items():
            (writer.put_table if type(value) is np.ndarray else writer.put)("saved/" + key, value)

    def _sync_things(self, things: list[Thing]) -> None:
        for thing in self._watches.keys() - set(things):
            self._watches.pop(thing).end()
            self._space.note(thing.body)
        for thing in things:
            if thing not in self._watches:
                self._space.note(thing.body)
                self._watches[thing] = _Watch(
                    thing, self._space.numbers[thing.body], self._writer, self.encode
                )
        self._things = things

    def _walks_and_trees(self, things: Collection[Thing]) -> None:
        steering = self._world.steering
        living = brains_in(self._world)
        if len(living) != self._brain_count or not all(map(call, self._brains.values())):
            self._brains = {brain.agent: weakref.ref(brain) for brain in living}
            self._brain_count = len(living)
        for thing in things:
            watch, walk, held = self._watches[thing], steering.walks.get(thing.slot), self._brains.get(thing)
            walking, brain = None, held() if held else None
            if walk is not None:
                row = steering.walkers.item(thing.slot)
                walking = walk, walk.route, _walk_state(row), row[_STALLED] // 0.1
            if walking != watch.walking:
                watch.take_walk(walk, walking)
            if brain is not None or watch.brain is not None:
                watch.take_tree(brain)

    def _sync_claims(self) -> None:
        claims = dict.fromkeys(self._world.claims)
        if claims.keys() == self._claims.keys():
            return
        for claim in [claim for claim in self._claims if claim not in claims]:
            self._writer.drop(f"claim/{self._claims.pop(claim)}")
        for claim in [claim for claim in claims if claim not in self._claims]:
            self._claims[claim] = number = next(self._serials)
            self._writer.put(f"claim/{number}", describe_claim(claim, self.encode))

    def _new_looks(self, looks: Matrix, since: float, whole: bool) -> None:
        """Each look is written once. A second table says how far back each sight still remembers."""
        if whole:
            firsts = np.ones(len(looks), np.bool_)
            firsts[1:] = (looks[1:, 0] != looks[:-1, 0]) | (looks[1:, 1] != looks[:-1, 1])
            oldest = looks[firsts, : _TIME + 1]
            self._writer.put("oldest_looks", [self._world.time, Packed.of(oldest)])
            self._drop_looks(oldest[:, _TIME].min(initial=math.inf))
            looks = looks[looks[:, _TIME] >= since]
        if len(looks):
            self._looks.append((key := f"looks/{next(self._serials)}", self._world.time))
            self._writer.put(key, Packed.of(looks))

    def _drop_looks(self, before: float) -> None:
        while self._looks and self._looks[0][1] < before:
            self._writer.drop(self._looks.popleft()[0])


class _Watch:
    """One thing's keys, and what each was last made from."""

    def __init__(self, thing: Thing, body: int, writer: Writer, encode: Encoder) -> None:
        self.walking: Any = None
        self.brain: weakref.ref[Brain] | None = None
        self._thing, self._order, self._body, self._writer, self._encode = (
            thing,
            thing.order,
            body,
            writer,
            encode,
        )
        self._traits: object = None
        self._changeable = False
        self._lasts: dict[Any, Any] = {}
        self._data = _Entries(f"data/{thing.order}/", writer, encode)
        self._board = _Entries(f"board/{thing.order}/", writer, encode)
        self._tasks: list[Any] = []
        self._rows: list[Any] = []
        self._running: list[int] = []  # By number, as a task may keep its brain alive.
        self._running_state: list[Any] = []

    def take(self, for_run: bool, senses_changed: bool) -> None:
        thing, encode = self._thing, self._encode
        if (traits := _traits_of(thing)) != self._traits or senses_changed or (for_run and self._changeable):
            self._traits, encode.changeable = traits, False
            told = dict(zip((*_TRAITS, "senses"), map(encode, (*traits, thing.senses)), strict=True))
            self._put("thing", {"body": self._body, **told})
            self._changeable = encode.changeable
        if thing.world.roster.has_eyes:
            self._put("eye", list(thing.eye))
        self._data.take(vars(thing.data), for_run)
        lasts = thing.world.last_picks.get(thing, {})
        if (lasts or self._lasts) and not _is_as_copied(lasts, self._lasts):
            self._lasts = dict(lasts)
            self._put(
                "picks",
                [
                    [
                        encode(key),
                        last.option,
                        encode(last.params),
                        *last.position,
                        encode(last.thing),
                        last.origin,
                    ]
                    for key, last in lasts.items()
                ],
            )

    def take_walk(self, walk: Walk | None, walking: Any) -> None:
        before, self.walking = self.walking, walking
        if walk is None:
            return self._drop("walk", "route")
        if before is None or before[:2] != walking[:2]:
            kinds = [] if walk.route is None else [leg.kind.name.lower() for leg in walk.route.legs]
            points = np.empty((0, 2)) if walk.route is None else walk.route.points
            avoid = self._encode(walk.avoid) if walk.avoid else None
            self._put("route", {"points": Packed.of(points), "legs": kinds, "avoid": avoid})
        other = walk.waits_for
        return self._put("walk", [walk.state, other and other.order, walk.leg, *walk.position])

    def take_tree(self, brain: Brain | None) -> None:
        """While the same nodes run, the rest of a tree is taken to be as it was."""
        if brain is None:
            self.brain, self._running = None, []
            self._board.take({}, False)
            return self._drop("tree", "statuses")
        if self.brain is None or self.brain() is not brain:
            self.brain, self._running = weakref.ref(brain), []
            self._tasks, self._rows = [None] * len(brain.tasks), [None] * len(brain.tasks)
            self._put("tree", _joined(f"{row.depth} {row.label}" for row in brain.rows()))
        self._board.take(brain.board, False)
        tasks = brain.tasks
        if self._running and [_task_state(tasks[each]) for each in self._running] == self._running_state:
            return None
        before = self._tasks
        self._tasks = states = list(map(_task_state, tasks))
        self._running = [number for number, state in enumerate(states) if state[0] is RUNNING]
        self._running_state = [states[each] for each in self._running]
        if states != before:
            for number in itertools.compress(itertools.count(), map(ne, states, before)):
                row = row_of(0, tasks[number])
                self._rows[number] = _joined([f"{LETTERS[row.status]}{row.reason}"])
            self._put("statuses", NEXT_ROW.join(self._rows))
        return None

    def end(self) -> None:
        self._data.take({}, False)
        self._board.take({}, False)
        self._drop("thing", "eye", "picks", "walk", "route", "tree", "statuses")

    def _put(self, section: str, value: object) -> None:
        self._writer.put(f"{section}/{self._order}", value)

    def _drop(self, *sections: str) -> None:
        for section in sections:
            self._writer.drop(f"{section}/{self._order}")


class _Entries:
    """A dict of the game's, with a key for each entry, so that a large value is not written again with a small one."""

    def __init__(self, prefix: str, writer: Writer, encode: Encoder) -> None:
        self._prefix, self._writer, self._encode = prefix, writer, encode
        self._copy: dict[Any, Any] = {}
        self._changeable: set[Any] = set()

    def take(self, entries: dict[Any, Any], for_run: bool) -> None:
        again = self._changeable if for_run else ()
        if not again and _is_as_copied(entries, self._copy):
            return
        for name in self._copy.keys() - entries.keys():
            del self._copy[name]
            self._writer.drop(f"{self._prefix}{name}")
        for name, value in entries.items():
            if name in again or name not in self._copy or not _is_as_copied([value], [self._copy[name]]):
                self._encode.changeable = False
                self._writer.put(f"{self._prefix}{name}", told := self._encode(value, MOST_MEMBERS))
                self._copy[name] = value if is_code(told) else _copied(value)
                (self._changeable.add if self._encode.changeable else self._changeable.discard)(name)


def _joined(rows: Iterable[str]) -> str:
    """One text is far quicker to write than a list of them."""
    return NEXT_ROW.join(row.replace(NEXT_ROW, " ") for row in rows)


def _copied(value: Any) -> Any:
    """Its containers are new, and all else is shared, so that comparing the two is quick."""
    kind = type(value)
    if kind not in (list, tuple, dict, set):
        return value
    if kind is dict:
        return {key: _copied(member) for key, member in value.items()}
    return set(value) if kind is set else kind(_copied(member) for member in value)


def _is_as_copied(value: object, copy: object) -> bool:
    try:
        return value == copy
    except Exception:  # Another array has taken the place of one.
        return False


def describe_claim(claim: Claim, encode: Encoder) -> list[Any]:
    return [
        claim.holder.order,
        encode(claim.key),
        *claim.position,
        claim.radius,
        claim.thing and claim.thing.order,
        claim.believed,
    ]
