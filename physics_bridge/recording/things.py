"""One thing's part of a recording's state: its traits, data, last picks, walk, tree and board."""

import weakref
from itertools import compress, count
from operator import attrgetter, ne
from typing import Any

import numpy as np

from behavior import Brain
from behavior.node import FAILURE, RUNNING, Status
from eqs import Thing, Walk
from physics_bridge.recording.archive import Packed, Writer
from physics_bridge.recording.values import MOST_MEMBERS, Encoder, is_code

_TRAITS = ("name", "team", "tags", "blocks", "gait")
_traits_of = attrgetter(*_TRAITS)
_task_state = attrgetter("status", "reason", "waits_for")
STATUSES: dict[str, Any] = {"": "idle", "R": "running", "S": "success", "F": "failure", "X": "stopped"}
"""By the letter with which a row of a tree begins. Its reason follows."""
NEXT_ROW = "|"
"""One text is far quicker to write than a list of them."""


class ThingWatch:
    """One thing's keys, and what each was last made from."""

    def __init__(self, thing: Thing, body: int, writer: Writer, encode: Encoder) -> None:
        self.walking: Any = None
        self.brain: weakref.ref[Brain] | None = None
        self._thing, self._order, self._body = thing, thing.order, body
        self._writer, self._encode = writer, encode
        self._traits: object = None
        self._senses = thing.senses
        self._changeable, self._draws = False, 0
        self._all_lasts = thing.world.last_picks
        self._lasts: dict[Any, Any] | None = None
        self._data = _Entries(f"data/{thing.order}/", writer, encode)
        self._board = _Entries(f"board/{thing.order}/", writer, encode)
        self._tasks: list[Any] = []
        self._rows: list[str] = []
        self._running: dict[int, Any] = {}  # By number, as a task may keep its brain alive.

    def take(self, for_run: bool) -> None:
        thing = self._thing
        if _traits_of(thing) != self._traits or (self._changeable and for_run):
            self._take_traits()
        if thing.draws != self._draws:
            self._draws = thing.draws
            self._put("draws", thing.draws)
        self._data.take(thing.data.__dict__, for_run)
        lasts = self._all_lasts.get(thing)
        if (lasts or self._lasts) and not _is_as_copied(lasts, self._lasts):
            self._take_picks(lasts or {})

    def take_senses(self) -> bool:
        """Returns whether they have changed."""
        before, self._senses = self._senses, self._thing.senses
        if changed := before != self._senses:
            self._traits = None
        return changed

    def _take_traits(self) -> None:
        thing, encode = self._thing, self._encode
        traits, encode.changeable = _traits_of(thing), False
        told = dict(zip((*_TRAITS, "senses"), map(encode, (*traits, self._senses)), strict=True))
        self._put("thing", {"body": self._body, "row": thing.slot, **told})
        self._traits, self._changeable = traits, encode.changeable

    def _take_picks(self, lasts: dict[Any, Any]) -> None:
        self._lasts, picks = dict(lasts), []
        for key, last in lasts.items():
            told = key, last.option, last.params, *last.position, last.thing, last.origin
            picks.append(list(map(self._encode, told)))
        self._put("picks", picks)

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
            self.brain = None
            self._board.take({}, False)
            return self._drop("tree", "statuses")
        tasks = brain.tasks
        if self.brain is None or self.brain() is not brain:
            self.brain, self._running = weakref.ref(brain), {}
            self._tasks, self._rows = [None] * len(tasks), [""] * len(tasks)
            labels = (f"{row.depth} {row.label}".replace(NEXT_ROW, " ") for row in brain.rows())
            self._put("tree", NEXT_ROW.join(labels))
        self._board.take(brain.board, False)
        running = self._running
        if running and list(map(_task_state, map(tasks.__getitem__, running))) == list(running.values()):
            return None
        before, self._tasks = self._tasks, list(map(_task_state, tasks))
        for number in compress(count(), map(ne, self._tasks, before)):
            state = self._tasks[number]
            self._rows[number] = _row(*state).replace(NEXT_ROW, " ")
            if state[0] is RUNNING:
                running[number] = state
            else:
                running.pop(number, None)
        return self._put("statuses", NEXT_ROW.join(self._rows))

    def end(self) -> None:
        self._data.take({}, False)
        self._board.take({}, False)
        self._drop("thing", "draws", "picks", "walk", "route", "tree", "statuses")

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
        again, copy = self._changeable if for_run else (), self._copy
        if not again and _is_as_copied(entries, copy):
            return
        for name in copy.keys() - entries.keys():
            del copy[name]
            self._changeable.discard(name)
            self._writer.drop(f"{self._prefix}{name}")
        for name, value in entries.items():
            if (
                name in again
                or name not in copy
                or not (value is copy[name] or _is_as_copied([value], [copy[name]]))
            ):
                self._encode.changeable = False
                self._writer.put(f"{self._prefix}{name}", told := self._encode(value, MOST_MEMBERS))
                copy[name] = value if is_code(told) else _copied(value)
                (self._changeable.add if self._encode.changeable else self._changeable.discard)(name)


def _row(status: Status | None, reason: object, waits_for: str) -> str:
    """What `brain.rows()` says of a task, which is too slow to ask for each."""
    if status is None:
        return f"X{reason}" if reason else ""
    return f"R{waits_for}" if status is RUNNING else f"F{reason}" if status is FAILURE else "S"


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
