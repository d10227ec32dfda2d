"""A recording, opened: its runs, and the world as it was at any moment."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any

from eqs import EnvQuery, Gait, Result, Thing
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE
from eqs.engine import explain
from eqs.things.gait import checked_gait
from physics_bridge.recording import results
from physics_bridge.recording.archive import Reader, unsealed
from physics_bridge.recording.replay import Replay

_MOMENT = attrgetter("moment")


class Recording:
    """What `world.record` wrote. One that was cut short opens as far as it goes.

    Args:
        path: The file. If it is no recording, is damaged, is of a later version, or would unpack to more than
            256 MiB at once, that is a `ValueError`.

    Attributes:
        times: The world's time at each recorded moment.
        events: Sense events and failed walks, each as its moment's number, "sense" or "walk", the `order` of its
            agent, and a line of text.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._reader = reader = Reader(self.path.absolute())
        self.times = reader.times
        self._shared: Replay | None = None
        with reader.checked():
            count = len(self.times)
            self.events = [
                (int(moment), str(kind), int(order), str(words))
                for moment, kind, order, words in reader.events
                if 0 <= moment < count
            ]
            self._runs = [
                RecordedRun(self, entry, chunk, place)
                for chunk, entries in enumerate(reader.runs)
                for place, entry in enumerate(entries)
            ]
        self._runs.sort(key=_MOMENT)  # A run that was served in slices is written late.

    def runs(self, name: str | None = None) -> list[RecordedRun]:
        """The recorded runs, oldest first; given a `name`, those of the query that has it."""
        return [run for run in self._runs if name in (None, run.name, run.label)]

    def changes(self, query: EnvQuery, /, gait: Gait | None = None, **params: Any) -> list[RecordedRun]:
        """The runs under a `query`'s name for which it would now pick otherwise.

        Args:
            query: It is tried on the world as it was just before each.
            gait: For the agent, as in `run.restore`.
            params: In place of the recorded ones.
        """
        return [run for run, changed in self.compare(query, gait, **params) if changed]

    def compare(
        self, query: EnvQuery, /, gait: Gait | None = None, **params: Any
    ) -> Iterator[tuple[RecordedRun, bool]]:
        """`changes` with the same `query`, `gait` and `params`, run by run: each with whether its picks differ."""
        checks.instance("query", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        replay = None
        for run in self.runs(query.label):
            replay = run.world(replay, gait)
            then, now = run.result(replay), run._preview(query, replay, params)
            near = ALIKE * (1 + math.hypot(*run.position or ()))
            pairs = zip(then, now, strict=False)
            differ = any(
                old.thing is not new.thing or math.dist(old.position, new.position) > near
                for old, new in pairs
            )
            yield run, differ or len(then) != len(now)

    def world_at(self, moment: int, replay: Replay | None = None) -> Replay:
        """The world at the `moment` with that number, with its things, brains and walks.

        Given the `replay` that an earlier call returned, it changes that, which is quicker than making one.
        """
        if not 0 <= checks.whole("moment", moment) < len(self.times):
            raise ValueError(
                f"{self.path} has {len(self.times):,} moments, and none with the number {moment}"
            )
        with self._reader.checked():
            recorded = self._reader.moment(moment)
            replay = replay or Replay(recorded.state["world"])
            replay.show(self.times[moment], recorded)
        return replay

    def _batch(self, moment: int) -> list[RecordedRun]:
        runs = self._runs
        return runs[bisect_left(runs, moment, key=_MOMENT) : bisect_right(runs, moment, key=_MOMENT)]

    def __repr__(self) -> str:
        return f"<Recording {self.path.name}: {len(self._runs):,} runs in {len(self.times):,} moments>"


class RecordedRun:
    """One agent's run of a query, in a recording. Made by `Recording`.

    Attributes:
        time: The world's, when it ran.
        agent: The agent's name.
        order: The agent's `order`, which tells apart those of one name or none.
        name: The query's name.
        label: That, or else the kinds of its parts.
        position: The first pick's; None if nothing was picked.
        moment: The number of the moment just before it.
    """

    __slots__ = (
        "_chunk",
        "_place",
        "_recording",
        "agent",
        "label",
        "moment",
        "name",
        "order",
        "position",
        "time",
    )

    def __init__(self, recording: Recording, entry: list[Any], chunk: int, place: int) -> None:
        self._recording, self._chunk, self._place = recording, chunk, place
        moment, order, agent, name, label, position = entry
        self.moment, self.order, self.label = abs(int(moment)), int(order), str(label)
        self.agent: str | None = agent and str(agent)
        self.name: str | None = name and str(name)
        self.position: Point | None = position and (float(position[0]), float(position[1]))
        self.time = recording.times[self.moment]

    def explain(self, point: Point | None = None) -> str:
        """What `result.explain` said of the run, or of the item nearest to a `point`."""
        recording = self._recording
        # One that an error leaves half changed is dropped.
        replay, recording._shared = (recording._shared, None)
        recording._shared = replay = self.world(replay)
        result, point = self.result(replay), checks.optional(checks.point, "point", point)
        with recording._reader.checked():
            return result.explain(point)

    def restore(self, gait: Gait | None = None) -> Thing:
        """The agent, in a live world of its own that is as it was just before the run.

        Args:
            gait: For the agent. Gaits come back with their numbers, tags and built-in measures, so pass one
                that holds your own code.
        """
        return self.world(None, gait).things[self.order]

    def replay(self, query: EnvQuery, /, gait: Gait | None = None, **params: Any) -> Result:
        """Preview a `query` on the agent of `restore(gait)`, with the recorded params unless `params` has others."""
        return self._preview(query, self.world(None, gait), params)

    def world(self, replay: Replay | None = None, gait: Gait | None = None) -> Replay:
        """`recording.world_at` its moment, with that `replay`, and with the claims that stood at its turn to pick.

        The agent gets the `gait`, if there is one.
        """
        recording, gait = self._recording, checked_gait(gait)
        replay = recording.world_at(self.moment, replay)
        with recording._reader.checked():
            told, agent, batch = self._told(), replay.things[self.order], recording._batch(self.moment)
            # Agents pick in turn, option by option, and each frees its old claim at its first turn.
            turn, claims = (len(told["tried"]), batch.index(self)), {}
            for place, other in enumerate(batch if len(batch) > 1 else ()):
                theirs = other._told()
                claims[1, place] = other.order, theirs["key"], None
                claims[len(theirs["tried"]), place] = other.order, theirs["key"], theirs["claim"]
            for when in sorted(claims):
                if when < turn:
                    replay.claim(*claims[when])
            for holder, key, claim in told.get("since", ()):
                if holder in replay.things:
                    replay.claim(holder, key, claim)
            if not told["last_pick"]:
                replay.world.last_picks.get(agent, {}).pop(replay.decode(told["key"]), None)
            agent.draws += int(told["draws"])
        if gait is not None:
            agent.gait = gait
        return replay

    def query(self, replay: Replay) -> EnvQuery:
        """The query as it was recorded, for the world of a `replay`. Parts that held your code cannot be run."""
        with self._recording._reader.checked():
            query: EnvQuery = replay.decode(unsealed(self._told()["query"])["query"])
        return query

    def result(self, replay: Replay) -> Result:
        """The result as it was recorded, with the things of a `replay` that shows its `world`."""
        with self._recording._reader.checked():
            told, decode = self._told(), replay.decode
            asked, params = unsealed(told["query"]), decode.attributes(told["params"])
            query, agent = decode(asked["query"]), replay.things[self.order]
            return results.rebuild(told["tried"], asked["steps"], query, agent, params, replay.things, decode)

    def _told(self) -> Any:
        return self._recording._reader.body(self._chunk)["runs"][self._place]

    def _preview(self, query: EnvQuery, replay: Replay, params: dict[str, Any]) -> Result:
        checks.instance("query", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        with self._recording._reader.checked():
            recorded = replay.decode.attributes(self._told()["params"])
        return query.preview(replay.things[self.order], **recorded | params)

    def __repr__(self) -> str:
        pick = "nothing" if self.position is None else explain.place(self.position)
        return f"<Run of {self.label} for {self.agent or f'thing {self.order}'} at {self.time:.2f} s: {pick}>"
