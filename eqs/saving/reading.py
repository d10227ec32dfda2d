"""Checking a saved game against a world, which it leaves alone. Kernels trust their tables, so all is checked."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base import checks
from eqs.base.tolerance import FAR
from eqs.engine.recheck import LastPick
from eqs.saving.format import COLUMNS, NOT_FINITE, VERSION, plain, value_of
from eqs.senses.broadcasts import Hit, Noise
from eqs.senses.memory import CHANGES, Event
from eqs.senses.tables import AWARE, FOLLOWED, GLIMPSED, HARMED, LOST
from eqs.things.claims import Claim
from eqs.things.roster import Attitude
from eqs.things.thing import TOLD, Thing

if TYPE_CHECKING:
    from eqs.world import World

Table = dict[str, Any]
"""Columns by their names."""

_MOST = 1 << 50


class SavedGame:
    """A saved game in the terms of one world."""

    def __init__(self, data: object, world: World) -> None:
        if isinstance(data, str | bytes):
            raise ValueError("it is text: pass json.loads(text)")
        if not isinstance(data, Mapping) or "version" not in data:
            raise ValueError("it is not what world.save() returns, a dict with a version")
        if type(_integral(data["version"])) is not int or data["version"] != VERSION:
            raise ValueError(f"its version is {data['version']!r}, and this library reads version {VERSION}")
        self._data = data
        self.time = checks.not_negative("time", data["time"])
        self.last_dt = checks.not_negative("last_dt", data["last_dt"])
        self.seed = checks.whole("seed", _integral(data["seed"]))
        self.added = _index("added", data["added"])
        self.kinds = [value_of(kind, world.perception.memory.kinds) for kind in self._list("kinds")]

        self.own = self._table("things", facing=_is_not_infinite, faced_at=_is_not_infinite)
        orders = _whole(self.own, "order", 0, self.added)
        _whole(self.own, "draws", 0, _MOST)
        if (np.diff(orders) <= 0).any() or len(self._list("names")) != len(orders):
            raise ValueError("its things must be in rising order, with a name or None for each")
        self.things = dict(zip(orders.tolist(), _matched(data["names"], world.things), strict=True))
        """By their saved orders."""
        self.senses = self._read_senses()
        self.memories = self._read_memories()
        self.looks = self._table("looks", range=lambda values: values > 0)
        self._check_sensors(self.looks)

        teams = [*dict.fromkeys(thing.team for thing in self.things.values())]
        teams += [team for pair in world.roster.attitudes for team in pair]
        self.attitudes = [
            (self._team(each["team"], teams), self._team(each["other"], teams), Attitude(each["attitude"]))
            for each in self._records("attitudes")
        ]
        self.noises = [self._noise(each, world) for each in self._records("noises")]
        self.hits = list(map(self._hit, self._records("hits")))
        self.events = [event for each in self._records("events") if (event := self._event(each))]
        self.claims = list(map(self._claim, self._records("claims")))
        self.last_picks = list(map(self._last_pick, self._records("last_picks")))

    def _list(self, name: str) -> list[Any]:
        found: list[Any] = self._data[name]
        checks.instance(name, found, list, "[]")
        return found

    def _records(self, name: str) -> Iterator[Mapping[str, Any]]:
        for record in self._list(name):
            checks.instance(f"each of {name}", record, Mapping, "{}")
            yield record

    def _table(self, name: str, **allowed: Callable[[Any], Any]) -> Table:
        """Each column must be finite, unless `allowed` has a test for it."""
        rows, names = self._data[name], COLUMNS[name]
        if not isinstance(rows, np.ndarray):
            if any(not isinstance(row, list) or len(row) != len(names) for row in self._list(name)):
                raise ValueError(f"each row of {name} must be a list of {len(names)} numbers")
            rows = [value if type(value) is float else _number(name, value) for row in rows for value in row]
        table = dict(zip(names, np.array(rows, np.float64).reshape(-1, len(names)).T, strict=True))
        for column, values in table.items():
            if not (good := allowed.get(column, lambda values: abs(values) < FAR)(values)).all():
                raise ValueError(f"the {column} in row {good.argmin()} of {name} is {values[good.argmin()]}")
        return table

    def _read_senses(self) -> Table:
        table, classes = self._table("senses", due=lambda values: values == values), self._list("classes")
        saved: defaultdict[Thing, list[tuple[int, str]]] = defaultdict(list)
        numbers, kinds = (
            _whole(table, "sense", 1, _MOST).tolist(),
            _whole(table, "class", 0, len(classes)).tolist(),
        )
        for agent, number, kind in zip(
            _whole(table, "agent", 0, _MOST).tolist(), numbers, kinds, strict=True
        ):
            saved[self._thing(agent)].append((number, classes[kind]))
        for thing in self.things.values():
            names = [type(sense).__name__ for sense in thing.senses]
            if saved[thing] != list(enumerate(names, 1)):
                raise ValueError(
                    f"{thing!r} had the senses {[name for _, name in saved[thing]]}, and has {names}"
                )
        return table

    def _read_memories(self) -> Table:
        anything = dict.fromkeys(("facing", "vx", "vy", "x", "y"), lambda values: np.full(len(values), True))
        table = self._table("memories", **anything, level=_is_a_number, rate=_is_a_number)
        self._check_sensors(table)
        state, things = _whole(table, "state", FOLLOWED, HARMED + 1), _whole(table, "thing", -_MOST, _MOST)
        _whole(table, "kind", 0, len(self.kinds))
        for order in np.unique(things[things >= 0]).tolist():
            self._thing(order)
        if ((things < 0) & np.isin(state, (FOLLOWED, GLIMPSED, AWARE))).any() or (
            things == table["agent"]
        ).any():
            raise ValueError("a memory of something in view must name a thing, and not its own agent")
        keys = np.column_stack([table["agent"], table["sense"], things, state > LOST])[state != HARMED]
        if len(np.unique(keys, axis=0)) < len(keys):
            raise ValueError("one sense has two memories of one thing")
        return table

    def _check_sensors(self, table: Table) -> None:
        agents, numbers = _whole(table, "agent", 0, _MOST), _whole(table, "sense", 0, _MOST)
        for agent, number in set(zip(agents.tolist(), numbers.tolist(), strict=True)):
            if number > len(self._thing(agent).senses):
                raise ValueError(f"{self._thing(agent)!r} has no sense number {number}")
        if (table["time"] > self.time).any():
            raise ValueError("it remembers a time after its own")

    def _thing(self, order: object) -> Thing:
        if type(order := _integral(order)) is not int or order not in self.things:
            raise ValueError(f"it speaks of a thing {order!r} that it does not list")
        return self.things[order]

    def _thing_or_none(self, order: object) -> Thing | None:
        return None if order is None else self._thing(order)

    def _team(self, data: Any, teams: list[Hashable]) -> Hashable:
        by_member = isinstance(data, Mapping) and "member" in data
        team = self._thing(data["member"]).team if by_member else value_of(data, teams)
        if team is None:
            raise ValueError(f"an attitude needs a team, and {data!r} stands for none")
        return team

    def _noise(self, each: Mapping[str, Any], world: World) -> Noise:
        at, loudness = checks.point("at", each["at"]), checks.positive("loudness", each["loudness"])
        kind = value_of(each["kind"], world.perception.memory.kinds)
        return Noise(at, loudness, self._thing_or_none(each["source"]), kind)

    def _hit(self, each: Mapping[str, Any]) -> Hit:
        victim, by = self._thing(each["victim"]), self._thing_or_none(each["by"])
        at, facing = checks.point("at", each["at"]), checks.number("facing", each["facing"])
        return Hit(victim, by, at, facing, checks.not_negative("amount", each["amount"]))

    def _event(self, each: Mapping[str, Any]) -> Event | None:
        """None if the agent had lost that sense by the time of saving."""
        agent, thing = self._thing(each["agent"]), self._thing_or_none(each["thing"])
        if each["kind"] not in CHANGES:
            raise ValueError(f"{each['kind']!r} is no kind of event")
        kinds = (kind for kind in (TOLD, *map(type, agent.senses)) if kind.__name__ == each["sense"])
        return next((Event(each["kind"], agent, thing, kind) for kind in kinds), None)

    def _claim(self, each: Mapping[str, Any]) -> Claim:
        at, radius = checks.point("at", each["at"]), checks.not_negative("radius", each["radius"])
        thing, believed = self._thing_or_none(each["thing"]), checks.flag("believed", each["believed"])
        return Claim(self._thing(each["agent"]), _text("query", each["query"]), at, radius, thing, believed)

    def _last_pick(self, each: Mapping[str, Any]) -> tuple[Thing, str, LastPick]:
        option, origin = _index("option", each["option"]), _index("generator", each["generator"])
        at, thing = checks.point("at", each["at"]), self._thing_or_none(each["thing"])
        pick = LastPick(None, option, None, at, thing, origin, _text("asked", each["asked"]))
        return self._thing(each["agent"]), _text("query", each["query"]), pick


def _matched(names: list[Any], things: list[Thing]) -> list[Thing]:
    """The world's thing for each saved name. Those that share a name, or have none, go by their order."""
    free: defaultdict[str, list[Thing]] = defaultdict(list)
    for thing in reversed(things):
        free[repr(_integral(plain(thing.name)))].append(thing)
    matched = []
    for name in map(_integral, names):
        if not free[repr(name)]:
            what = (
                "more things without a name than the world"
                if name is None
                else f"a thing {name!r} that the world lacks"
            )
            raise ValueError(f"it has {what}")
        matched.append(free[repr(name)].pop())
    if extra := [thing for left in free.values() for thing in left]:
        raise ValueError(f"the world has {len(extra)} thing(s) that it lacks, such as {extra[0]!r}")
    return matched


def _integral(value: Any) -> Any:
    """A store that has one kind of number gives back 12 as 12.0, or 12.0 as 12."""
    if isinstance(value, list):
        return list(map(_integral, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _number(table: str, value: object) -> float:
    if isinstance(value, str) and value in NOT_FINITE:
        return NOT_FINITE[value]
    return checks.number(f"each number of {table}", value, infinite=True)


def _whole(table: Table, column: str, low: int, end: int) -> Any:
    values = table[column]
    if not (good := (values == np.floor(values)) & (values >= low) & (values < end)).all():
        raise ValueError(f"{values[good.argmin()]:g} is no valid {column}")
    table[column] = values.astype(np.int64)
    return table[column]


def _index(name: str, value: object) -> int:
    if not 0 <= (index := checks.whole(name, _integral(value))) < (_MOST if name == "added" else 1 << 20):
        raise ValueError(f"{value!r} is no valid {name}")
    return index


def _text(name: str, value: Any) -> str:
    checks.instance(name, value, str, '"cover"')
    return str(value)


def _is_a_number(values: Any) -> Any:
    return abs(values) < math.inf


def _is_not_infinite(values: Any) -> Any:
    return ~np.isinf(values)
